"""How a stage is declared.

A stage is a dataclass. Its fields are the parts of the library that it needs, which it is handed by name. Its `plan`
is pure, and says what it would do with which engines. Its `run` does exactly that, once the engines are installed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from core.dubbing.inventory import Inventory
from core.engines.engine import Engine
from core.errors import DubroomError, Notice, invalid
from core.jobs.run import Run
from core.messages import tr
from core.model.change import Change
from core.model.job import Order, Selection, StageName
from core.model.project import Project
from core.model.segment import DubRow, Segment


@dataclass(frozen=True, slots=True)
class Use:
    """An engine, and how much it will be given. An amount of None is not known yet."""

    engine: Engine[Any, Any]
    characters: int | None = None
    duration_ms: int | None = None


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    size_bytes: int
    is_certain: bool = True
    """This is False while the model depends on what recognition will find. The size is then an estimate."""


@dataclass(frozen=True, slots=True)
class Step:
    """What one stage will do in one language."""

    project: Project
    """The state that the step was planned from, seen in the step's language."""
    segments: tuple[Segment, ...] = ()
    uses: Mapping[str, Use] = field(default_factory=dict)
    """The engines, each under a key of the stage's choosing."""
    warnings: tuple[Notice, ...] = ()
    resources: tuple[str, ...] = ()
    """What it occupies apart from its engines' own resources."""
    possible_downloads: tuple[Download, ...] = ()
    change: Change = field(default_factory=Change)
    """What it will change that can be foreseen. Later steps are planned as if that had happened."""


@dataclass(slots=True)
class Handover:
    """What one job's stages tell each other."""

    language_heard: Callable[[str], object]
    """Recognition calls this as soon as it knows the language, which settles later steps."""
    cast: Callable[[Project], object]
    """Casts the speakers of a draft, and saves their voices in its project. See `core/dubbing/stages/portions.py`."""
    dub: Callable[[Project, tuple[int, ...], tuple[float, float]], tuple[Project, list[Notice]]]
    """Dubs these lines of a draft, given how many portions as long as theirs are done, and how many there are."""
    resume_hearing: Callable[[Project], object]
    """Unloads the models that the drafts needed, before more of the project is recognised."""
    fitted: dict[str, dict[int, DubRow]] = field(default_factory=dict)
    """By language, the rows that were fitted in a portion, and so without regard to the lines beyond it."""
    voiced: dict[str, set[int]] = field(default_factory=dict)
    """The lines that this job has made recordings for, by language."""
    failures: dict[str, DubroomError] = field(default_factory=dict)
    """Why a language has failed. Later stages leave it out, and the job fails once the others are finished."""


class Stage:
    reported_as: ClassVar[StageName | None] = None
    """What the job says that it is doing. A stage that takes only a moment has no name."""
    share: ClassVar[float] = 0
    """Its share of the progress, for each language that it runs in."""
    per_language: ClassVar[bool] = True
    fulfils: ClassVar[tuple[str, ...]] = ()
    """The fields that are struck from the order once the stage is done in every language."""

    @staticmethod
    def plan(project: Project, order: Order, inventory: Inventory) -> Step | None:
        """None if there is nothing to do. It raises whatever is certain to fail."""
        raise NotImplementedError

    def check(self, step: Step, order: Order) -> None:
        """Refuse what planning can't see because it reads no file."""

    def run(self, run: Run, step: Step, handover: Handover) -> None:
        raise NotImplementedError

    def in_draft(self, run: Run, step: Step) -> tuple[Change, tuple[Notice, ...]]:
        """Do the step for a project that is not stored, and give its change and warnings. Only some stages can."""
        raise NotImplementedError


def selected(project: Project, selection: Selection) -> Iterable[Segment]:
    """Every line for "missing", and otherwise those of the ids that still exist."""
    return project.segments if selection == "missing" else filter(None, map(project.segments.get, selection))


def require_language(language: str, field_name: str) -> None:
    if not language:
        if field_name == "targetLanguage":
            message = tr("The project has no target language. Choose one first.")
        else:
            message = tr("The project has no source language. Choose one first.")
        raise invalid(field_name, message, next=tr("Set it in edit_project's settings, then try again."))


def stale_notice(segment_ids: Iterable[int]) -> tuple[Notice, ...]:
    message = tr("Some lines were edited while the job ran. The edits were kept, and its results for them discarded.")
    return (Notice("staleResultsDiscarded", message, ids),) if (ids := tuple(sorted(segment_ids))) else ()
