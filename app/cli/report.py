"""What is said of a finished output: its JSON object, and the warnings and problems that a person should hear of."""

import json
from collections import defaultdict
from typing import Any

from app.cli.outputs import Output
from app.cli.terminal import tell, warn
from core.commands.envelope import notice_json
from core.library import Library
from core.messages import tr
from core.model import review
from core.model.job import Job
from core.model.timing import timing

Report = dict[str, Any]
"""The JSON object that `--json` prints."""

_LISTED_LINES = 5


def report_of(library: Library, job: Job, output: Output) -> Report:
    project = library.projects.get(job.project_id or "")
    voicing = library.recordings.of(project).voicing
    problems = review.reviewer(project, voicing)
    # A transcript lacks no translation, and subtitles lack no voice.
    not_asked_for = {"untranslated": "targetLanguage" not in output.choices, "unvoiced": output.kind != "dub"}
    segments = []
    for row in project.segments:
        fit = timing(row, voicing(row).duration_ms or 0)
        segments.append(
            {
                "id": row.id,
                "startMs": row.start_ms,
                "endMs": row.end_ms,
                "spokenStartMs": row.spoken_start_ms,
                "spokenEndMs": row.spoken_end_ms,
                "speakerName": project.speakers[row.speaker_id].name,
                "voice": project.speakers[row.speaker_id].voice or None,
                "sourceText": row.source_text,
                "targetText": row.target_text,
                "appliedAcceleration": round(fit.applied_acceleration, 4),
                "overrunMs": fit.overrun_ms,
                "problems": [problem for problem in problems(row) if not not_asked_for.get(problem)],
            }
        )
    return {
        "outputPath": job.result["path"] if job.result else None,
        "sourceLanguage": project.settings.source_language or None,
        "skipped": False,
        "warnings": [notice_json(notice) for notice in job.warnings],
        "segments": segments,
        "stageSeconds": {stage: round(seconds, 2) for stage, seconds in job.stage_seconds.items()},
    }


def show(report: Report, as_json: bool) -> None:
    for notice in report["warnings"]:
        warn(notice["message"])
    _summarise_problems(report["segments"])
    if as_json:
        print(json.dumps(report))
    elif report["outputPath"]:
        print(report["outputPath"])
    else:
        for line in report["segments"]:
            print(f"[{_clock(line['startMs'])}] {line['speakerName']}: {line['sourceText']}")


def _summarise_problems(segments: list[dict[str, Any]]) -> None:
    """One line for each kind of problem, with the first few places to listen to."""
    places: dict[review.Problem, list[str]] = defaultdict(list)
    for line in segments:
        for problem in line["problems"]:
            speed = f" ({line['appliedAcceleration']:.2f}x)" if problem in ("tooFast", "overrunning") else ""
            places[problem].append(_clock(line["startMs"]) + speed)
    if places:
        count = sum(bool(line["problems"]) for line in segments)
        warn(tr("Lines to check: {count} of {total}.", count=count, total=len(segments)))
    for problem, found in places.items():
        more = ", …" if len(found) > _LISTED_LINES else ""
        tell(f"  {review.title(problem)} ({len(found)}): {', '.join(found[:_LISTED_LINES])}{more}")


def _clock(time_ms: int) -> str:
    minutes, tenths = divmod(round(time_ms / 100), 600)
    return f"{minutes:02}:{tenths / 10:04.1f}"
