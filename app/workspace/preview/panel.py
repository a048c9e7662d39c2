"""The preview: the picture, over the buttons that play it."""

from PySide6.QtWidgets import QWidget

from app.icons import icon
from app.pickers import Picker
from app.timecode import format_time
from app.widgets import Label, column, row
from app.workspace.preview.player import Player
from app.workspace.preview.screen import Screen
from app.workspace.toolbar import ToolButtons, passive
from core.commands.preview import Listening
from core.messages import mark, tr

LISTENING: dict[Listening, str] = {"original": mark("Original"), "dub": mark("Dub alone"), "mix": mark("Final mix")}


class Preview(QWidget):
    def __init__(self, player: Player, screen: Screen, tools: ToolButtons) -> None:
        super().__init__()
        self._player = player
        self._play = tools.button("play")
        self._time = Label(kind="muted")
        self._time.setAccessibleName(tr("Position"))
        # The label has a fixed size, so that updating the time doesn't trigger a new layout.
        self._time.setFixedSize(self._time.fontMetrics().size(0, "0:00:00.00  -4× "))
        self.listening = Picker(tr("Listen to"), ((key, tr(name)) for key, name in LISTENING.items()))
        self.listening.setMinimumContentsLength(8)
        passive(self.listening)
        self.listening.chosen.connect(player.listen_to)
        before, after, line, loop = map(tools.button, ("frame_back", "frame_on", "play_line", "loop"))
        transport = row(before, self._play, after, line, loop, 6, self._time, None, self.listening, spacing=2)
        transport.setContentsMargins(6, 5, 8, 5)
        self.setLayout(column(screen, transport, spacing=0))
        player.moved.connect(self._show_time)
        player.state_changed.connect(self._show_state)
        self._show_state()

    def _show_time(self) -> None:
        rate = self._player.rate
        self._time.setText(format_time(self._player.position_ms, 2) + ("" if rate in (0, 1) else f"  {rate}×"))

    def _show_state(self) -> None:
        player = self._player
        self._play.setIcon(icon("pause" if player.rate else "play", "accent"))
        self.listening.set_value(player.listening)
        self._show_time()
