"""The picture, with the captions that an export would burn into it."""

from typing import Literal

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.caption_painting import paint_caption
from app.crop_frame import CropFrame
from app.icons import icon
from app.text_direction import text_option
from app.theme import theme
from app.workspace.badges import Badge, draw_pill, pill_around
from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.dubbing.captions import aspect_of
from core.events import JobChanged
from core.messages import mark, tr
from core.model.captions.layout import Layout
from core.model.captions.track import Caption
from core.model.job import SubtitleText

Subtitles = SubtitleText | Literal["none"]
SUBTITLES: dict[Subtitles, str] = {
    "translated": mark("Translated subtitles"),
    "source": mark("Source subtitles"),
    "bilingual": mark("Subtitles in both languages"),
    "none": mark("No subtitles"),
}
_NO_PICTURE = (1920, 1080)


class Screen(QWidget):
    captions_changed = Signal()
    """Emitted when `captions` has been replaced by a new layout."""

    def __init__(self, document: Document, player: Player) -> None:
        super().__init__(accessibleName=tr("Preview"))
        self.subtitles: Subtitles = "translated"
        self.caption: Caption | None = None
        """The caption that is on screen."""
        self.note = ""
        """The notice over the picture while the playhead is in a part that has no lines yet."""
        self.crop_frame = CropFrame(self)
        self._document, self._player = document, player
        self._listening = player.listening
        self.captions = self._laid_out()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 90)
        player.frame_changed.connect(self.update)
        player.moved.connect(self._follow)
        player.source_opened.connect(self._place_picture)
        player.state_changed.connect(lambda: self._follow() if self._listening == player.listening else self._lay_out())
        for signal in (document.changed, document.lines_restyled, player.source_opened, self.crop_frame.moved):
            signal.connect(self._lay_out)
        document.session.event_received.connect(self._follow_jobs)
        self._follow()

    @property
    def subtitle(self) -> str:
        return self.caption.text if self.caption else ""

    def show_subtitles(self, subtitles: Subtitles) -> None:
        self.subtitles = subtitles
        self._lay_out()

    def sizeHint(self) -> QSize:
        return QSize(432, 243)

    def resizeEvent(self, event: QResizeEvent) -> None:
        size = self.size() * self.devicePixelRatioF()
        self._player.fit_picture(size.width(), size.height())
        self._place_picture()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._player.toggle()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("screen"))
            if frame := self._player.frame:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.crop_frame.geometry(), frame.image)
            elif problem := self._player.problem.message if self._player.problem else self._player.picture_problem:
                painter.setPen(Qt.GlobalColor.lightGray)
                area = self.rect().adjusted(24, 0, -24, 0).toRectF()
                painter.drawText(area, problem, text_option(problem, centred=True))
            elif self._player.source and not self._player.source.info.picture:
                side = min(72, self.height() // 3)
                icon("sound", "disabled").paint(painter, (self.width() - side) // 2, self.height() // 4, side, side)
            if self.caption:
                paint_caption(
                    painter, self.crop_frame.kept(), self.caption, self.captions.style, self.captions.language
                )
            if self.note:
                pill = pill_around(self.fontMetrics(), self.note)
                pill.moveTo((self.width() - pill.width()) / 2, 10)
                painter.setFont(self.font())
                draw_pill(painter, pill, Badge(self.note, "warning"))

    def _place_picture(self) -> None:
        picture = self._player.source.info.picture if self._player.source else None
        size = (picture.width, picture.height) if picture else _NO_PICTURE
        place = QRect(QPoint(), QSize(*size).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        self.crop_frame.set_picture(place, size)

    def _laid_out(self) -> Layout:
        """The captions follow the voice that is being listened to. A layout is cheap, as it works on demand."""
        text: SubtitleText = "translated" if self.subtitles == "none" else self.subtitles
        follows_dub = text != "source" and self._listening != "original"
        aspect = aspect_of(self._player.source.info.picture if self._player.source else None, self.crop_frame.crop)
        return Layout(self._document.shown, text, self._document.delivery if follows_dub else None, aspect)

    def _lay_out(self) -> None:
        self._listening = self._player.listening
        before, self.captions = self.captions, self._laid_out()
        self._follow()
        if self.crop_frame.crop or (before.style, before.aspect) != (self.captions.style, self.captions.aspect):
            self.update()
        self.captions_changed.emit()

    def _follow(self) -> None:
        caption = None if self.subtitles == "none" else self.captions.at(self._player.position_ms)
        if (caption, note := self._note_at_playhead()) != (self.caption, self.note):
            self.caption, self.note = caption, note
            self.setAccessibleDescription(note or self.subtitle)
            self.update()

    def _follow_jobs(self, event: object) -> None:
        if isinstance(event, JobChanged) and not self._document.project.transcript:
            self._follow()

    def _note_at_playhead(self) -> str:
        document = self._document
        if self._player.is_waiting:
            return tr("Waiting for the dub…")
        is_all_to_come = not document.project.transcript and document.is_being_transcribed
        return (
            document.unfinished_title if is_all_to_come or document.is_unfinished_at(self._player.position_ms) else ""
        )
