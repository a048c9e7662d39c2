"""Makes tests/core/store/released/: what version 0.1.0 (commit 0f721d2) stores, and what its tools answer about it.

python tests/support/released_library.py CHECKOUT

CHECKOUT holds that commit, and every import below comes from it. It needs whisper-tiny installed, and works in
/tmp/dubroom-0001, which must not exist, so that the stored paths say nothing about the computer that ran it.
"""

# The imports name 0.1.0's modules, so they must not follow today's when those are renamed.
# ruff: noqa: E402, I001

import json
import os
import shutil
import sqlite3
import sys
import threading
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

if len(sys.argv) != 2:
    sys.exit(__doc__)
CHECKOUT = Path(sys.argv[1]).resolve()
sys.path[0] = os.environ["PYTHONPATH"] = str(CHECKOUT)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # 0.1.0 leaves it on

import core
from core.commands.access import GrantPath, ListGrants
from core.commands.edit_segments import EditSegments
from core.commands.project_files import OpenProjectFile, SaveProjectFile
from core.commands.projects import ArchiveProject, DeleteProject
from core.commands.providers import CheckProvider, GiveConsent, SetProviderAddress, SetProviderKey
from core.commands.settings import ChangeSettings
from tests.support.assistant import Assistant, served_library, wait_until
from tests.support.media import silence, write_video
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring, write_speech

FIXTURE = Path(__file__).resolve().parents[1] / "core/store/released"
ROOT = Path("/tmp/dubroom-0001")
LIBRARY, VIDEOS, EXPORTS = ROOT / "library", ROOT / "videos", ROOT / "exports"
VIDEO, SPEECH = VIDEOS / "talk.mp4", ROOT / "speech.wav"
LEFT_OUT = ("endpoint", "launch.json", "*.log", "*.lock", "*-shm")
"""What describes the running process or its computer."""
FIELDS = ["id", "window", "speakerName", "sourceText", "targetText", "configuredVoice", "voicing", "timing"]
FIELDS += ["spokenText", "spoken", "flags"]
TRANSLATOR, PAID_VOICE = "server:talker", "server:af_bella"


class Desk:
    """An open library with a person and an assistant at it. Requests with a key are added to `receipts`."""

    def __init__(self, library, assistant, receipts):
        self.library, self.assistant, self.receipts = library, assistant, receipts

    def person(self, command):
        return self.library.bus.call(command).data

    def revision(self, project):
        return self.assistant.call("get_project", projectId=project)["revision"]

    def keyed(self, tool, **arguments):
        arguments["requestKey"] = f"{tool}-{len(self.receipts) + 1}"
        reply = self.assistant.call(tool, **arguments)
        assert reply["status"] != "error", reply
        self.receipts.append({"tool": tool, "arguments": arguments, "reply": reply})
        return reply["data"]

    def do(self, tool, project, **arguments):
        return self.keyed(tool, projectId=project, expectedRevision=self.revision(project), **arguments)

    def edit(self, project, op, **fields):
        self.do("edit_segments", project, operations=[{"op": op, **fields}])

    def finish(self, accepted, state="succeeded"):
        reply = self.assistant.finish(accepted["jobId"])
        assert reply["state"] == state, reply

    def process(self, tool, project, **arguments):
        self.finish(self.do(tool, project, **arguments))

    def create(self, name, texts, step_ms=3000, **choices):
        """A project of English subtitles, each a second long."""

        def stamp(ms):
            return f"00:00:{ms // 1000:02},{ms % 1000:03}"

        starts = range(500, 500 + len(texts) * step_ms, step_ms)
        cues = (f"{at + 1}\n{stamp(ms)} --> {stamp(ms + 1000)}\n{texts[at]}\n" for at, ms in enumerate(starts))
        subtitles = VIDEOS / f"{name}.srt"
        subtitles.write_text("\n".join(cues), encoding="utf-8")
        choices |= {"videoPath": str(VIDEO), "transcriptPath": str(subtitles), "sourceLanguage": "en"}
        return self.keyed("create_project", name=name, **choices)["projectId"]

    def replay(self, project, action):
        arguments = {"projectId": project, "action": action, "expectedRevision": self.revision(project)}
        reply = self.assistant.call("project_history", **arguments)
        assert reply["status"] != "error", reply
        return reply

    def state(self, project):
        ask = {"get_project": {}, "list_segments": {"fields": FIELDS}, "project_history": {"action": "list"}}
        return {tool: self.assistant.call(tool, projectId=project, **arguments) for tool, arguments in ask.items()}


@contextmanager
def open_desk(receipts):
    with served_library(LIBRARY) as library, Assistant(LIBRARY) as assistant:
        yield Desk(library, assistant, receipts)


@contextmanager
def held_back(server, which=lambda request: True):
    """The stand-in keeps its answers to these requests until the block ends."""
    release = threading.Event()
    server.rule = lambda request: Answer(wait=release if which(request) else None)
    try:
        yield
    finally:
        release.set()


def rows(query):
    with closing(sqlite3.connect(LIBRARY / "library.sqlite")) as database:
        return database.execute(query).fetchall()


def set_up(desk, server, cloud):
    desk.person(ChangeSettings(exports_folder=str(EXPORTS), theme="dark", target_language="de"))
    desk.person(GrantPath(path=str(VIDEOS)))
    desk.person(GrantPath(path=str(SPEECH)))
    desk.person(SetProviderAddress(provider="server", address=server.url))
    desk.person(CheckProvider(provider="server"))
    desk.person(SetProviderAddress(provider="openai", address=cloud.url))
    desk.person(SetProviderKey(provider="openai", key=KEY))
    desk.person(GiveConsent(provider="openai"))


def edited_project(desk):
    """Every kind of edit. It goes from French to German on the way, and its last two entries are undone."""
    texts = ["Hello.", "Welcome to Dubroom, Mira.", "The harbour.", "Wait. Look.", "Yes.", "Good.", "Bye.", "Um."]
    project = desk.create("edited", texts, 2500, targetLanguage="fr", translator=TRANSLATOR, voice="espeak:fr")
    first = desk.assistant.ok("get_project", projectId=project)["speakers"][0]["name"]
    speakers = [{"op": "rename", "name": first, "newName": "Zoë"}, {"op": "add", "name": "Ben", "voice": PAID_VOICE}]
    settings = {"notes": "Keep it informal.", "terms": ["Mira"], "glossary": [{"source": "harbour", "target": "port"}]}
    desk.do("edit_project", project, settings=settings, speakers=speakers)
    desk.edit(project, "assign_speaker", id=2, speakerName="Ben")
    desk.edit(project, "set_text", id=1, sourceText="Hello there.")
    desk.process("retranslate_segments", project, all=True)
    desk.process("revoice_segments", project, ids=[2, 5])

    speakers = [
        {"op": "update", "name": "Zoë", "voice": "espeak:de"},
        {"op": "update", "name": "Ben", "speed": 1.1},
    ]
    desk.do("edit_project", project, settings={"targetLanguage": "de"}, speakers=speakers)
    glossary = [{"source": "harbour", "target": "Hafen", "sayAs": "Haafen"}]
    desk.do("edit_project", project, settings={"glossary": glossary, "duckDb": -12, "subtitleTracks": "translated"})
    desk.process("retranslate_segments", project, ids=[2, 4])
    german = {1: "Hallo und schönen Tag.", 3: "Der Hafen.", 5: "Ja.", 6: "Gut.", 7: "Tschüss."}
    operations = [{"op": "set_text", "id": line, "targetText": text} for line, text in german.items()]
    desk.person(desk.library.bus.parse(EditSegments, {"projectId": project, "operations": operations}))
    desk.edit(project, "delete", id=8)
    desk.edit(project, "split", id=4, atMs=8500)
    desk.edit(project, "merge", ids=[5, 6])
    desk.edit(project, "add", startMs=20_000, endMs=21_500, speakerName="Ben", sourceText="End.", targetText="Ende.")
    desk.edit(project, "move", id=7, startMs=22_000)
    desk.edit(project, "set_text", id=7, spokenText="Tschüs")
    desk.edit(project, "keep_original", id=4)
    desk.process("revoice_segments", project, missing=True)
    desk.edit(project, "new_take", id=2)
    desk.process("revoice_segments", project, missing=True)
    desk.do("even_out_acceleration", project)
    desk.process("export_project", project, outputPath=str(EXPORTS / "talk.de.srt"))
    desk.process("export_project", project, outputPath=str(EXPORTS / "talk.de.mp4"))
    (EXPORTS / "talk.de.mp4").unlink()

    desk.edit(project, "set_text", id=2, targetText="Willkommen, Mira.")
    desk.process("revoice_segments", project, missing=True)
    desk.edit(project, "delete", id=3)
    desk.replay(project, "undo")
    desk.replay(project, "undo")
    return project


def transcript_project(desk):
    project = desk.create("transcript", ["Only a transcript.", "Nothing more."])
    desk.edit(project, "set_text", id=1, targetText="Nur ein Transkript.")
    return project


def archived_project(desk, original):
    project = desk.keyed("duplicate_project", projectId=original, targetLanguage="es", name="archived")["projectId"]
    desk.person(ArchiveProject(project_id=project))
    return project


def deleted_project(desk):
    """A cloud recognised and translated it."""
    engines = {"model": "openai:whisper-1", "translator": "openai", "voice": "espeak:de"}
    created = desk.keyed("create_project", videoPath=str(SPEECH), name="deleted", targetLanguage="de", **engines)
    desk.finish(created)
    desk.process("retranslate_segments", created["projectId"], missing=True)
    desk.person(DeleteProject(project_id=created["projectId"]))
    return created["projectId"]


def cancelled_project(desk, server):
    """Line 1's recording and line 2's translation arrive after a cancel, and so stay in providers/unclaimed."""
    project = desk.create(
        "cancelled", ["Late.", "Later."], targetLanguage="de", translator=TRANSLATOR, voice=PAID_VOICE
    )
    desk.edit(project, "set_text", id=1, targetText="Spät.")

    def unclaimed():
        return len(list((LIBRARY / "providers/unclaimed").glob("[!.]*")))

    def cancel_in_flight(tool):
        asked, kept = len(server.paid_texts()), unclaimed()
        with held_back(server):
            accepted = desk.do(tool, project, missing=True)
            wait_until(lambda: len(server.paid_texts()) > asked)
            desk.assistant.ok("cancel_job", jobId=accepted["jobId"])
            desk.finish(accepted, "cancelled")
        wait_until(lambda: unclaimed() > kept)

    cancel_in_flight("revoice_segments")
    cancel_in_flight("retranslate_segments")
    return project


def archive_in_mid_job(desk, server):
    """Archives the library while ten of twelve translations are staged, as a crash would leave it."""
    texts = [f"This is line {number}." for number in range(1, 13)]
    project = desk.create("running", texts, 1500, targetLanguage="de", translator=TRANSLATOR, voice="espeak:de")
    with held_back(server, lambda request: texts[-1] in request.texts):
        job = desk.do("retranslate_segments", project, missing=True)["jobId"]
        wait_until(lambda: len(rows("SELECT id FROM results WHERE key LIKE 'staged:%'")) == 10)
        before = {"get_job_status": desk.assistant.call("get_job_status", jobId=job), **desk.state(project)}
        with desk.library.database.transaction():
            write_archive()
    return project, before


def write_archive():
    with zipfile.ZipFile(FIXTURE / "library.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(path for folder in (LIBRARY, VIDEOS, EXPORTS) for path in folder.rglob("*")):
            name = path.relative_to(ROOT)
            if path.is_file() and not any(Path(part).match(pattern) for part in name.parts for pattern in LEFT_OUT):
                archive.write(path, name)


def unpack_archive():
    shutil.rmtree(ROOT)
    shutil.unpack_archive(FIXTURE / "library.zip", ROOT)


def walk_history(desk, project):
    """The project as it opens, then after each undo to the start, then after each redo to the end."""
    opened = desk.state(project)
    entries = opened["project_history"]["data"]["entries"]
    counts = {"undo": sum(entry["applied"] for entry in entries), "redo": len(entries)}
    return {"id": project, "opened": opened} | {
        action: [{"reply": desk.replay(project, action), **desk.state(project)} for _ in range(count)]
        for action, count in counts.items()
    }


def answers(desk, projects):
    """In the order of asking: whatever changes the library comes last."""
    call = desk.assistant.call
    assert {key for (key,) in rows("SELECT key FROM requests")} == {r["arguments"]["requestKey"] for r in desk.receipts}
    return {
        "settings": desk.library.settings.read().model_dump(),
        "grants": [{"path": grant.path, "isFolder": grant.is_folder} for grant in desk.person(ListGrants())],
        "list_projects": call("list_projects"),
        "list_jobs": call("list_jobs", limit=100),
        "jobs": {job: call("get_job_status", jobId=job) for (job,) in rows("SELECT id FROM jobs ORDER BY created_at")},
        "receipts": [one | {"repeated": call(one["tool"], **one["arguments"])} for one in desk.receipts],
        "projects": {name: walk_history(desk, project) for name, project in projects.items()},
        "projectFile": desk.state(desk.person(OpenProjectFile(path=str(FIXTURE / "edited.dubroom")))),
    }


def as_json(value, indent=""):
    """One line for each reply, which keeps the file small and its differences readable."""
    if not value or not isinstance(value, dict | list) or "summary" in value:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_json(item, inner) for item in value) + f"\n{indent}]"
    return (
        "{\n" + ",\n".join(f'{inner}"{key}": {as_json(item, inner)}' for key, item in value.items()) + f"\n{indent}}}"
    )


def check_for_private_paths():
    contents = [(FIXTURE / "expected.json").read_bytes()]
    for name in ("library.zip", "edited.dubroom"):
        with zipfile.ZipFile(FIXTURE / name) as archive:
            contents += map(archive.read, archive.namelist())
    for path in (CHECKOUT, FIXTURE.parents[3], Path(sys.prefix), Path.home()):
        assert not any(bytes(path) in content for content in contents), f"The fixture mentions {path}."


def make():
    for folder in (VIDEOS, EXPORTS, FIXTURE):
        folder.mkdir(exist_ok=True)
    write_video(VIDEO, silence(24), fps=1)
    write_speech(SPEECH, ["This is what was heard."])
    receipts = []
    with using_keyring(MemoryKeyring()), stand_in("server") as server, stand_in("openai") as cloud:
        with open_desk(receipts) as desk:
            set_up(desk, server, cloud)
            projects = {"edited": edited_project(desk), "transcript": transcript_project(desk)}
            projects["archived"] = archived_project(desk, projects["edited"])
            projects["cancelled"] = cancelled_project(desk, server)
            deleted = deleted_project(desk)
            desk.assistant.ok("audio_transcribe", audio_path=str(SPEECH), language="en")
            desk.person(SaveProjectFile(project_id=projects["edited"], path=str(ROOT / "edited.dubroom")))
            shutil.copyfile(ROOT / "edited.dubroom", FIXTURE / "edited.dubroom")
        # Closing has emptied the write-ahead log, so the archived one holds only the last project and its job.
        with open_desk(receipts) as desk:
            projects["running"], before_crash = archive_in_mid_job(desk, server)
    unpack_archive()
    expected = {"root": str(ROOT), "segmentFields": FIELDS, "deletedProjectId": deleted}
    with open_desk(receipts) as desk:
        expected |= {"beforeCrash": before_crash, **answers(desk, projects)}
    (FIXTURE / "expected.json").write_text(as_json(expected) + "\n", encoding="utf-8")
    check_for_private_paths()


if __name__ == "__main__":
    assert Path(core.__file__).is_relative_to(CHECKOUT), f"{CHECKOUT} is no checkout of Dubroom."
    ROOT.mkdir()
    try:
        make()
    finally:
        shutil.rmtree(ROOT)
