"""The captions' style, the frame of a clip, and the breaks in the current line's captions."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from app.dialogs.caption_style import CaptionStyleDialog, style_picker
from app.widgets import Label, column, plain_tip, row
from app.workspace.document import Document
from app.workspace.panels.caption_breaks import BreaksField
from app.workspace.panels.tabs import MARGINS
from app.workspace.preview.player import Player
from app.workspace.preview.screen import Screen
from app.workspace.toolbar import passive_button
from core.commands.base import Reply
from core.commands.caption_styles import CaptionStyleChoice
from core.commands.defaults import DefaultsChoice
from core.commands.segments.operations import SetCaptionBreaks
from core.commands.series.editing import ChangeSeries
from core.commands.series.reading import SeriesOfProject
from core.media.burning.fonts import font_problem
from core.messages import mark, tr
from core.model.caption_style import PRESETS, CaptionStyle, StyleName
from core.model.captions.break_edits import BreakEdit, edited_breaks
from core.model.captions.layout import Layout
from core.model.captions.moved_breaks import as_breaks
from core.model.captions.readability import FAULT_TITLES, faults
from core.model.captions.track import Caption, CaptionTrack
from core.model.series import Series

_EDITS: dict[BreakEdit, tuple[str, str]] = {
    "move": (mark("Move here"), mark("Move the nearest break to the cursor (Enter)")),
    "split": (mark("Divide"), mark("Start a new caption at the cursor (Shift+Enter)")),
    "join": (mark("Join"), mark("Remove the nearest break (Delete)")),
}


class CaptionsPanel(QWidget):
    def __init__(self, document: Document, player: Player, screen: Screen) -> None:
        super().__init__()
        self._document, self._player, self._screen = document, player, screen
        self.preset = style_picker()
        self.preset.setMinimumContentsLength(6)
        self.preset.chosen.connect(self._choose_preset)
        self.adjust = passive_button(tr("Adjust…"), self._adjust)
        self.frame = passive_button(tr("Frame"), lambda: None)
        self.frame.setToolTip(plain_tip(tr("Show what a vertical or square clip keeps of the picture")))
        self.frame.setMenu(shapes := QMenu(self))
        screen.crop_frame.add_choices(shapes)
        self.breaks = BreaksField()
        self.breaks.edit_requested.connect(self._edit)
        self.buttons = {
            edit: passive_button(tr(title), partial(self._edit, edit)) for edit, (title, _) in _EDITS.items()
        }
        for edit, made in self.buttons.items():
            made.setToolTip(plain_tip(tr(_EDITS[edit][1])))
        self.reset = passive_button(tr("Reset"), partial(self._save_breaks, ""), "quiet")
        self.reset.setToolTip(plain_tip(tr("Break this line's captions automatically again")))
        self.verdict = Label(wrap=True)
        self.font_problem = Label(kind="danger", wrap=True)
        style = row(Label(tr("Style")), self.preset, self.adjust, self.frame)
        style.setStretch(1, 1)
        tools = row(*self.buttons.values(), None, self.reset, spacing=6)
        layout = column(style, self.font_problem, self.breaks, self.verdict, tools, margins=MARGINS)
        layout.setStretchFactor(self.breaks, 1)
        self.setLayout(layout)
        for signal in (screen.captions_changed, document.selection_changed):
            signal.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        layout, source = self._screen.captions, self._player.source
        line = self._document.shown.segments.get(self._document.current_id)
        captions = layout.of(line) if line else []
        self.preset.set_value(layout.style.preset)
        self.frame.setVisible(bool(source and source.info.picture))
        self.font_problem.say(font_problem(CaptionTrack(layout.language, tuple(captions), layout.style)))
        self.breaks.show_breaks(as_breaks(caption.lines for caption in captions))
        for control in (self.breaks, *self.buttons.values()):
            control.setEnabled(bool(captions))
        wording = layout.wording(line) if line and captions else None
        self.reset.setEnabled(bool(wording and wording.breaks))
        if not wording:
            self.verdict.say(tr("Select a line with text to see its captions."), "muted")
            return
        flaws = [
            tr("Caption {number}: {fault}.", number=number, fault=tr(FAULT_TITLES[fault]))
            for number, caption in enumerate(captions, 1)
            for fault in faults(caption, wording.limits)
        ]
        hint = tr("Double-click between two words to move the nearest break there.")
        self.verdict.say(" ".join(flaws[:3]) or hint, "warning" if flaws else "muted")

    def _edit(self, edit: BreakEdit) -> None:
        if (line := self._document.current) and self.breaks.shown:
            wording = self._screen.captions.wording(line)
            if (
                breaks := edited_breaks(wording, self.breaks.shown, self.breaks.before_cursor, edit)
            ) != self.breaks.shown:
                self._save_breaks(breaks)

    def _save_breaks(self, breaks: str) -> None:
        if line := self._document.current:
            source, target = (breaks, None) if self._screen.captions.wording(line).is_source else (None, breaks)
            self._document.edit([SetCaptionBreaks(id=line.id, source_breaks=source, target_breaks=target)])

    def _choose_preset(self, name: StyleName) -> None:
        if name == "bilingual":
            self._screen.show_subtitles("bilingual")  # Otherwise the choice would change nothing on the preview.
        self._save_style(PRESETS[name])

    def _save_style(self, style: CaptionStyle) -> None:
        edit = partial(self._document.settings_edit, caption_style=CaptionStyleChoice.of(style))
        self._document.save(edit, lambda _: self._show())

    def _adjust(self) -> None:
        still, crop = self._player.frame.image if self._player.frame else QImage(), self._screen.crop_frame.crop
        if crop and not still.isNull():
            still = still.copy(*crop.box(still.width(), still.height()))
        dialog = CaptionStyleDialog(self, self._document.settings.caption_style, self._sample, still)
        dialog.chosen.connect(self._save_style)
        dialog.open()

        def offer(reply: Reply[Series | None]) -> None:
            if series := reply.data:
                dialog.for_series.clicked.connect(lambda: self._save_for_series(series, dialog.caption_style))
                dialog.for_series.show()

        self._document.session.send(SeriesOfProject(project_id=self._document.project.id), offer, owner=dialog)

    def _save_for_series(self, series: Series, style: CaptionStyle) -> None:
        defaults = DefaultsChoice.of(replace(series.defaults, caption_style=style))
        self._document.send(ChangeSeries(series_id=series.id, defaults=defaults))

    def _sample(self, style: CaptionStyle) -> CaptionTrack:
        """The caption that is on screen, or else the current line's first, as it would be in this style."""
        project, shown = self._document.project, self._screen.captions
        layout = Layout(project, "bilingual" if style.preset == "bilingual" else shown.text, None, shown.aspect, style)
        lines = filter(None, (self._document.current, *project.segments.rows(0, 1)))
        of_lines = (caption for line in lines for caption in layout.of(line))
        caption = layout.at(self._player.position_ms) or next(
            of_lines, Caption(0, 1, (tr("Captions look like this."),))
        )
        return CaptionTrack(layout.language, (caption,), style, shown.aspect)
