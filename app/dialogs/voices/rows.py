"""The voices as rows: the words that describe each, and which of them the search and the filters let through."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from babel import Locale
from PySide6.QtCore import QAbstractListModel, Qt

from app.dialogs.voices.role import Role
from app.formatting import size_text
from app.item_models import ROOT, Index
from core.commands.voices import VoiceChoice
from core.engines.models.catalog import is_basic_voice
from core.messages import current_language, mark, tr

REGISTERS = {"low": mark("Low voice"), "high": mark("High voice")}
_SOUGHT_AS = {"low": mark("man men male"), "high": mark("woman women female")}
"""Other words that a person may search for a register by."""
USES = {"cleared": mark("Commercial use"), "restricted": mark("No commercial use"), "unknown": mark("Not cleared")}
_QUALITIES = {
    "x_low": mark("lowest quality"),
    "low": mark("low quality"),
    "medium": mark("medium quality"),
    "high": mark("high quality, slow"),
}


@dataclass(frozen=True, slots=True)
class Filters:
    """None lets every voice through."""

    search: str = ""
    accent: str | None = None
    register: str | None = None
    commercial: str | None = None
    installed: bool | None = None
    provider: str | None = None

    def admit(self, voice: VoiceChoice) -> bool:
        return (
            self.accent in (None, voice.accent)
            and self.register in (None, voice.register)
            and self.commercial in (None, voice.terms.commercial)
            and self.provider in (None, voice.provider)
            and (self.installed is None or (not voice.at_provider and self.installed == voice.is_installed))
        )


def accent_name(accent: str) -> str:
    """`en-GB` gives the country, in the language of the interface."""
    region = accent.partition("-")[2]
    return str(Locale(current_language()).territories.get(region.upper(), region))


def traits_text(voice: VoiceChoice) -> str:
    quality = tr(_QUALITIES[voice.quality]) if voice.quality else tr("robotic") if is_basic_voice(voice.id) else ""
    register = tr(REGISTERS[voice.register]) if voice.register else ""
    engine = ", ".join(filter(None, (voice.provider if voice.provider != voice.name else "", quality)))
    return " · ".join(filter(None, (register, accent_name(voice.accent), engine)))


def use_text(voice: VoiceChoice) -> str:
    if voice.at_provider:
        return tr("Billed by the provider") if voice.is_billed else tr("Your own server")
    return tr(USES[voice.terms.commercial])


def size_and_state(voice: VoiceChoice) -> tuple[str, str]:
    if voice.at_provider:
        return tr("Online"), ""
    if voice.download_bytes:
        return tr("To download"), size_text(voice.download_bytes)
    return tr("Installed"), size_text(voice.size_bytes) if voice.size_bytes else tr("Built in")


class VoiceRows(QAbstractListModel):
    """Rows keep their first order, so that a voice doesn't jump away as it is installed."""

    def __init__(self, role: Role, current: str) -> None:
        super().__init__()
        self.voices: dict[str, VoiceChoice] = {}
        self.shown: list[VoiceChoice] = []
        self.nearest = ""
        self._role, self._current = role, current
        self._searched: dict[str, str] = {}

    def set_voices(self, voices: list[VoiceChoice]) -> None:
        self.nearest = self._role.nearest(voices)
        places = {voice_id: place for place, voice_id in enumerate(self.voices)}
        ordered = sorted(voices, key=lambda voice: (places.get(voice.id, -1), self._group(voice)))
        self.voices, self._searched = {voice.id: voice for voice in ordered}, {}

    def apply(self, filters: Filters) -> None:
        words = _folded(filters.search).split()
        self.beginResetModel()
        self.shown = [
            voice
            for voice in self.voices.values()
            if filters.admit(voice) and all(f" {word}" in self._search_text(voice) for word in words)
        ]
        self.endResetModel()

    def place(self, voice_id: str) -> int | None:
        return next((place for place, voice in enumerate(self.shown) if voice.id == voice_id), None)

    def marks(self, voice: VoiceChoice) -> list[tuple[str, str]]:
        """What sets this voice apart for the speaker, each with the name of its colour."""
        others = ", ".join(self._role.taken.get(voice.id, ()))
        marks = (
            (voice.id == self._current and tr("Current"), "accent"),
            (voice.id == self.nearest and tr("Nearest in pitch"), "success"),
            (others and tr("Used by {names}", names=others), "warning"),
        )
        return [(text, tone) for text, tone in marks if text]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.shown[index.row()].name
        if role == Qt.ItemDataRole.AccessibleTextRole:
            voice = self.shown[index.row()]
            marks = (text for text, _ in self.marks(voice))
            facts = (traits_text(voice), use_text(voice), voice.terms.licence, *size_and_state(voice))
            return ". ".join(filter(None, (voice.name, *marks, *facts)))
        return None

    def _group(self, voice: VoiceChoice) -> int:
        """Voices that matter to this project come first, then those that cost no download, then the rest."""
        groups = (
            voice.id == self._current,
            voice.id == self.nearest,
            voice.id in self._role.taken,
            voice.is_castable and voice.is_installed and not is_basic_voice(voice.id),
            voice.is_castable,
            voice.at_provider,
            True,
        )
        return groups.index(True)

    def _search_text(self, voice: VoiceChoice) -> str:
        if voice.id not in self._searched:
            others = self._role.taken.get(voice.id, ())
            also = tr(_SOUGHT_AS[voice.register]) if voice.register else ""
            words = (voice.name, traits_text(voice), also, voice.terms.licence, voice.id, *others)
            self._searched[voice.id] = " " + _folded(" ".join(words))
        return self._searched[voice.id]


def _folded(text: str) -> str:
    """In small letters, without accents, and with a space for each mark between words."""
    letters = (one for one in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(one))
    return "".join(one if one.isalnum() else " " for one in letters)
