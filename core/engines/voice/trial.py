"""A voice's trial, on words in its language's letters and on the digits."""

import numpy as np
from babel import Locale, localedata

from core.engines.models.catalog import ModelInfo
from core.engines.models.folder import ModelFolder
from core.engines.models.packages import catalog_data
from core.engines.voice.device import loaded_voice
from core.engines.voice.normalisation import normalise
from core.engines.voice.readers import Reader
from core.languages import base_language
from core.model.speech import Utterance

_DIGITS = list("1234567890")
_MOST_WORDS = 6
_QUIETEST_PEAK = 1e-3
# No voice says a word or a digit in less time than this, or takes longer.
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.05, 5.0


def speaks(model: ModelInfo, models: ModelFolder) -> bool:
    """It must read most of the words and most of the digits, and make a sound of a likely length for them."""
    if model.id.split(":")[1] in catalog_data("voices")["extras"]:
        return True  # Its front end is an optional part, which may be added later and then fetches its own data.
    voice, language = loaded_voice(model.id, models), model.languages[0]
    for words in filter(None, (trial_words(language), _DIGITS)):
        if not reads_most(voice.reader, words):
            return False
        text = normalise(", ".join(words), voice.reader).text
        sound = np.concatenate([np.zeros(1), *voice.sentences(Utterance("", text, language, model.id), text)])
        seconds_each = len(sound) / voice.rate / len(words)
        if not (_SHORTEST_SECONDS < seconds_each < _LONGEST_SECONDS and _QUIETEST_PEAK < np.abs(sound).max() < np.inf):
            return False
    return True


def reads_most(reader: Reader, words: list[str]) -> bool:
    return 2 * sum(_reads(reader, word) for word in words) > len(words)


def trial_words(language: str) -> list[str]:
    """Some of CLDR's names of days and months, chosen to hold as many different letters as they can."""
    if not localedata.exists(base := base_language(language)):
        return []
    locale = Locale(base)
    names = [*locale.days["stand-alone"]["wide"].values(), *locale.months["stand-alone"]["wide"].values()]
    names = [name for name in names if not any(map(str.isdigit, name))]
    words: list[str] = []
    while names and len(words) < _MOST_WORDS:
        words.append(max(names, key=lambda name: len(set(name).difference(*words))))
        names.remove(words[-1])
    return words


def _reads(reader: Reader, word: str) -> bool:
    """A word counts unless half of its letters are unknown, since a good voice may lack a rare sound."""
    said = normalise(word, reader)
    is_lost = bool(said.doubtful) if word.isdigit() else 2 * len(reader.unread(word)) >= len(set(word))
    return bool(said.text) and not is_lost
