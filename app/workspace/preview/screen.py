"""The picture, with the subtitles that an export would have."""

from dataclasses import replace
from typing import Literal

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.icons import icon
from app.text_direction import text_option
from app.theme import theme
from app.workspace.document import Document
from app.workspace.preview.player import Player
from core.dubbing.captions import subtitle_track
from core.media.plans import Cue
from core.media.subtitles import fit_cues
from core.messages import mark, tr
from core.model.job import SubtitleText
from core.model.project import Dub
from core.model.segment import DubRows

Subtitles = SubtitleText | Literal["none"]
SUBTITLES: dict[Subtitles, str] = {
    "translated": mark("Translated subtitles"),
    "source": mark("Source subtitles"),
    "bilingual": mark("Subtitles in both languages"),
    "none": mark("No subtitles"),
}
_STRAY_MS = 30_000
"""How far from its window a line's subtitle is looked for."""


class Screen(QWidget):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__(accessibleName=tr("Preview"))
        self.subtitles: Subtitles = "translated"
        self.subtitle = ""
        """The subtitle text that is on screen."""
        self._document, self._player = document, player
        self._cues: dict[Cue, list[Cue]] = {}
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 90)
        player.frame_changed.connect(self.update)
        document.language_changed.connect(self._forget_cues)
        for signal in (player.moved, document.changed, document.lines_restyled):
            signal.connect(self._follow)
        self._follow()

    def show_subtitles(self, subtitles: Subtitles) -> None:
        self.subtitles = subtitles
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(432, 243)

    def resizeEvent(self, event: QResizeEvent) -> None:
        size = self.size() * self.devicePixelRatioF()
        self._player.fit_picture(size.width(), size.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._player.toggle()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, theme.colour("screen"))
            if frame := self._player.frame:
                size = frame.image.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
                picture = QRectF(area.topLeft(), size)
                picture.moveCenter(area.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(picture.toRect(), frame.image)
                area.setTop(picture.top())
                area.setBottom(picture.bottom())
            elif problem := self._player.problem.message if self._player.problem else self._player.picture_problem:
                painter.setPen(Qt.GlobalColor.lightGray)
                painter.drawText(area.adjusted(24, 0, -24, 0), problem, text_option(problem, centred=True))
            elif self._player.source and not self._player.source.info.picture:
                side = min(72, self.height() // 3)
                icon("sound", "disabled").paint(painter, (self.width() - side) // 2, self.height() // 4, side, side)
            self._draw_subtitle(painter, area)

    def _draw_subtitle(self, painter: QPainter, area: QRectF) -> None:
        font = QFont(self.font())
        font.setPixelSize(max(11, round(min(area.height() / 16, area.width() / 28))))
        metrics = QFontMetricsF(font)
        painter.setFont(font)
        bottom = area.bottom() - area.height() * 0.05
        for line in reversed(self.subtitle.splitlines()):
            box = QRectF(0, bottom - metrics.height() - 2, metrics.horizontalAdvance(line) + 12, metrics.height() + 2)
            box.moveLeft(area.center().x() - box.width() / 2)
            painter.fillRect(box.toRect(), QColor(0, 0, 0, 175))
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(box, line, text_option(line, centred=True, wrap=False))
            bottom = box.toRect().top()

    def _forget_cues(self) -> None:
        self._cues = {}  # Where a subtitle's lines break depends on its language.

    def _follow(self) -> None:
        project, now_ms = self._document.shown, self._player.position_ms
        near = project.segments.between(now_ms - _STRAY_MS, now_ms + _STRAY_MS)
        rows = [one.row for one in near if one.spoken_start_ms <= now_ms < one.spoken_end_ms]
        pages: list[Cue] = []
        if rows and self.subtitles != "none":
            heard = replace(project, dubs={project.language: Dub(project.dub, DubRows(rows))})
            track = subtitle_track(heard, self.subtitles)
            self._cues = {cue: self._cues.get(cue) or list(fit_cues([cue], track.language)) for cue in track.cues}
            pages = [page for cue in self._cues.values() for page in cue if page.start_ms <= now_ms < page.end_ms]
        if (subtitle := "\n".join(page.text for page in pages)) != self.subtitle:
            self.subtitle = subtitle
            self.setAccessibleDescription(subtitle)
            self.update()
