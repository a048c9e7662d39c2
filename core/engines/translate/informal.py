"""Words of spoken English that networks trained on web pages copy as if they were names.

No vocabulary tells "Bye" from "Daisy", so they are listed. Every pair goes through English, so one list serves.
"""

import re

from core.model.glossary import phrase_pattern

_PLAINER = {
    "bye": "goodbye",
    "bye-bye": "goodbye",
    "bye bye": "goodbye",
    "nope": "no",
    "nah": "no",
    "yeah": "yes",
    "yep": "yes",
    "yup": "yes",
    "thx": "thank you",
    "congrats": "congratulations",
    "gotcha": "I understand",
    "dunno": "I don't know",
    "c'mon": "come on",
    "dude": "my friend",
    "damn": "oh, damn",
    "dammit": "oh, damn",
    "shit": "oh, shit",
    "crap": "oh, crap",
}
_INFORMAL = phrase_pattern(tuple(_PLAINER))


def in_plainer_english(text: str, translation: str) -> str:
    """The text with a plainer wording for each of these words that its translation only copied."""
    copied = {word.lower() for word in _INFORMAL.findall(translation)}

    def plainer(match: re.Match[str]) -> str:
        if match[0].lower() not in copied:
            return match[0]
        wording = _PLAINER[match[0].lower()]
        return wording[0].upper() + wording[1:] if match[0][0].isupper() else wording

    return _INFORMAL.sub(plainer, text)
