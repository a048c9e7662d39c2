"""Verdicts, which are stored in their recordings' files and so are deleted with them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.files import whole_file
from core.media.recording_marks import with_verdict
from core.model.review import words_of
from core.model.segment import Segment
from core.model.verdict import Verdict
from core.store.recordings import ProjectRecordings


@dataclass(frozen=True, slots=True)
class RecordedLine:
    segment: Segment
    path: Path
    text: str
    """What the recording should say."""
    voice: str
    """The voice that made the recording. It is empty for a person's own take."""
    verdict: Verdict | None


def recorded_lines(recordings: ProjectRecordings, segments: Iterable[Segment]) -> Iterator[RecordedLine]:
    """The lines that have both a recording and words to compare it with."""
    for segment in segments:
        if (voicing := recordings.voicing(segment)).state == "voiced":
            utterance = recordings.utterance(segment)
            text, voice = (utterance.text, utterance.voice) if utterance else (words_of(segment), "")
            if text:
                yield RecordedLine(segment, recordings.path(recordings.address(segment)), text, voice, voicing.verdict)


def keep_verdict(path: Path, verdict: Verdict) -> None:
    """The file is replaced whole, since a duplicate of the project may share it. One that has gone stays gone."""
    with suppress(FileNotFoundError):
        wav = with_verdict(path.read_bytes(), verdict)
        with whole_file(path) as partial:
            partial.write_bytes(wav)
