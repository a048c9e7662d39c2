"""What keeps an export from being made, and what whoever gets it should know."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

from core.access.backgrounds import coverage_notices
from core.dubbing.clips import lines_in, span_of
from core.dubbing.destinations import export_format, holds_sound
from core.dubbing.inventory import Inventory
from core.dubbing.stages.translate import failure_notice
from core.errors import Code, DubroomError, Notice, invalid
from core.languages import language_name
from core.media.channels import losses
from core.media.formats import SCRIPT_FORMATS, SUBTITLE_FORMATS, VIDEO_FORMATS, check_holds_dubs, format_of
from core.media.plans import VideoFormat
from core.messages import tr
from core.model.job import Destination
from core.model.project import Project
from core.model.review import lack, take_is_outdated, translation_problem
from core.model.segment import Segment
from core.model.spans import span_from
from core.model.speech import speakable
from core.model.timing import Timing, timing

UNNOTICED_MS = 20
"""A recording ends in this much silence, so moving or cutting it by no more than this is not worth a word."""
_LISTED_IDS = 2000


def check_options(project: Project, destination: Destination) -> None:
    """Refuse an option that the file has no place for, rather than leave it out unseen."""
    chosen, is_several = export_format(project.settings.source, Path(destination.path)), len(destination.languages) > 1
    span_of(project, destination)
    if destination.credits and (destination.stem == "background" or not holds_sound(destination)):
        raise invalid("credits", tr("This export holds no voices to credit. Export it without credits."))
    if destination.burn and chosen not in VIDEO_FORMATS:
        raise invalid("burnSubtitles", tr("This export has no picture to burn captions into. Export a video."))
    if destination.crop and chosen not in VIDEO_FORMATS:
        raise invalid("aspect", tr("This export has no picture to crop. Export a video."))
    if destination.burn in ("translated", "bilingual") and is_several:
        message = tr("One picture can show only one language's captions. Export each language to a file of its own.")
        raise invalid("burnSubtitles", message)
    if holds_sound(destination):
        check_holds_dubs(cast(VideoFormat, chosen), len(destination.languages))
    elif chosen in SCRIPT_FORMATS:
        if is_several or destination.is_clip or destination.stem != "mix" or destination.loudness is not None:
            message = tr("A script holds all the lines of one language. It takes no range, stem or loudness.")
            raise invalid("outputPath", message)
    elif destination.stem != "mix":
        raise invalid("stem", tr("A subtitle file holds no sound. Export a stem as a video or a sound file."))
    elif destination.loudness is not None:
        raise invalid("loudness", tr("A subtitle file holds no sound. Export it without a loudness."))
    elif is_several:
        raise invalid("outputPath", tr("A subtitle file holds one language. Export each to a file of its own."))


def sound_notices(project: Project, destination: Destination, inventory: Inventory) -> Iterator[Notice]:
    """Warnings about the channels, tracks and background that the file will lack."""
    settings = project.settings
    if holds_sound(destination) and (info := inventory.media(settings.source.path)):
        own = inventory.media(settings.background.path) if settings.background else None
        chosen = cast(VideoFormat, export_format(settings.source, Path(destination.path)))
        yield from losses(info, settings.audio_track, own, chosen, destination.wants_other_tracks)
        if own and destination.stem != "dub":
            yield from coverage_notices(settings, own.duration_ms)


def allowance_notice(project: Project, allowance: int | None, require_full_dub: bool) -> tuple[Notice, ...]:
    if allowance is None or len(project.transcript) <= allowance:
        return ()
    counts = {"allowance": allowance, "count": len(project.transcript)}
    if require_full_dub:
        message = tr("A full dub was required, but this edition dubs only {allowance} of the {count} lines.", **counts)
        raise DubroomError(Code.FREE_TIER_LIMITED, message)
    message = tr("This edition dubs only the first {allowance} of the {count} lines.", **counts)
    return (Notice(Code.FREE_TIER_LIMITED.value, message),)


def blocked_ids(project: Project, destination: Destination, inventory: Inventory) -> list[int]:
    """The lines of `project`'s language that keep it from being exported.

    A line whose translation failed keeps its original and blocks nothing, unless no line has a translation at all.
    """
    if holds_sound(destination):
        segments = lines_in(project, destination, project.segments.rows(0, inventory.allowance))
        voicing = inventory.recordings(project).voicing
        lacks = [lack(project, segment, voicing) for segment in segments]
    else:
        is_translated = format_of(Path(destination.path)) in SUBTITLE_FORMATS and destination.subtitle_text != "source"
        segments = lines_in(project, destination, project.segments) if is_translated else []
        lacks = list(map(translation_problem, segments))
    says_something = any(one.own_take or speakable(one.spoken_text or one.target_text) for one in segments)
    passing = (None, "translationFailed") if says_something else (None,)
    return [segment.id for segment, lacking in zip(segments, lacks, strict=True) if lacking not in passing]


def is_unfinished(project: Project, destination: Destination) -> bool:
    """Whether the file would cover some of the video whose lines are not in the project yet."""
    gap = span_from(project.unfinished_spans, destination.start_ms)
    return gap is not None and (destination.end_ms is None or gap[0] < destination.end_ms)


def check_unblocked(project: Project, destination: Destination, inventory: Inventory) -> None:
    if not project.transcript:
        raise DubroomError(Code.EXPORT_BLOCKED, tr("There are no lines yet. Transcribe first."), blockedSegmentIds=[])
    if is_unfinished(project, destination):
        message = tr("Part of the video is not transcribed yet. Dub the rest, or export a clip of what is finished.")
        raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=[])
    for dub in map(project.in_language, destination.languages):
        has_text = (
            one.source_text.strip() or one.has_words or one.keep_original or one.own_take for one in dub.segments
        )
        if holds_sound(destination) and not any(has_text):
            message = tr(
                "The lines have no source text to translate. Write their translations, or transcribe the video."
            )
            raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=list(project.transcript)[:_LISTED_IDS])
        if blocked := blocked_ids(dub, destination, inventory):
            rows, voicing = filter(None, map(dub.segments.get, blocked)), inventory.recordings(dub).voicing
            lacks = [lack(dub, one, voicing) if holds_sound(destination) else translation_problem(one) for one in rows]
            outdated, lost = lacks.count("outdated"), lacks.count("takeMissing")
            lacking = len(blocked) - outdated - lost
            sentences = (
                f"{language_name(dub.language)}:" if len(project.dubs) > 1 else "",
                lacking
                and tr("Lines that lack a translation or a voice: {count}. Translate and voice them.", count=lacking),
                outdated
                and tr(
                    "Lines whose translation is outdated: {count}. Correct, confirm or translate them.", count=outdated
                ),
                lost
                and tr(
                    "Lines whose own take is missing: {count}. Record or import it again, or remove it.", count=lost
                ),
            )
            message = " ".join(map(str, filter(None, sentences)))
            raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=blocked[:_LISTED_IDS])
        if holds_sound(destination):
            _check_lines_fit(dub, destination, inventory)


def _check_lines_fit(dub: Project, destination: Destination, inventory: Inventory) -> None:
    """Refuse a file that must end with the video if a line is longer than the whole video, and so would be cut."""
    span, duration_ms = span_of(dub, destination), dub.settings.source.duration_ms
    if not (span and span.end_ms == duration_ms):
        return
    timings = _timings(dub, dub.segments.rows(0, inventory.allowance), inventory)
    if ids := [one.id for one, fit in timings if fit.planned_end_ms - one.start_ms > duration_ms + UNNOTICED_MS]:
        message = tr(
            "{language}: a line is longer than the whole video even at the greatest speed, and this export must end "
            "with the video. Shorten the line, or export a whole video or sound file, which may run longer.",
            language=language_name(dub.language),
        )
        raise DubroomError(Code.EXPORT_BLOCKED, message, blockedSegmentIds=ids[:_LISTED_IDS])


def flaws(project: Project, destination: Destination, inventory: Inventory) -> list[Notice]:
    """Warnings about the file's lines: failed translations, outdated takes and recordings that overrun."""
    is_dub, notices = holds_sound(destination), []
    segments = lines_in(project, destination, project.segments.rows(0, inventory.allowance if is_dub else None))
    failed = tuple(segment.id for segment in segments if translation_problem(segment) == "translationFailed")
    if failed and (is_dub or destination.subtitle_text != "source"):
        notices.append(failure_notice(failed))
    if is_dub and (stale := tuple(one.id for one in segments if take_is_outdated(one))):
        message = tr("Some lines have changed since their own takes were made, so their sound and text may differ.")
        notices.append(Notice("takesOutdated", message, stale))
    if is_dub and (late := tuple(one.id for one, fit in _timings(project, segments, inventory) if fit.overrun_ms)):
        message = tr("Some lines are too long for their time, and run over what follows. Shorten their translations.")
        notices.append(Notice("linesOverrun", message, late))
    return notices


def _timings(dub: Project, segments: Iterable[Segment], inventory: Inventory) -> Iterator[tuple[Segment, Timing]]:
    """Each of these lines that has a recording, with how that sits in its window."""
    voicing = inventory.recordings(dub).voicing
    return ((one, timing(one, length_ms)) for one in segments if (length_ms := voicing(one).duration_ms))
