"""The library's order: each series under its heading, and the projects that are in none."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from core.languages import language_name
from core.media.folders import natural_order
from core.messages import tr
from core.model.series import Series
from core.store.projects import ProjectCard


@dataclass(frozen=True, slots=True)
class Group:
    series: Series | None
    cards: list[ProjectCard]

    @property
    def id(self) -> str:
        return self.series.id if self.series else "no series"

    @property
    def title(self) -> str:
        return self.series.name if self.series else tr("Not in a series")

    @property
    def facts(self) -> str:
        if not self.series:
            return tr("Projects: {count}", count=len(self.cards))
        count = tr("Episodes: {count}", count=len(self.cards)) if self.cards else tr("No episodes yet")
        return " · ".join(filter(None, (count, ", ".join(map(language_name, self.series.languages)))))


def groups_of(cards: Sequence[ProjectCard], every_series: Sequence[Series], query: str, archived: bool) -> list[Group]:
    """The group with the newest project comes first. `query` is case-folded, and finds a series by its name too."""
    groups = {one.id if one else None: Group(one, []) for one in (*every_series, None)}
    for card in cards:
        groups.get(card.series_id, groups[None]).cards.append(card)
    shown = []
    for group in groups.values():
        is_found = bool(group.series and query in group.series.name.casefold())
        own = [card for card in group.cards if card.archived == archived]
        own = own if is_found else [card for card in own if query in card.settings.name.casefold()]
        if group.series:
            own.sort(key=lambda card: natural_order(Path(f"{card.settings.name}.video")))
        if own or (is_found and not group.cards and not archived):
            shown.append(Group(group.series, own))
    return sorted(shown, key=lambda group: -max((card.created_at for card in group.cards), default=inf))
