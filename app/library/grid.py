"""The grid of project cards under their headings, and what the mouse and the keyboard do in it."""

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QListView

from app.library.cards import CardModel, Row
from app.library.groups import Group
from app.library.painting import CardDelegate
from core.messages import tr
from core.store.projects import ProjectCard

_Cursor = QListView.CursorAction
_Modifier = Qt.KeyboardModifier


class CardGrid(QListView):
    """A plain click opens a card, so the selection is the model's own, by id, and outlasts any change to the list."""

    opened = Signal(str)
    series_opened = Signal(str)
    menu_wanted = Signal(QPoint)

    def __init__(self, cards: CardModel) -> None:
        super().__init__()
        self.setAccessibleName(tr("Projects"))
        self.setMouseTracking(True)
        self.cards = cards
        self.setProperty("kind", "cards")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setSelectionRectVisible(False)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(32)
        self.setModel(cards)
        self.delegate = CardDelegate(self, cards)
        self.setItemDelegate(self.delegate)
        self._kept_id = self._anchor_id = ""
        self._before_range: set[str] = set()
        """What was selected when the anchor was set. Shift adds the cards from the anchor to the current one."""
        cards.modelAboutToBeReset.connect(self._keep_place)
        cards.modelReset.connect(self._return_to_place)
        cards.selection_changed.connect(self._drop_anchor)
        cards.repaint_wanted.connect(self.viewport().update)

    @property
    def current_row(self) -> Row | None:
        return self.cards.rows[self.currentIndex().row()] if self.currentIndex().isValid() else None

    @property
    def current(self) -> ProjectCard | None:
        return row if isinstance(row := self.current_row, ProjectCard) else None

    @property
    def targets(self) -> list[ProjectCard]:
        """What an action applies to: the selection, or else the current card."""
        return self.cards.selected or ([self.current] if self.current else [])

    def show_row(self, row_id: str) -> bool:
        """Returns whether the row is listed."""
        if (index := self._index_of(row_id)).isValid():
            self.setCurrentIndex(index)
            self.scrollTo(index, QListView.ScrollHint.PositionAtTop)
        return index.isValid()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Room is always left for the scroll bar: if showing it resized the cards, it could flicker on and off.
        self.delegate.fit(self.width() - self.verticalScrollBar().sizeHint().width() - 4)
        self.scheduleDelayedItemsLayout()
        super().resizeEvent(event)

    def moveCursor(self, action: QListView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Qt goes by distance, which leads from a heading to the middle of a row, and past a heading altogether."""
        at, rows = self.currentIndex().row(), self.cards.rows
        step = -1 if action in (_Cursor.MoveLeft, _Cursor.MoveUp) else 1
        if at < 0 or action not in (_Cursor.MoveLeft, _Cursor.MoveRight, _Cursor.MoveUp, _Cursor.MoveDown):
            return super().moveCursor(action, modifiers)
        ahead = (self.cards.index(number) for number in range(at + step, len(rows) if step > 0 else -1, step))
        if action in (_Cursor.MoveLeft, _Cursor.MoveRight):
            return next(ahead, self.currentIndex())
        here = self.visualRect(self.currentIndex())
        others = [(place, index) for index in ahead if (place := self.visualRect(index)).top() != here.top()]
        nearest = min(
            others, key=lambda one: (abs(one[0].top() - here.top()), abs(one[0].left() - here.left())), default=None
        )
        return nearest[1] if nearest else self.currentIndex()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point, row = event.position().toPoint(), self.current_row
        if event.button() != Qt.MouseButton.LeftButton or not row or self.indexAt(point) != self.currentIndex():
            return
        controls = self.delegate.controls(row, self.visualRect(self.currentIndex()))
        control = next((name for name, place in controls.items() if place.contains(point)), None)
        if control == "more":
            self._ask_for_menu(controls["more"].bottomLeft())
        elif control == "edit":
            self.series_opened.emit(row.id)
        elif event.modifiers() & _Modifier.ShiftModifier:
            self._extend()
        elif control == "tick" or event.modifiers() & _Modifier.ControlModifier:
            self._toggle(row)
        elif isinstance(row, Group):
            self.cards.fold(row)
        elif self.cards.selected_ids:
            self._toggle(row)
        else:
            self.opened.emit(row.id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.current_row
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row:
            if not isinstance(row, Group):
                self.opened.emit(row.id)
            elif row.series:
                self.series_opened.emit(row.id)
        elif event.key() == Qt.Key.Key_Space and row:
            self._toggle(row)
        elif event.matches(QKeySequence.StandardKey.Cancel):
            self.cards.select(())
        else:
            extends = bool(event.modifiers() & _Modifier.ShiftModifier) and not event.text()
            if extends and row and not self.cards.selected_ids:
                self._set_anchor(row)
            super().keyPressEvent(event)
            if extends and self.current_row is not row:
                self._extend()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if (index := self.indexAt(event.pos()) if by_mouse else self.currentIndex()).isValid():
            self.setCurrentIndex(index)
            self._ask_for_menu(event.pos() if by_mouse else self.visualRect(index).center())

    def _ask_for_menu(self, point: QPoint) -> None:
        if self.current and self.current.id not in self.cards.selected_ids:
            self.cards.select(())  # A card's own menu must not act on other cards.
        self.menu_wanted.emit(self.viewport().mapToGlobal(point))

    def _toggle(self, row: Row) -> None:
        self.cards.toggle(row)
        self._set_anchor(row)

    def _set_anchor(self, row: Row) -> None:
        self._anchor_id, self._before_range = row.id, set(self.cards.selected_ids)

    def _extend(self) -> None:
        if self.current_row and not self._index_of(self._anchor_id).isValid():
            self._set_anchor(self.current_row)
        first, last = sorted((self._index_of(self._anchor_id).row(), self.currentIndex().row()))
        ids = self._before_range | {row.id for row in self.cards.rows[first : last + 1]}
        self.cards.select(card for card in self.cards.cards if card.id in ids)

    def _drop_anchor(self) -> None:
        if not self.cards.selected_ids:
            self._anchor_id = ""

    def _index_of(self, row_id: str) -> QModelIndex:
        return next((self.cards.index(at) for at, row in enumerate(self.cards.rows) if row.id == row_id), QModelIndex())

    def _keep_place(self) -> None:
        self._kept_id = self.current_row.id if self.current_row else ""

    def _return_to_place(self) -> None:
        if (index := self._index_of(self._kept_id)).isValid():
            self.setAutoScroll(False)  # The person may have scrolled away from it.
            self.setCurrentIndex(index)
            self.setAutoScroll(True)
