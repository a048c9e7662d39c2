"""A new project's lines, from a transcript, a translation or both."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from core.commands.parts import LibraryParts
from core.commands.projects.choices import Choices
from core.dubbing.casting import with_voices
from core.errors import Code, DubroomError, Notice, invalid
from core.languages import normalise_language
from core.media.subtitles.embedded import read_track
from core.media.subtitles.origins import Origins, with_origins
from core.media.subtitles.pairing import paired
from core.media.subtitles.passage import SubtitlePassage
from core.media.subtitles.reading import SubtitleFile, language_of, read_subtitles
from core.media.subtitles.sentences import sentences
from core.media.subtitles.speakers import Who, speakers_of
from core.media.subtitles.turns import turns
from core.messages import tr
from core.model.limits import MAX_DETECTED_SPEAKERS, MAX_NAME_LENGTH, MAX_SPEAKERS, MAX_TEXT_LENGTH
from core.model.lyrics import UNKNOWN_LYRICS, is_sung
from core.model.project import Project
from core.model.speech import speakable
from core.model.transcript import TimedLine, speaker_name, with_transcript


def with_subtitles(
    library: LibraryParts, choices: Choices, project: Project
) -> tuple[Project, tuple[Notice, ...], bool]:
    """The blank project with its lines, the warnings, and whether to listen for who speaks them."""
    files, settings = _read(library, choices, project), project.settings
    warnings = [notice for file in files.values() for notice in file.warnings]
    for role, file in files.items():
        files[role] = _within_the_video(file, choices.subtitle_offset_ms or 0, settings.source.duration_ms, warnings)
    _check_lengths(cue.text for file in files.values() for cue in file.shown)
    transcript, translation = files.get("transcript"), files.get("translation")
    language = settings.source_language
    # The language is told from the text, since subtitles need not be in that of the speech.
    if transcript and not language:
        language = normalise_language(language_of(transcript.shown), "sourceLanguage")
    spoken = turns(transcript.shown, language) if transcript else []
    translated = turns(translation.shown, project.language) if translation else []
    lines = sentences(spoken, language, transcript.rolls) if transcript else []
    if translation and transcript:
        lines = paired(lines, translated, project.language)
    elif translation:
        lines = sentences(translated, project.language, translation.rolls)
        lines = [line._replace(text="", translation=line.text) for line in lines]
    if not lines:
        raise _none_within_the_video()
    _check_lengths(text for line in lines for text in (line.text, line.translation))
    _check_speaker_count(translation or transcript)
    speakers = _speakers(lines, settings.speaker_count)
    numbers = {who: number for number, who in enumerate(sorted(dict.fromkeys(speakers), key=_stand_ins_first))}
    stand_ins = (name for number in count(1) if (name := speaker_name(number)) not in numbers)
    names = [who if isinstance(who, str) else next(stand_ins) for who in numbers]
    timed = [_timed(line, numbers[who], bool(translation)) for line, who in zip(lines, speakers, strict=True)]
    if unmatched := sum(line.keep_original and not is_sung(line.source_text) for line in timed):
        message = tr("Lines that the translation leaves out keep their original sound: {count}.", count=unmatched)
        warnings.append(Notice("subtitlesUnmatched", message))
    change = with_transcript(project, timed, language, names)
    change = with_voices(project, change, library.engines.installed_voices, choices.voice, anew=True)
    # Speakers whom the file itself calls "Speaker 1" and "Speaker 2" would be taken for stand-ins.
    has_numbered = any(speaker_name(number) in numbers for number in range(1, MAX_SPEAKERS + 1))
    find_speakers = settings.speaker_count != 1 and not has_numbered
    files_turns = (transcript, spoken), (translation, translated)
    origins = (Origins(file.shown if file else (), own) for file, own in files_turns)
    made = with_origins(change.apply(project), *origins)
    return replace(made, revision=1), tuple(dict.fromkeys(warnings)), find_speakers


def _read(library: LibraryParts, choices: Choices, project: Project) -> dict[str, SubtitleFile]:
    files = {
        role: read_subtitles(library.grants.readable(path, f"{role}Path"), encoding=choices.subtitle_encoding or "")
        for role, path in (("transcript", choices.transcript_path), ("translation", choices.translation_path))
        if path
    }
    if choices.embedded_subtitles is not None:
        if choices.embedded_subtitles_are in files:
            raise invalid("embeddedSubtitles", tr("Give these lines either as a file or as a track, not both."))
        video = Path(project.settings.source.path)
        files[choices.embedded_subtitles_are] = read_track(video, choices.embedded_subtitles)
    if "transcript" not in files and len(project.dubs) > 1:
        raise invalid("translationPath", tr("Finished lines are in one language. For several, give a transcript too."))
    return files


def _within_the_video(file: SubtitleFile, offset_ms: int, duration_ms: int, warnings: list[Notice]) -> SubtitleFile:
    """The cues moved by the offset. Those that fall outside the video are counted in `warnings`."""
    late = sum(cue.start_ms + offset_ms >= duration_ms for cue in file.shown)
    cues = file.shown[: len(file.shown) - late]
    if offset_ms:
        moved = ((cue, cue.start_ms + offset_ms, cue.end_ms + offset_ms) for cue in cues)
        cues = tuple(replace(cue, start_ms=max(0, start), end_ms=end) for cue, start, end in moved if end > 0)
    if not cues and offset_ms:
        message = tr(
            "An offset of {offset} s moves every subtitle out of the video, which lasts {length} s. They run from "
            "{first} s to {last} s without it. Give another offset: a negative one moves them earlier.",
            offset=_seconds(offset_ms),
            length=_seconds(duration_ms),
            first=_seconds(file.shown[0].start_ms),
            last=_seconds(max(cue.end_ms for cue in file.shown)),
        )
        raise invalid("subtitleOffsetMs", message)
    if not cues:
        raise _none_within_the_video()
    if early := len(file.shown) - late - len(cues):
        message = tr("Subtitles that the offset moves before the video's start were left out: {count}.", count=early)
        warnings.append(Notice("subtitlesBeforeTheStart", message))
    if late:
        message = tr("Subtitles that start after the video's end were left out: {count}.", count=late)
        warnings.append(Notice("subtitlesPastTheEnd", message))
    return replace(file, shown=cues)


def _seconds(ms: int) -> str:
    return f"{ms / 1000:.3f}".rstrip("0").rstrip(".")


def _none_within_the_video() -> DubroomError:
    return DubroomError(Code.SUBTITLES_UNREADABLE, tr("No subtitle falls within the video. Use this video's own."))


def _check_lengths(texts: Iterable[str]) -> None:
    if any(len(text) > MAX_TEXT_LENGTH for text in texts):
        message = tr("A subtitle has over {maximum} characters. Split it into shorter ones.", maximum=MAX_TEXT_LENGTH)
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message)


def _check_speaker_count(file: SubtitleFile | None) -> None:
    names = {cue.speaker[:MAX_NAME_LENGTH].strip() for cue in file.shown} if file else set()
    if len(names) > MAX_SPEAKERS:
        message = tr(
            "The subtitles name {count} speakers, and a project holds at most {maximum}. Give the minor ones one name.",
            count=len(names),
            maximum=MAX_SPEAKERS,
        )
        raise DubroomError(Code.SUBTITLES_UNREADABLE, message, maximum=MAX_SPEAKERS)


def _speakers(lines: Sequence[SubtitlePassage], speaker_count: int | None) -> list[Who]:
    found = speakers_of(lines, speaker_count or MAX_DETECTED_SPEAKERS)
    found = [who[:MAX_NAME_LENGTH].strip() if isinstance(who, str) else who for who in found]
    parts = Counter(found)
    if speaker_count == 1 and len(parts) > 1:
        return [0] * len(found)
    if len(parts) > MAX_SPEAKERS:  # A season's labels may name more people than a project holds.
        major = {who for who, _ in parts.most_common(MAX_SPEAKERS - 1)}
        return [who if who in major else 0 for who in found]
    return found


def _stand_ins_first(who: Who) -> int:
    return who if isinstance(who, int) else MAX_SPEAKERS


def _timed(line: SubtitlePassage, speaker: int, is_translated: bool) -> TimedLine:
    source = line.text or (UNKNOWN_LYRICS if is_sung(line.translation) else "")
    return TimedLine(
        line.start_ms,
        line.end_ms,
        source,
        line.translation,
        speaker,
        pauses=line.pauses,
        keep_original=is_translated and not line.translation and bool(speakable(source)),
    )
