"""What every translator takes and gives, on the device or on a server."""

from dataclasses import dataclass

from core.model.glossary import GlossaryEntry


@dataclass(frozen=True, slots=True)
class SourceLine:
    id: int
    text: str
    speaker: str = ""
    budget_chars: int | None = None
    """How many characters of the target language fit the line's window at a natural pace."""
    wanted: bool = True
    """False for a neighbour that is only there as context."""
    follows_on: bool = False
    """The same person says it right after the line before, in the same language, so the two may be one sentence."""
    least_chars: int = 0
    """A translation with fewer characters would end before the speaker does."""


@dataclass(frozen=True, slots=True)
class TranslateRequest:
    translator: str
    source_language: str
    target_language: str
    lines: tuple[SourceLine, ...]
    """In time order."""
    notes: str = ""
    glossary: tuple[GlossaryEntry, ...] = ()
    terms: tuple[str, ...] = ()
    """These are kept as they are, never translated."""
    again: bool = False
    """New translations are wanted, not those that were given before."""


@dataclass(frozen=True, slots=True)
class Translation:
    """Translators yield lists of these as they finish, in any order: one for each wanted line."""

    id: int
    text: str
    """This is empty if the line could not be translated. The source text never stands in for it."""
