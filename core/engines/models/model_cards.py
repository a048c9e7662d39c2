"""Reads a Piper voice's MODEL_CARD into an entry of `licences.json`. What it doesn't recognise stays unknown."""

import re

_LICENCES = {
    r"cc0( 1\.0 universal)?": "CC0",
    r"public domain": "Public domain",
    r"https?://unlicense\.org/?": "Unlicense",
    r"apache[- ]2\.0|https?://www\.apache\.org/licenses/license-2\.0(\.txt)?": "Apache-2.0",
    r"(creative commons )?attribution 4\.0( international)?( \(cc by 4\.0\))?": "CC BY 4.0",
    r"attribution-sharealike 4\.0 international": "CC BY-SA 4.0",
}
_CREATIVE_COMMONS = re.compile(
    r"(?:cc[- ]|https?://creativecommons\.org/licenses/)(by(?:-nc)?(?:-sa|-nd)?)"
    r"(?:[- /](\d\.\d))?( es)?(?: international|/|/deed\.\w+)?"
)
# Other voices have been retrained since they served as a base, so their present entries say nothing of that time.
_BASES = {
    r"^trained from scratch\b": "",
    r"^fine-?tuned from the rdh base model": "nl_BE-rdh-medium",
    r"^fine-?tuned from the u\.s\. english hifi_tts_92 base model": "en_US-hifi_tts_92-medium",
    r"^fine-?tuned from u\.s\.? english lessac voice": "en_US-lessac-medium",
    r"^fine-?tuned from u\.s\.? english ryan voice": "en_US-ryan-medium",
}


def read_card(card: str) -> dict[str, str | None]:
    """A card with several data sets needs a person to read it, so its licence is unknown."""
    dataset, _, training = card.partition("## Training")
    licences, sources = (re.findall(rf"^\s*\* {name}:\s*(.*\S)", dataset, re.MULTILINE) for name in ("License", "URL"))
    bases = [base for words, base in _BASES.items() if re.search(words, training.lower(), re.MULTILINE)]
    return {
        "licence": _licence(licences[0].lower()) if len(licences) == 1 else "",
        "source": sources[0] if sources else "",
        "base": bases[0] if len(bases) == 1 else None,
    }


def _licence(words: str) -> str:
    if match := _CREATIVE_COMMONS.fullmatch(words):
        return " ".join(["CC", *(part.strip().upper() for part in match.groups() if part)])
    return next((name for pattern, name in _LICENCES.items() if re.fullmatch(pattern, words)), "")
