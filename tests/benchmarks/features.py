"""What each feature on a whole project costs an assistant as the project grows, and how soon a cancel takes effect."""

import shutil
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import resources
from core.commands.access import GrantPath
from tests.benchmarks.corpus import print_table
from tests.support.assistant import APP, Assistant, environment, served_library
from tests.support.projects import voiced_project

SIZES = (1000, 10_000)
keys = (f"key {number}" for number in count())


def milliseconds(assistant, project_id, folder):
    def edit(tool, **arguments):
        revision = assistant.call("list_segments", projectId=project_id, limit=1)["revision"]
        key = {} if tool == "project_history" else {"requestKey": next(keys)}
        return tool, arguments | key | {"expectedRevision": revision}

    script = folder / f"{project_id}.xlsx"
    steps = {
        "Review, the first time": lambda: ("review_project", {}),
        "Review again": lambda: ("review_project", {}),
        "A compact page of 100": lambda: ("list_segments", {"compact": True}),
        "Show a line in the window": lambda: ("show_in_window", {"segmentId": 500}),
        "Find a text that isn't there": lambda: ("list_segments", {"filter": {"textContains": "absent"}}),
        "Find lines that need a voice": lambda: ("list_segments", {"filter": {"voicingState": "needsVoice"}}),
        "Even out": lambda: edit("even_out_acceleration"),
        "Undo": lambda: edit("project_history", action="undo"),
        "Export subtitles": lambda: edit("export_project", outputPath=str(folder / f"{project_id}.srt")),
        "Export a script": lambda: edit("export_project", outputPath=str(script)),
        "Compare it": lambda: ("project_sheets", {"action": "compareScript", "path": str(script)}),
        "Duplicate": lambda: ("duplicate_project", {"requestKey": next(keys)}),
        "Change a speaker's speed": lambda: edit(
            "edit_project", speakers=[{"op": "update", "name": "Speaker 1", "speed": 1.1}]
        ),
    }
    spent = {}
    for name, step in steps.items():
        tool, arguments = step()
        started = time.perf_counter()
        if job_id := assistant.ok(tool, projectId=project_id, **arguments).get("jobId"):
            assert assistant.finish(job_id)["state"] == "succeeded"
        spent[name] = round((time.perf_counter() - started) * 1000)
    return spent


def start_dub(assistant, output):
    choices = {"videoPath": str(output.with_name("sample.mp4")), "outputPath": str(output)}
    plan = assistant.ok("prepare_translation", **choices, targetLanguage="en", translator="flan-t5-base")
    return assistant.ok("translate_video", planId=plan["planId"], requestKey=next(keys))["jobId"]


def dub_seconds(assistant, folder):
    """The sample, with no model loaded yet."""
    command = [*APP, "dub", folder / "sample.mp4", "--to", "en", "--translator", "flan-t5-base"]
    started = time.perf_counter()
    subprocess.run(command, env=environment(folder.with_name("home")), check=True, capture_output=True)
    halfway = time.perf_counter()
    assert assistant.finish(start_dub(assistant, folder / "dub.mp4"))["state"] == "succeeded"
    return [["Command line", halfway - started], ["Assistant", time.perf_counter() - halfway]]


def cancel_milliseconds(library, assistant, folder, stage):
    job_id = start_dub(assistant, folder / f"{stage}.webm")
    while (job := library.jobs.get(job_id)).active and job.stage != stage:
        time.sleep(0.005)
    time.sleep(0.05)
    started = time.perf_counter()
    assistant.ok("cancel_job", jobId=job_id)
    assert assistant.finish(job_id)["state"] == "cancelled"
    return round((time.perf_counter() - started) * 1000)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch) / "library", Path(scratch).resolve() / "files"
        folder.mkdir()
        shutil.copy(resources.SAMPLE_VIDEO, folder)
        with served_library(home) as library, Assistant(home) as assistant:
            library.bus.call(GrantPath(path=str(folder)))
            small, large = (milliseconds(assistant, voiced_project(library, lines, 2600), folder) for lines in SIZES)
            header = ["Through the proxy", *(f"{lines:,} lines, ms" for lines in SIZES)]
            print_table(header, [[name, small[name], large[name]] for name in small])
            print()
            print_table(["Dubbing the sample", "Seconds"], dub_seconds(assistant, folder))
            print()
            stages = ("transcribing", "translating", "voicing", "exporting")
            print_table(
                ["Cancelled while", "ms"],
                [[one, cancel_milliseconds(library, assistant, folder, one)] for one in stages],
            )


if __name__ == "__main__":
    main()
