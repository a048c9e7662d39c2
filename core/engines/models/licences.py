"""What a voice's publisher says about using it. Nothing is cleared unless a source that was read says so."""

from dataclasses import dataclass
from typing import Literal

from core.engines.models.packages import catalog_data
from core.messages import tr

Commercial = Literal["cleared", "restricted", "unknown"]
"""Whether a voice may be used commercially: yes, not without permission, or nobody has said."""


@dataclass(frozen=True, slots=True)
class Terms:
    licence: str
    commercial: Commercial = "unknown"
    credit: str = ""
    """What to publish with a dub, one line for each source. Empty if no licence is known to ask for any."""


def piper_terms(key: str) -> Terms:
    card = catalog_data("licences").get(key, {})
    return Terms(card.get("licence") or tr("Not known"), "cleared" if card.get("cleared") else "unknown")
