"""Kills the real app, worker, proxy and installer at seeded moments, and checks after each that nothing was lost."""

import os
import random
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from difflib import SequenceMatcher
from functools import partial

import psutil

from core.commands.access import GrantPath
from core.commands.dubs.stopped_jobs import ContinueJob, ResumeQueue
from core.commands.queue import DismissJob, ReadQueue
from core.engines.install.installer import remove
from core.engines.models.catalog import find_model
from core.engines.models.folder import ModelFolder
from core.library import Library
from core.media.probe import probe
from core.media.truncation import check_whole
from tests.support.argos import argos_package
from tests.support.assistant import APP, ENDED, ROOT, RawHost, running_app, wait_until
from tests.support.media import tone, write_video
from tests.support.models import download_server, real_models
from tests.support.projects import add_project, record
from tests.support.providers import write_speech

LINES = 20
SENTENCES = [
    f"{who} {what}."
    for who in ("The teacher", "My brother", "A young woman", "The old man", "Our doctor", "His mother")
    for what in ("is reading a long book in the garden", "walks to the river every morning", "is drinking cold water")
]
KILLS = (
    ("app", "edit"),
    ("proxy", "edit"),
    ("worker", "export"),
    ("app", "transcribe"),
    ("app", "voice"),
    ("proxy", "voice"),
    ("app", "export"),
    ("worker", "voice"),
    ("installer", "install"),
    ("app", "queue"),
    ("worker", "transcribe"),
    ("proxy", "export"),
    ("app", "translate"),
    ("worker", "translate"),
)


class Host(RawHost):
    def __init__(self, folder):
        super().__init__(folder, reads=False)

    def read_line(self):
        if not (line := self.process.stdout.readline()).endswith(b"\n"):
            raise EOFError
        return line

    def __enter__(self):
        self.initialize()
        return self

    def call(self, tool, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]["structuredContent"]

    def revision(self, project_id):
        return self.call("list_segments", projectId=project_id, limit=1, fields=["id"])["revision"]

    def texts(self, project_id, field="targetText"):
        rows = self.call("list_segments", projectId=project_id, fields=[field])["data"]["segments"]
        return {row["id"]: row[field] for row in rows}

    def finish(self, job_id):
        while (reply := self.call("get_job_status", jobId=job_id, waitMs=30_000))["state"] not in ENDED:
            pass
        return reply


def is_worker(process):
    try:
        return "--multiprocessing-fork" in process.cmdline()
    except psutil.NoSuchProcess:
        return False


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def check_heard_alike(lines, expected):
    """A resumed recogniser packs the rest of the speech into other windows, so an unclear word may differ."""
    assert len(lines) == len(expected), lines
    for line, other in zip(lines, expected, strict=True):
        assert (line["id"], line["speakerName"]) == (other["id"], other["speakerName"]), line
        assert all(abs(line["spoken"][edge] - other["spoken"][edge]) < 300 for edge in ("startMs", "endMs")), line
        assert SequenceMatcher(None, line["sourceText"], other["sourceText"]).ratio() > 0.7, (line, other)


class Kills:
    def __init__(self, folder, seed):
        real_models("t5-small", "whisper-tiny")
        self.random = random.Random(seed)
        self.folder, self.home, self.exports = folder, folder / "library", folder / "exports"
        self.package = {find_model("argos-en-de").packages[0].weights.name: argos_package("en", "de", {"Hi": "Hallo"})}
        self.exports.mkdir(parents=True)
        write_video(folder / "video.mp4", tone(LINES * 3))
        write_speech(folder / "talk.wav", SENTENCES, pause_s=5)
        with Library(self.home) as library:
            library.bus.call(GrantPath(path=str(self.exports)))
            library.bus.call(GrantPath(path=str(folder / "talk.wav")))
            projects = {
                work: add_project(library, LINES, folder / "video.mp4", translator="t5-small")
                for work in ("edit", "voice", "translate", "export")
            }
            record(library, projects["export"].id, dict.fromkeys(range(1, LINES + 1), 2400))
        self.ids = {work: project.id for work, project in projects.items()}
        self.acknowledged = {row.id: row.target_text for row in projects["edit"].segments}
        self.unanswered = None
        self.serial = 0
        self.seconds = {}
        self.undisturbed = None
        self.tally = Counter()
        self.running = ExitStack()

    def run(self, count):
        with self.running:
            self._start()
            for number in range(count):
                victim, work = KILLS[number % len(KILLS)]
                if work == "install":
                    self._kill_an_install()
                elif work in ("transcribe", "queue"):
                    self._kill_a_chain(victim, work)
                else:
                    self._kill(victim, work)
                self.tally[victim, work] += 1
        return self.tally

    def _start(self):
        self.running.close()
        self.app = psutil.Process(self.running.enter_context(running_app(self.home)).pid)

    def _kill(self, victim, work):
        with Host(self.home) as host:
            if work != "edit" and work not in self.seconds:
                started = time.monotonic()
                assert host.finish(self._start_job(host, work))["state"] == "succeeded"
                self.seconds[work] = time.monotonic() - started
            pause_s = self.random.uniform(0.02, self.seconds.get(work, 0.3))
            jobs = self._strike(victim, host, partial(self._start_jobs, host, work), lambda _: time.sleep(pause_s))
        self._check(victim, jobs)

    def _strike(self, victim, host, start_jobs, wait_for_the_moment):
        """Kill the victim while an assistant edits another project. Returns the ids of the jobs that were accepted."""
        with Host(self.home) as editor, ThreadPoolExecutor(1) as pool:
            jobs, stop = start_jobs(), threading.Event()
            editing = pool.submit(self._edit_until, editor, editor.revision(self.ids["edit"]), stop)
            try:
                wait_for_the_moment(jobs)
                children = self.app.children(recursive=True)
                workers = [child for child in children if is_worker(child)]
                proxies = [host.process, editor.process]
                if victim == "app":
                    self.app.suspend()  # it stops here, and its proxies go before they can start another
                for process in {"app": [*proxies, self.app], "worker": workers, "proxy": proxies}[victim]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            finally:
                stop.set()
            editing.result()
        if victim == "app":
            wait_until(lambda: all(map(is_gone, children)), 20)
            self._check_exports()
            self._start()
        return jobs

    def _kill_a_chain(self, victim, work):
        """A transcription, with a translation, a voicing and an export queued behind it unless only its worker dies.

        The kill comes once part of the transcript is saved or, for the queue, at any moment after the transcription.
        """

        def wait_for_the_moment(jobs):
            if work == "transcribe":
                wait_until(lambda: host.call("get_job_status", jobId=jobs[0])["progress"] > 0)
            else:
                host.finish(jobs[0])
                time.sleep(self.random.uniform(0, self.seconds["queue"]))

        with Host(self.home) as host:
            if not self.undisturbed:
                first, *rest = self._start_chain(host)
                host.finish(first)
                started = time.monotonic()
                assert [host.finish(job_id)["state"] for job_id in rest] == ["succeeded"] * 3
                self.seconds["queue"] = time.monotonic() - started
                self.undisturbed = self._chain_lines(host)
                self._check_exports()
            jobs = self._strike(victim, host, partial(self._start_chain, host, victim == "app"), wait_for_the_moment)
        self._check(victim, jobs)
        self.running.close()
        with Library(self.home) as library:
            for job in library.bus.call(ReadQueue()).data.interrupted:
                if job.id not in jobs:
                    library.bus.call(DismissJob(job_id=job.id))
            self.tally["jobs resumed"] += sum(library.jobs.get(job_id).can_continue for job_id in jobs)
            if library.jobs.get(jobs[0]).state == "failed":
                library.bus.call(ContinueJob(job_id=jobs[0]))
            library.bus.call(ResumeQueue())
            wait_until(lambda: not library.jobs.active(), 300)
            ended = library.jobs.recent(self.ids["chain"])
            assert all(job.state == "succeeded" or job.settled for job in ended), ended
            assert victim != "app" or library.projects.card(self.ids["chain"]).completed
        self._start()
        with Host(self.home) as host:
            lines = self._chain_lines(host)
        if work == "queue":
            assert lines == self.undisturbed, lines
        else:
            check_heard_alike(lines, self.undisturbed)
        assert victim != "app" or {line["voicing"] for line in lines} == {"voiced"}
        self._check_exports()

    def _start_chain(self, host, whole=True):
        self.serial += 1
        languages = {"sourceLanguage": "en", "targetLanguage": "de"}
        engines = {"model": "whisper-tiny", "translator": "t5-small", "voice": "espeak:de"}
        keyed = {"videoPath": str(self.folder / "talk.wav"), "requestKey": f"chain {self.serial}"}
        created = host.call("create_project", **keyed, **languages, **engines)["data"]
        self.ids["chain"] = created["projectId"]
        queued = partial(self._send, host, created["projectId"], queue=True)
        steps = {
            "retranslate_segments": {"all": True},
            "revoice_segments": {"missing": True},
            "export_project": {"outputPath": str(self.exports / f"{self.serial}.flac")},
        }
        return [created["jobId"], *(queued(tool, **arguments) for tool, arguments in steps.items() if whole)]

    def _chain_lines(self, host):
        fields = ["sourceText", "speakerName", "spoken", "targetText", "voicing"]
        lines = host.call("list_segments", projectId=self.ids["chain"], fields=fields)["data"]["segments"]
        return [line | {"voicing": line["voicing"]["state"]} for line in lines]

    def _send(self, host, project_id, tool, **arguments):
        arguments |= {"expectedRevision": host.revision(project_id), "requestKey": f"{tool} {self.serial}"}
        reply = host.call(tool, projectId=project_id, **arguments)
        assert reply["status"] != "error", reply
        return reply.get("jobId")

    def _start_jobs(self, host, work):
        return [] if work == "edit" else [self._start_job(host, work)]

    def _start_job(self, host, work):
        self.serial += 1
        send = partial(self._send, host, self.ids[work])
        if work == "export":
            extension = self.random.choice(("mp4", "mkv", "mov"))
            return send("export_project", outputPath=str(self.exports / f"{self.serial}.{extension}"))
        field = "targetText" if work == "voice" else "sourceText"
        text = f"This is line {{}} of round {self.serial}."
        send(
            "edit_segments", operations=[{"op": "set_text", "id": n, field: text.format(n)} for n in self.acknowledged]
        )
        return send("revoice_segments" if work == "voice" else "retranslate_segments", all=True)

    def _edit_until(self, host, revision, stop):
        lines = random.Random(revision)
        while not stop.is_set():
            texts = dict.fromkeys(lines.sample(sorted(self.acknowledged), 3), f"Text {revision}")
            arguments = {
                "projectId": self.ids["edit"],
                "expectedRevision": revision,
                "requestKey": f"edit {revision}",
                "operations": [{"op": "set_text", "id": key, "targetText": text} for key, text in texts.items()],
            }
            self.unanswered = texts, arguments
            try:
                revision = host.call("edit_segments", **arguments)["revision"]
            except (EOFError, OSError):
                return  # the kill
            self.acknowledged |= texts
            self.unanswered = None
            time.sleep(0.002)

    def _check(self, victim, jobs):
        with Host(self.home) as host:
            if self.unanswered:
                texts, arguments = self.unanswered
                assert host.texts(self.ids["edit"]) in (self.acknowledged, self.acknowledged | texts)
                assert host.call("edit_segments", **arguments)["revision"] == arguments["expectedRevision"] + 1
                self.acknowledged |= texts
                self.unanswered = None
                self.tally["lost replies recovered"] += 1
            assert host.texts(self.ids["edit"]) == self.acknowledged
            self.tally["edits acknowledged"] = host.revision(self.ids["edit"]) - 1
            for job_id in jobs:
                job = host.call("get_job_status", jobId=job_id) if victim == "app" else host.finish(job_id)
                outcome = job.get("error", {}).get("code", job["state"])
                assert outcome in ("succeeded", {"app": "interrupted", "worker": "workerCrashed"}.get(victim)), job
                self.tally[f"jobs {outcome}"] += 1
            assert all(job["state"] in ENDED for job in host.call("list_jobs")["data"]["jobs"])
        with closing(sqlite3.connect(f"{(self.home / 'library.sqlite').as_uri()}?mode=ro", uri=True)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        self._check_exports()
        assert list(self.exports.iterdir()) == []

    def _check_exports(self):
        for path in self.exports.glob("[!.]*"):
            check_whole(path)
            source = self.folder / ("talk.wav" if path.suffix == ".flac" else "video.mp4")
            assert abs(probe(path).duration_ms - probe(source).duration_ms) < 100
            path.unlink()

    def _kill_an_install(self):
        models = ModelFolder(self.folder / "models")
        with download_server(self.package) as server:
            variables = os.environ | {"DUBROOM_MODELS": str(models.root), "DUBROOM_ARGOS_ENDPOINT": server.url}

            def install():
                command = [*APP, "models", "install", "argos-en-de"]
                return subprocess.Popen(
                    command, cwd=ROOT, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )

            with install() as installer:
                wait_until(lambda: server.requests)
                time.sleep(self.random.uniform(0, 0.4))
                installer.kill()
            if models.is_installed("argos-en-de"):
                models.path("argos-en-de")
            assert install().wait() == 0
        assert any(models.path("argos-en-de").rglob("model.bin"))
        assert not any((models.root / ".partial").iterdir())
        remove(models, "argos-en-de")
