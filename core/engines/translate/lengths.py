"""Chooses among a network's near-best candidates, so that a translation takes about as long as its line."""

import re

from core.engines.translate.networks import Candidate
from core.model.pace import spoken_chars

# How far below the best's mean log-probability a shorter candidate may lie.
_NEAR_BEST = 0.05
# Less than this share of a sentence isn't heard, and more is usually a part of its meaning.
_LEAST_SAVING, _MOST_SAVING = 0.03, 0.15
_NEAR_BEST_FULLER = 0.1
"""A longer candidate may lie further below the best, because networks err by leaving words out."""
_NUMBER = re.compile(r"\d+")


def length_of(chosen: list[Candidate], language: str) -> float:
    return sum(spoken_chars(one.text, language) for one in chosen) + len(chosen) - 1


def shortened(sentences: list[list[Candidate]], budget_chars: int | None, language: str) -> list[Candidate]:
    """The best wording, with near-best sentences swapped in, cheapest first, only until it fits the budget."""
    chosen = [found[0] for found in sentences]

    def length(candidate: Candidate) -> float:
        return spoken_chars(candidate.text, language)

    while budget_chars is not None and length_of(chosen, language) > budget_chars:
        swaps = [
            ((chosen[at].score - one.score) / saved, at, one)
            for at, found in enumerate(sentences)
            for one in found
            if _may_replace(one, found[0], language) and (saved := length(chosen[at]) - length(one)) > 0
        ]
        if not swaps:
            break
        _, at, one = min(swaps, key=lambda swap: swap[0])
        chosen[at] = one
    return chosen


def filled_out(sentences: list[list[Candidate]], least_chars: int, language: str) -> list[Candidate]:
    """The best wording, with fuller sentences swapped in, the likeliest first, only until it is long enough."""
    chosen = [found[0] for found in sentences]
    swaps = [(found[0].score - one.score, at, one) for at, found in enumerate(sentences) for one in found[1:]]
    for loss, at, one in sorted(swaps, key=lambda swap: swap[0]):
        if length_of(chosen, language) >= least_chars or loss > _NEAR_BEST_FULLER:
            break
        keeps_numbers = set(_NUMBER.findall(chosen[at].text)) <= set(_NUMBER.findall(one.text))
        if keeps_numbers and spoken_chars(one.text, language) > spoken_chars(chosen[at].text, language):
            chosen[at] = one
    return chosen


def _may_replace(candidate: Candidate, best: Candidate, language: str) -> bool:
    saving = 1 - spoken_chars(candidate.text, language) / max(spoken_chars(best.text, language), 1)
    same_numbers = sorted(_NUMBER.findall(candidate.text)) == sorted(_NUMBER.findall(best.text))
    return same_numbers and _LEAST_SAVING <= saving <= _MOST_SAVING and candidate.score >= best.score - _NEAR_BEST
