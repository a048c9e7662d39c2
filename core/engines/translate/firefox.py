"""Firefox's translation models, which fxtranslate runs. It gives one translation of a sentence, and no score."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from fxtranslate import Translator

from core.engines.models.packages import FIREFOX_FILES
from core.engines.translate.informal import in_plainer_english
from core.engines.translate.networks import Candidate
from core.engines.translate.vocabulary import PieceVocabulary
from core.languages import base_language
from core.model.pace import spoken_ms
from core.scripts import uses_no_spaces

_LONGEST_PHRASE_MS = 1500
_MOST_GROWTH, _LEEWAY_MS = 2.0, 500
_STOPS, _DASHES = ".!?…。！？؟।۔", "-–— "
_QUOTES = '"“”„«» '
_Result = TypeVar("_Result")

# A Translator may be used and freed only by the thread that made it. So each network has a thread of its own, which
# holds the Translator here, and frees it by ending when the network is dropped.
_own = threading.local()


class Firefox:
    beam = widest_beam = 1

    def __init__(self, folder: Path) -> None:
        self._vocabulary = PieceVocabulary(folder / FIREFOX_FILES[1])
        self._thread = ThreadPoolExecutor(1, "firefox")
        self._call(lambda: _load(folder))

    def vocabulary(self, language: str) -> PieceVocabulary:
        return self._vocabulary

    def translate(self, sentences: Sequence[str], source: str, target: str, beam: int) -> list[list[Candidate]]:
        return [self._candidates(text, source, target) for text in sentences]

    def _candidates(self, text: str, source: str, target: str) -> list[Candidate]:
        readable = self._vocabulary.readable(text).strip()
        if not any(map(str.isalpha, readable)):
            return []
        try:
            translation = self._translation(readable, source, target)
            if base_language(source) == "en" and (plainer := in_plainer_english(readable, translation)) != readable:
                translation = self._translation(plainer, source, target)
        except ValueError:
            return []
        return [Candidate(self._vocabulary.restored(translation, text), 0.0)]

    def _translation(self, text: str, source: str, target: str) -> str:
        is_short = spoken_ms(text, source) <= _LONGEST_PHRASE_MS and text.rstrip(_STOPS)[-1].isalpha()
        return self._phrase(text, source, target) if is_short else self._sentence(text)

    def _phrase(self, text: str, source: str, target: str) -> str:
        """The network tends to carry on from a short phrase as a web page would: "Thanks" gives "Thanks for editing".

        So it is given as a subtitle, with a dash and a stop, and in other forms while the result is far too long.
        """
        words = text.rstrip(_STOPS)
        stop, exclamation = "。！" if uses_no_spaces(source) else ".!"
        trails_off = text.endswith(("..", "…"))  # The network would take these dots for a web page's "read more".
        stopped = words + stop if text == words or trails_off else text
        most_ms, results = _MOST_GROWTH * spoken_ms(words, source) + _LEEWAY_MS, []
        for variant in dict.fromkeys((f"- {stopped.lstrip(_DASHES)}", stopped, words + exclamation, words)):
            result = self._sentence(variant)
            if variant[0] in _DASHES and not result.startswith(tuple(_DASHES)):
                result = self._as_far_as_quoted(result, variant.lstrip(_DASHES))
            results.append(result if text[0] in _DASHES else result.lstrip(_DASHES))
            if results[-1] and spoken_ms(results[-1], target) <= most_ms and ("(" in text or "(" not in result):
                break
        else:
            results.append(results[0])
        first, best = results[0], results[-1].rstrip(_STOPS)
        written, given = text[len(words) :], first[len(first.rstrip(_STOPS)) :]
        ending = written if trails_off or not written else given or written
        return (best if "!" in ending else best.removeprefix("¡")) + ending

    def _as_far_as_quoted(self, result: str, phrase: str) -> str:
        """A result that lost its dash was not read as a subtitle, and may carry on. One in quotation marks stops."""
        quoted = self._sentence(f'"{phrase}"').strip(_QUOTES)
        return quoted if (words := quoted.rstrip(_STOPS)) and result.startswith(f"{words} ") else result

    def _sentence(self, text: str) -> str:
        return str(self._call(lambda: _own.translator.translate(text)))

    def _call(self, task: Callable[[], _Result]) -> _Result:
        future = self._thread.submit(task)
        # A panic in the engine is no `Exception`, so it would pass every handler and leave the job waiting.
        if (error := future.exception()) and not isinstance(error, Exception):
            raise ValueError(str(error))
        return future.result()


def _load(folder: Path) -> None:
    _own.translator = Translator(*((folder / name).read_bytes() for name in FIREFOX_FILES))
