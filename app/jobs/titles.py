"""The words that name a job, its state and its progress, wherever it is shown."""

from core.events import QueueChanged
from core.languages import language_name
from core.messages import mark, tr
from core.model.job import Job, JobState, stage_title

TOOL_TITLES = {
    "video_process": mark("Trim, crop or convert"),
    "video_merge": mark("Merge videos"),
    "video_extract_audio": mark("Extract the sound"),
    "video_extract_frame": mark("Extract a frame"),
    "video_extract_frames": mark("Extract frames"),
    "video_thumbnail": mark("Make a thumbnail"),
    "audio_transcribe": mark("Transcribe a file"),
    "video_info": mark("Describe a video"),
    "video_validate": mark("Check a video"),
}
"""The titles are listed here because the tools' declarations are too slow to import at start-up."""

_TITLES = TOOL_TITLES | {
    "retranscribe_project": mark("Transcribe again"),
    "name_speakers": mark("Name the speakers from the cast"),
    "retranslate_segments": mark("Translate lines"),
    "revoice_segments": mark("Voice lines"),
    "check_segments": mark("Listen back"),
    "export_project": mark("Export"),
    "translate_video": mark("Dub"),
    "dub_project": mark("Dub"),
    "create_project": mark("Transcribe"),
    "install_models": mark("Install models"),
}
_ENDINGS: dict[JobState, tuple[str, str, str]] = {
    "succeeded": (mark("Finished"), "check", "success"),
    "failed": (mark("Failed"), "warning", "danger"),
    "cancelled": (mark("Cancelled"), "stop", "muted"),
    "interrupted": (mark("Interrupted"), "warning", "warning"),
}


def job_title(job: Job) -> str:
    if job.operation == "create_project" and job.first_order and not job.first_order.transcribe:
        return tr("Find speakers")
    return tr(_TITLES[job.operation]) if job.operation in _TITLES else stage_title(job.stage)


def job_languages(job: Job) -> str:
    """The languages that the job's order names or, while it works on one of several, that one and its place."""
    tags = job.order.languages if job.order else ()
    if job.state == "running" and len(tags) > 1 and job.language in tags:
        place = tags.index(job.language) + 1
        return tr("{language} ({place} of {count})", language=language_name(job.language), place=place, count=len(tags))
    return ", ".join(map(language_name, filter(None, tags)))


def job_state(job: Job, queue: QueueChanged | None = None) -> tuple[str, str]:
    """The job's state in a few words, and the name of the theme colour to show it in."""
    if not job.active:
        return tr(_ENDINGS[job.state][0]), _ENDINGS[job.state][2]
    if queue and job.id in queue.waiting:
        place = queue.waiting.index(job.id) + 1
        if queue.paused and job.order and job.order.processes:
            return tr("Paused · number {place}", place=place), "warning"
        return tr("Waiting · number {place}", place=place), "muted"
    if job.state == "cancelling":
        return tr("Stopping…"), "muted"
    return stage_title(job.stage) + (f" · {fraction_done(job):.0%}" if fraction_done(job) else ""), "accent"


def fraction_done(job: Job) -> float:
    """The job's progress from 0 to 1. While a model downloads, it is the download's progress instead."""
    return job.stage_progress if job.stage == "installing" else job.progress


def job_icon(job: Job) -> str:
    return "clock" if job.active else _ENDINGS[job.state][1]


def time_left(seconds: int) -> str:
    """The estimate is rounded, because a figure that changes every second would look more precise than it is."""
    if seconds < 55:
        return tr("about {count} s left", count=max(5, 5 * round(seconds / 5)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return tr("about {hours} h {minutes} min left", hours=hours, minutes=minutes)
    return tr("about {count} min left", count=minutes)
