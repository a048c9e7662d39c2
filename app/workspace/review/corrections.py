"""Importing a corrected script or subtitle file. The person sees every difference before any is taken."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.dialogs.base import FittedDialog, MessageBox
from app.files import choose, is_usable
from app.formatting import warnings_text
from app.glossary.editor import sheet_patterns
from app.widgets import Banner, Label, button
from app.workspace.document import Document, address
from app.workspace.review.difference_table import DifferenceRow, DifferenceTable
from app.workspace.review.values import field_title, value_text
from core.commands.base import Reply
from core.commands.corrections import CompareCorrections, Comparison, TakeCorrections
from core.commands.receipts import Receipt
from core.media.folders import SUBTITLE_SUFFIXES
from core.messages import tr
from core.model.corrections import Correction, obstacle_text
from core.model.project import Project


def import_corrections(document: Document, parent: QWidget) -> None:
    def compare(path: str, project: Project) -> None:
        def show(reply: Reply[Comparison]) -> None:
            if reply.data.corrections:
                CorrectionsDialog(document, parent, project, Path(path).name, reply.data).open()
            else:
                same = tr("{name} has nothing that the project lacks.", name=Path(path).name)
                text = "\n\n".join(filter(None, (same, warnings_text(reply.data.warnings))))
                MessageBox(parent, tr("No differences"), text).open()

        document.send(CompareCorrections(**address(project), path=path), show)

    def picked(path: str) -> None:
        if is_usable(document.session, path):
            document.session.notify(tr("Comparing…"))
            document.when_saved(lambda project: compare(path, project))

    patterns = " ".join([sheet_patterns(), *(f"*{suffix}" for suffix in SUBTITLE_SUFFIXES)])
    choose(parent, tr("Import corrections"), "file", picked, only=f"{tr('Scripts and subtitles')} ({patterns})")


class CorrectionsDialog(FittedDialog):
    """Corrections that have an obstacle come first, unticked. A person may still tick them."""

    def __init__(self, document: Document, parent: QWidget, project: Project, name: str, found: Comparison) -> None:
        super().__init__(parent, tr("Import corrections"))
        self._document, self._project = document, project
        self._corrections = corrections = sorted(found.corrections, key=lambda one: not one.obstacle)
        number_of = project.segments.number
        rows = [row for index, one in enumerate(corrections) for row in _rows(index, number_of(one.id), one)]
        self.table = DifferenceTable(len(rows), rows.__getitem__, (tr("In the project"), tr("In the file")))
        aside, comments = sum(bool(one.obstacle) for one in corrections), sum(one.has_comments for one in corrections)
        sentences = (
            tr("Lines that differ in {name}: {count}.", name=name, count=len(corrections)),
            aside and tr("Set aside: {count}. Tick one to take it all the same.", count=aside),
            comments and tr("Comments are always taken."),
        )
        self.summary, self.warnings = Label(" ".join(map(str, filter(None, sentences))), wrap=True), Banner()
        self._clean = {number for number, one in enumerate(corrections) if one.can_be_taken and not one.obstacle}
        self._take, self._all = button(tr("Import"), self.accept, "primary"), button("", self._tick_all, "quiet")
        self.lay_out(self.summary, self.warnings, self.table, primary=self._take, extra=self._all, width=900)
        self.warnings.say(warnings_text(found.warnings))
        self._all.setVisible(len(self._clean) > 1)
        self.table.differences.ticked.connect(self._count)
        self.table.differences.choose(set(self._clean))
        self.accepted.connect(self._send)

    def _taken(self) -> list[Correction]:
        chosen = self.table.differences.chosen
        return [
            one if number in chosen else one.only_comments()
            for number, one in enumerate(self._corrections)
            if number in chosen or one.has_comments
        ]

    def _tick_all(self) -> None:
        self.table.differences.choose(set() if self.table.differences.chosen else set(self._clean))

    def _count(self) -> None:
        self._take.setEnabled(bool(self._taken()))
        self._all.setText(tr("Tick none") if self.table.differences.chosen else tr("Tick all"))

    def _send(self) -> None:
        document, command = self._document, TakeCorrections(**address(self._project), corrections=self._taken())

        def tell(reply: Reply[Receipt]) -> None:
            done = tr("The corrections are in. Undo takes all of them back.")
            document.session.notify(warnings_text(reply.warnings) or done)

        document.send(command, tell)


def _rows(index: int, number: int, correction: Correction) -> Iterator[DifferenceRow]:
    choice, note = index if correction.can_be_taken else None, obstacle_text(correction.obstacle)
    pairs = list(zip(("sourceText", "targetText", "speakerName"), correction.before, correction.after, strict=True))
    if correction.approval is not None:
        before, after = (value_text("approved", one) for one in (not correction.approval, correction.approval))
        pairs.append(("approved", before, after))
    for field, before, after in pairs:
        if before != after:
            yield DifferenceRow(number, field_title(field), before, after, note, choice)
            note = ""
    if correction.has_comments:
        yield DifferenceRow(
            number, tr("Comment"), correction.replaced_comment or "", "\n".join(correction.comments), note
        )
