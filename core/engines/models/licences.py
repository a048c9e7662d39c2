"""What a voice's publisher says about using it. Nothing is cleared unless a source that was read says so.

A Piper voice is judged by the rule of its publisher's list for commercial use: the recordings that it learnt from, and
those of each voice that it was fine-tuned from, must all allow it. For each voice, `licences.json` holds the `licence`
and the `source` of its own recordings ("" if unknown), its `base` voice ("" if it was trained from scratch, null if
unknown), and the checksum of the `weights` that all this is true of, since voices are retrained under the same name.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from core.engines.models.packages import catalog_data
from core.messages import tr

Commercial = Literal["cleared", "restricted", "unknown"]
"""Whether a voice may be used commercially: yes, not without permission, or nobody has said."""

_FREE = re.compile("CC0|Public domain|Unlicense")
_WITH_CREDIT = re.compile(r"CC BY(-SA)?( .*)?|Apache-2\.0|MIT|Jenny \(Dioco\) licence")
_NON_COMMERCIAL = re.compile("CC BY-NC.*|Non-commercial|Blizzard 2013 research licence")
_CREATIVE_COMMONS = re.compile(r"CC (BY\S*) (\d\.\d)(?: (\w+))?")


@dataclass(frozen=True, slots=True)
class LicenceTerms:
    licence: str
    commercial: Commercial = "unknown"
    credit: str = ""
    """The recordings to credit beside a dub, one on each line. Empty if no licence is known to ask for it."""


def piper_terms(key: str, weights: str = "") -> LicenceTerms:
    """The terms of the voice's weights with this checksum, or else those of the catalog's weights."""
    chain = _chain(key, weights or catalog_data("piper")[key][1])
    licences = [card["licence"] for card in chain]
    credited = (card for card in chain if card["licence"] and not _FREE.fullmatch(card["licence"]))
    credit = "\n".join(dict.fromkeys(map(_credit, credited)))
    own = licences[0] if chain and licences[0] else tr("Not known")
    if any(map(_NON_COMMERCIAL.fullmatch, licences)):
        if not _NON_COMMERCIAL.fullmatch(own):
            own = tr("{licence}, but trained from a non-commercial voice", licence=own)
        return LicenceTerms(own, "restricted", credit)
    is_traced = bool(chain) and chain[-1]["base"] == ""
    if is_traced and all(_FREE.fullmatch(one) or _WITH_CREDIT.fullmatch(one) for one in licences):
        return LicenceTerms(own, "cleared", credit)
    if chain and licences[0] and not is_traced:
        own = tr("{licence}, but its base voice is not known", licence=own)
    return LicenceTerms(own, "unknown", credit)


def provider_terms() -> LicenceTerms:
    """A provider's terms are unknown: they depend on the person's account, or on the model that their server runs."""
    return LicenceTerms(tr("The provider's terms"))


@cache
def _chain(key: str, weights: str) -> tuple[dict[str, Any], ...]:
    """The voice's entry, then its base's, as far back as is known. Other weights share only the voice's recordings."""
    cards = catalog_data("licences")
    if key not in cards:
        return ()
    if cards[key]["weights"] != weights:
        return (cards[key] | {"base": None},)
    chain = [cards[key]]
    while (base := cards.get(chain[-1]["base"])) and base not in chain:
        chain.append(base)
    return tuple(chain)


def _credit(card: dict[str, Any]) -> str:
    """A Creative Commons licence asks for a link to itself."""
    licence = card["licence"]
    if match := _CREATIVE_COMMONS.fullmatch(licence):
        licence += f", https://creativecommons.org/licenses/{'/'.join(filter(None, match.groups())).lower()}/"
    return f"{card['source']} ({licence})" if card["source"] else licence
