"""What a voice is being chosen for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from core.commands.models import Audition
from core.commands.voices import VoiceChoice
from core.engines.models.packages import catalog_data
from core.engines.voice.shifts import semitones
from core.languages import base_language

LONGEST_TEXT = 200


@dataclass(frozen=True, slots=True)
class Role:
    """One speaker in one language or, before a project exists, everyone in a new dub."""

    languages: tuple[str, ...]
    text: str = ""
    """What an audition says. Empty takes a stock sentence."""
    project_id: str | None = None
    speaker: str = ""
    pitch_hz: float | None = None
    speed: float = 1.0
    shift_with: Callable[[str], float] = lambda voice: 0.0
    """The pitch shift that the speaker would have with a voice."""
    taken: Mapping[str, list[str]] = field(default_factory=dict)
    """The names of the other speakers who have each voice."""

    @property
    def line(self) -> str:
        # A voice can read digits in any language.
        stock = catalog_data("trials").get(base_language(self.languages[0]), ["1, 2, 3, 4, 5."])
        return self.text[:LONGEST_TEXT] or str(stock[-1])

    def audition(self, voice: VoiceChoice) -> Audition:
        return Audition(
            project_id=self.project_id,
            voice=voice.id,
            text=self.line,
            language=self.languages[0],
            speed=self.speed,
            pitch_shift=0.0 if voice.at_provider else self.shift_with(voice.id),
        )

    def nearest(self, voices: Iterable[VoiceChoice]) -> str:
        """The first voice whose pitch is nearest the speaker's, to the semitone. It is empty if no pitch is known."""
        if not (pitch_hz := self.pitch_hz):
            return ""
        distances = {
            voice.id: round(abs(semitones(voice.pitch_hz, pitch_hz)))
            for voice in voices
            if voice.pitch_hz and voice.is_castable
        }
        return min(distances, key=distances.__getitem__, default="")
