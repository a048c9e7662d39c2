"""Knowing a project's speakers again after its source was replaced, by their voices in the file that it had before."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from core.dubbing.series.learning import spans_by_speaker
from core.engines.transcribe.identity import TimedVoiceprints, recognised
from core.model.project import Project, ProjectSettings
from core.model.same_speakers import best_pairs
from core.model.segment import SpeakerId
from core.model.transcript import TimedLine


def same_by_voice(
    project: Project, former: Project, lines: Sequence[TimedLine], listen: Callable[[ProjectSettings], bytes | None]
) -> dict[int, SpeakerId] | None:
    """The project's speaker for each of the new lines' numbers that has one. It is None if a file has no sound.

    `former` is the project as it was with the other file. Its lines have the times that fit that file. Nothing is kept.
    """
    if not ((then := listen(former.settings)) and (now := listen(project.settings))):
        return None
    current = ((line, project.transcript.get(key)) for key, line in former.transcript.items())
    corrected = {line.id: line._replace(speaker_id=one.speaker_id) for line, one in current if one}
    old, new = TimedVoiceprints.from_bytes(then), TimedVoiceprints.from_bytes(now)
    spans = spans_by_speaker(replace(former, transcript=corrected))
    known = {SpeakerId(key): [voice] for key, own in spans.items() if (voice := old.voice_in(own))}
    scores = {}
    for number in {line.speaker for line in lines}:
        voice = new.voice_in([(line.start_ms, line.end_ms) for line in lines if line.speaker == number])
        if voice and (match := recognised(voice, known)):
            scores[number, match[0]] = match[1]
    return best_pairs(scores)
