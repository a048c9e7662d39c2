"""Which words Whisper may have misheard.

A token's own probability says little, because Whisper hesitates most over commas and capitals, which change no word.
"""

import math
from collections.abc import Mapping, Sequence

from core.engines.transcribe.vocabulary import Vocabulary

_SURE = 0.5


def is_doubtful(tokens: Sequence[int], alternatives: Sequence[Mapping[int, float]], vocabulary: Vocabulary) -> bool:
    """Whether other words were together likelier than the one that these tokens spell."""
    places = zip(tokens, alternatives, strict=True)
    return math.prod(_certainty(token, likely, vocabulary) for token, likely in places) < _SURE


def _certainty(token: int, likely: Mapping[int, float], vocabulary: Vocabulary) -> float:
    """The probability of the token's letters in any case, given that letters come next and not punctuation."""
    if not (letters := vocabulary.spelling(token)):
        return 1
    same = sum(chance for other, chance in likely.items() if vocabulary.spelling(other) == letters)
    marks = sum(chance for other, chance in likely.items() if not vocabulary.spelling(other))
    return same / max(1 - marks, same, 1e-9)
