"""What a separator is asked for. It fills the cache, and its results say how much of that is done, from 0 to 1."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import Notice
from core.media.plans import Span
from core.messages import tr

VOICE_LOWERED = "voiceLowered"


@dataclass(frozen=True, slots=True)
class SeparateRequest:
    model: str
    source: Path
    audio_track: int | None
    cache: Path
    speech: tuple[Span, ...]


def voice_lowered(model_id: str) -> Notice:
    """It has one wording whatever went wrong, so that a job gives it once."""
    message = tr(
        "The original voice was lowered, not removed, because {model} is not available. Install it in Settings → "
        "Models, or with `dubroom models install {model}`.",
        model=model_id,
    )
    return Notice(VOICE_LOWERED, message)
