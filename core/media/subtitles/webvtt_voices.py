"""WebVTT cues that hold several `<v>` voices. Rolling captions are unrolled before such a cue is divided among them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.media.plans import Cue
from core.media.subtitles.cue_text import divide


@dataclass(frozen=True, slots=True)
class SharedCue(Cue):
    """Its text is that of its `parts`, each on a new row. Unrolling may cut off the text's start."""

    parts: tuple[Cue, ...] = ()


def as_one_cue(parts: list[Cue]) -> Cue:
    """`parts` all have the cue's times."""
    if len(parts) == 1:
        return parts[0]
    return SharedCue(parts[0].start_ms, parts[0].end_ms, "\n".join(part.text for part in parts), parts=tuple(parts))


def voices_of(cue: Cue) -> list[str]:
    return [part.speaker for part in cue.parts] if isinstance(cue, SharedCue) else [cue.speaker]


def by_voice(cue: Cue) -> Iterable[Cue]:
    """A cue for each voice that still has some of the text."""
    if not isinstance(cue, SharedCue):
        return [cue]
    found, remaining = list[Cue](), len(cue.text)
    for part in reversed(cue.parts):
        if remaining > 0:
            found.insert(0, replace(part, start_ms=cue.start_ms, end_ms=cue.end_ms, text=part.text[-remaining:]))
        remaining -= len(part.text) + 1
    return divide(found)
