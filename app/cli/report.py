"""The result of each video and language, as a JSON object and as text for a person."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.cli.outputs import Request
from app.cli.terminal import complain, tell, warn
from core.commands.bus import Bus
from core.commands.command_line import ReviewDub
from core.commands.envelope import notice_json, verdict_json
from core.errors import DubroomError, Notice
from core.languages import language_name
from core.messages import tr
from core.model import review
from core.model.job import Job

Report = dict[str, Any]
"""The JSON object that `--json` prints."""
Outcomes = dict[str, Report | DubroomError]
"""What became of each of one video's languages."""

_LISTED_LINES = 5


def report_of(
    bus: Bus, job: Job, request: Request, language: str, paths: Sequence[Path], warnings: Sequence[Notice]
) -> Report:
    dub = bus.call(ReviewDub(project_id=job.project_id or "", language=language)).data
    # A transcript lacks no translation, and subtitles lack no voice.
    not_asked_for = {"untranslated": not language, "unvoiced": request.kind != "dub"}
    segments = [
        {
            "id": line.segment.id,
            "startMs": line.segment.start_ms,
            "endMs": line.segment.end_ms,
            "spokenStartMs": line.segment.spoken_start_ms,
            "spokenEndMs": line.segment.spoken_end_ms,
            "speakerName": line.speaker_name,
            "voice": line.voice or None,
            "sourceText": line.segment.source_text,
            "targetText": line.segment.target_text,
            "appliedAcceleration": round(line.timing.applied_acceleration, 4),
            "speed": round(line.speed, 4),
            "plannedEndMs": line.timing.planned_end_ms,
            "overrunMs": line.timing.overrun_ms,
            "problems": [problem for problem in line.problems if not not_asked_for.get(problem)],
            "check": verdict_json(line.verdict),
        }
        for line in dub.lines
    ]
    return {
        "outputPath": str(paths[0]) if paths else None,
        "outputPaths": list(map(str, paths)),
        "sourceLanguage": dub.source_language or None,
        "targetLanguage": language or None,
        "skipped": False,
        "warnings": [notice_json(notice) for notice in (*warnings, *job.warnings) if notice.language in ("", language)],
        "segments": segments,
        "stageSeconds": {stage: round(seconds, 2) for stage, seconds in job.stage_seconds.items()},
    }


def skipped(report: Report) -> Report:
    """An earlier run's report, as a later run gives it."""
    return report | {"skipped": True, "stageSeconds": {}}


def show(video: str, outcomes: Outcomes, as_json: bool, name_video: bool) -> None:
    """A warning, an error or a path that several languages share is told once, apart from the JSON."""
    told: set[str] = set()

    def is_new(text: str) -> bool:
        seen = text in told
        told.add(text)
        return not seen

    for language, outcome in outcomes.items():
        if isinstance(outcome, DubroomError):
            if is_new(outcome.message):
                complain(outcome, video if name_video else "", may_download=True)
            if as_json:
                error = {"code": outcome.code, "message": outcome.message}
                print(json.dumps({"videoPath": video, "targetLanguage": language or None, "error": error}))
            continue
        for notice in outcome["warnings"]:
            if is_new(notice["message"]):
                warn(notice["message"])
        prefix = f"{language_name(language)}: " if len(outcomes) > 1 else ""
        _summarise_problems(outcome["segments"], prefix)
        _summarise_check(outcome["segments"], prefix)
        if as_json:
            print(json.dumps(outcome))
        elif not outcome["outputPath"]:
            for line in outcome["segments"]:
                print(f"[{_clock(line['startMs'])}] {line['speakerName']}: {line['sourceText']}")
        else:  # An earlier release's report has only `outputPath`.
            for path in filter(is_new, outcome.get("outputPaths", [outcome["outputPath"]])):
                print(path)


def _summarise_problems(segments: list[dict[str, Any]], prefix: str) -> None:
    """One line for each kind of problem, with the first few places to listen to."""
    places: dict[review.Problem, list[str]] = defaultdict(list)
    for line in segments:
        for problem in line["problems"]:
            speed = f" ({line['appliedAcceleration']:.2f}x)" if problem in ("tooFast", "overrunning") else ""
            places[problem].append(_clock(line["startMs"]) + speed)
    if places:
        count = sum(bool(line["problems"]) for line in segments)
        warn(prefix + tr("Lines to check: {count} of {total}.", count=count, total=len(segments)))
    for problem, found in places.items():
        more = ", …" if len(found) > _LISTED_LINES else ""
        tell(f"  {review.title(problem)} ({len(found)}): {', '.join(found[:_LISTED_LINES])}{more}")


def _summarise_check(segments: list[dict[str, Any]], prefix: str) -> None:
    """How many lines passed, and what was heard of the first few that are misread."""
    checked = [line for line in segments if line.get("check")]  # An earlier release's report has no such key.
    if passed := sum(line["check"]["outcome"] == "passed" for line in checked):
        tell(prefix + tr("Listened back: {count} of {total} lines are read right.", count=passed, total=len(checked)))
    for line in [line for line in checked if "misread" in line["problems"]][:_LISTED_LINES]:
        heard = tr("“{text}” was heard as “{heard}”", text=line["targetText"], heard=line["check"]["heard"])
        tell(f"  {_clock(line['startMs'])} {' '.join(heard.split())}")


def _clock(time_ms: int) -> str:
    minutes, tenths = divmod(round(time_ms / 100), 600)
    return f"{minutes:02}:{tenths / 10:04.1f}"
