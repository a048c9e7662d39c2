"""The glossary and do-not-translate terms, for networks that take no instructions."""

import re
from collections import Counter

from core.model.glossary import GlossaryEntry, phrase_pattern

# Networks copy an unknown name through unchanged, and build the sentence around it as they would around a noun.
_STAND_IN = "X{}"


class Terms:
    def __init__(self, glossary: tuple[GlossaryEntry, ...], kept: tuple[str, ...]) -> None:
        pairs = [(term, term) for term in kept] + [(entry.source, entry.target) for entry in glossary]
        phrases = {" ".join(source.split()): target for source, target in pairs if source.strip() and target.strip()}
        self._targets = {source.lower(): target for source, target in phrases.items()}
        self.pattern = phrase_pattern(tuple(phrases))

    def target(self, phrase: str) -> str:
        return self._targets.get(phrase.lower(), phrase)

    def respelled(self, source: str, translation: str) -> str | None:
        """The translation with its terms spelled as given, or None if it lacks any that the source calls for."""
        needed = Counter(self.target(phrase) for phrase in self.pattern.findall(source))
        for target, count in needed.items():
            pattern = phrase_pattern((target,))
            if len(pattern.findall(translation)) < count:
                return None
            if not target.islower():  # A lower-case term may open a sentence.
                translation = target.join(pattern.split(translation))
        return translation

    def masked(self, source: str) -> tuple[str, dict[str, str]]:
        """The source with a stand-in for each term, and what each is to become."""
        targets: dict[str, str] = {}
        names = (name for number in range(1, len(source) + 2) if (name := _STAND_IN.format(number)) not in source)

        def mask(match: re.Match[str]) -> str:
            targets[name := next(names)] = self.target(match[0])
            return name

        return self.pattern.sub(mask, source), targets


def unmasked(translation: str, targets: dict[str, str]) -> str | None:
    """None if the network lost or repeated a stand-in."""
    pattern = phrase_pattern(tuple(targets))
    if sorted(name.upper() for name in pattern.findall(translation)) != sorted(targets):
        return None
    return pattern.sub(lambda match: targets[match[0].upper()], translation)
