"""The tabs. A panel is built when it is first shown, so that opening a project doesn't wait for any."""

from collections.abc import Callable, Mapping
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget, QWidget

from core.messages import mark, tr

PanelName = Literal["line", "captions", "speakers", "glossary", "settings", "history"]

MARGINS = (12, 10)
_TITLES: dict[PanelName, str] = {
    "line": mark("Line"),
    "captions": mark("Captions"),
    "speakers": mark("Speakers"),
    "glossary": mark("Wording"),
    "settings": mark("Project"),
    "history": mark("History"),
}


class Tabs(QTabWidget):
    def __init__(self, makers: Mapping[PanelName, Callable[[], QWidget]]) -> None:
        super().__init__()
        self.setAccessibleName(tr("Panels"))
        self.setMinimumWidth(360)
        self.setElideMode(Qt.TextElideMode.ElideRight)
        self.setUsesScrollButtons(False)
        self._makers = makers
        self._panels: dict[PanelName, QWidget] = {}
        self._areas = {name: QScrollArea(widgetResizable=True) for name in _TITLES}
        for name, area in self._areas.items():
            area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            area.setFrameShape(QFrame.Shape.NoFrame)
            area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.addTab(area, tr(_TITLES[name]))
        self.currentChanged.connect(lambda index: self.bring_up(list(_TITLES)[index]))
        self.bring_up("line")

    def bring_up(self, name: PanelName) -> QWidget:
        if name not in self._panels:
            self._panels[name] = self._makers[name]()
            self._areas[name].setWidget(self._panels[name])
        self.setCurrentWidget(self._areas[name])
        return self._panels[name]
