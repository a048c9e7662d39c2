"""How far one language of a project has come, as the library shows it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from core.model.project import Project
from core.model.review import Voicing, lack
from core.model.segment import Segment

StateName = Literal["untranslated", "translated", "dubbed", "outdated", "exported"]


@dataclass(frozen=True, slots=True)
class DubState:
    name: StateName
    lacking: int = 0
    """How many lines keep it in that state: those that are outdated, or lack a translation, or lack a voice."""


def dub_state(project: Project, voicing: Callable[[Segment], Voicing]) -> DubState:
    """The state of the language that the project is seen in. Whether it was exported is the store's to say."""
    lacks = Counter(lack(project, segment, voicing) for segment in project.segments)
    if outdated := lacks["outdated"]:
        return DubState("outdated", outdated)
    if (untranslated := lacks["untranslated"] + lacks["translationFailed"]) or not project.is_transcribed:
        return DubState("untranslated", untranslated)
    unvoiced = lacks["unvoiced"] + lacks["takeMissing"]
    return DubState("translated", unvoiced) if unvoiced else DubState("dubbed")
