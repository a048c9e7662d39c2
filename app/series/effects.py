"""Shows which lines of which episodes a change to a series affects, before it is applied."""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from app.dialogs.base import FittedDialog
from app.formatting import length_text, one_line
from app.widgets import Label, button, plain_tip, table
from core.commands.episodes import EpisodeEffect, Reason
from core.languages import language_name
from core.messages import mark, tr

_REASONS: dict[Reason, tuple[str, str]] = {
    "translation": (mark("To translate again"), mark("Lines to translate again: {count}.")),
    "wording": (mark("Kept, for you to check"), mark("Your own translations, kept for you to check: {count}.")),
    "voice": (mark("To voice again"), mark("Lines to voice again: {count}.")),
    "speaker": (mark("Speaker renamed"), mark("Lines whose speaker is renamed: {count}.")),
    "approval": (mark("To approve again"), mark("Lines that lose their approval: {count}.")),
}
_UNFOLDED_LINES = 200
"""Episodes start unfolded until they hold this many lines. The others are listed when they are opened."""


class EffectsDialog(FittedDialog):
    def __init__(self, parent: QWidget, episodes: Sequence[EpisodeEffect], apply: Callable[[bool], object]) -> None:
        """`apply` is told whether to dub the episodes afterwards."""
        super().__init__(parent, tr("Apply the change to the episodes?"))
        self._episodes, self._dubs = episodes, False
        counts = Counter(line.reason for episode in episodes for line in episode.lines)
        totals = [tr(total, count=counts[reason]) for reason, (_, total) in _REASONS.items() if counts[reason]]
        summary = " ".join((tr("Episodes that change: {count}.", count=len(episodes)), *totals))
        self.lines = table(tr("Affected lines"), tr("Time"), tr("Language"), tr("Speaker"), tr("Line"), tr("Effect"))
        self.lines.setRootIsDecorated(True)
        self.lines.setFixedHeight(330 if counts else 180)
        header = self.lines.header()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        header.setSectionResizeMode(3, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(0, 105)
        header.resizeSection(4, 185)
        self.lines.itemExpanded.connect(self._fill)
        listed = 0
        for episode in episodes:
            listed += len(episode.lines)
            self._add(episode).setExpanded(listed <= _UNFOLDED_LINES)
        note = tr("Nothing is translated or voiced until you dub. Undo in an episode takes the change back there.")
        agree = button(tr("Apply"), self.accept, "primary")
        has_work = (
            counts["translation"] or counts["voice"] or counts["approval"] or any(map(_added_languages, episodes))
        )
        second = button(tr("Apply and dub"), self._accept_and_dub) if has_work else None
        parts = Label(summary, wrap=True), self.lines, Label(note, "muted", wrap=True)
        self.lay_out(*parts, primary=agree, second=second, dismiss=tr("Back"), width=900)
        self.accepted.connect(lambda: apply(self._dubs))
        agree.setFocus()

    def _accept_and_dub(self) -> None:
        self._dubs = True
        self.accept()

    def _add(self, episode: EpisodeEffect) -> QTreeWidgetItem:
        facts = [tr("Lines: {count}", count=len(episode.lines)) if episode.lines else ""]
        if added := _added_languages(episode):
            facts.append(tr("Gains {languages}", languages=", ".join(map(language_name, added))))
        words = " · ".join(filter(None, facts)) or tr("No line is affected")
        item = QTreeWidgetItem(self.lines, [f"{one_line(episode.name)} · {words}"])
        item.setFirstColumnSpanned(True)
        font = item.font(0)
        font.setWeight(font.Weight.DemiBold)
        item.setFont(0, font)
        if episode.lines:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return item

    def _fill(self, item: QTreeWidgetItem) -> None:
        if item.childCount():
            return
        rows = []
        for line in self._episodes[self.lines.indexOfTopLevelItem(item)].lines:
            text = one_line((line.language and line.target_text) or line.source_text)
            cells = length_text(line.start_ms), language_name(line.language), line.speaker, text
            rows.append(QTreeWidgetItem([*cells, tr(_REASONS[line.reason][0])]))
            rows[-1].setToolTip(3, plain_tip(f"{line.source_text}\n{line.target_text}".strip()))
        item.addChildren(rows)


def _added_languages(episode: EpisodeEffect) -> list[str]:
    return [change.removeprefix("language:") for change in episode.changes if change.startswith("language:")]
