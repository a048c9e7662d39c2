"""Recording one line from the microphone, to its picture.

The microphone is open only while this dialog is. Nothing is played meanwhile, so no loudspeaker leaks into the take.
"""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from app.dialogs.base import FittedDialog
from app.pickers import Picker
from app.timecode import format_seconds
from app.widgets import Banner, Label, button, column, frame, named, row
from app.workspace.document import Document, address
from app.workspace.takes import microphone
from app.workspace.takes.capture import Capture, level_db
from app.workspace.takes.monitor import Monitor
from app.workspace.takes.prompter import Prompter
from core.commands.base import Reply
from core.commands.preview import OpenedSource
from core.commands.receipts import Receipt
from core.commands.segments.own_takes import RecordTake
from core.errors import DubroomError
from core.messages import mark, tr
from core.model.review import words_of
from core.model.segment import Segment

_TICK_MS = 20
_METER_WIDTH = 140
_METER_DB = 60
_METER_FALL_DB = 2
"""The level meter shows this many dB below full scale, and falls by this much at each tick."""
_DENIED = mark(
    "Dubroom is not allowed to use the microphone. Allow it in the system's settings, under Privacy & Security → "
    "Microphone, and try again."
)
_NO_MICROPHONE = mark("There is no microphone. Connect one and try again, or import a sound file instead.")
_UNUSABLE = mark(
    "The microphone can't be used. Check that it is connected, that no other program holds it, and that the system's "
    "privacy settings let Dubroom use it."
)


class Recorder(FittedDialog):
    def __init__(
        self,
        parent: QWidget,
        document: Document,
        line: Segment,
        source: OpenedSource | None,
        input_id: str,
        on_saved: Callable[[], object],
    ) -> None:
        """`input_id` is the microphone that was used last, or empty for the system's default."""
        super().__init__(parent, tr("Record line {number}", number=document.project.segments.number(line.id)))
        self.input_id = input_id
        self._document, self._line, self._on_saved = document, line, on_saved
        self._address = address(document.project)
        self._microphone: microphone.Microphone | None = None
        self._capture: Capture | None = None
        self._is_saving = self._is_shut = False
        self.monitor = Monitor(source)
        self.time = named(QProgressBar(maximum=line.available_ms, textVisible=False), tr("The line's time"))
        self.words = Prompter(words_of(line), line.source_text)
        self.status, self.problem = Label(kind="muted", wrap=True), Banner()
        self.inputs = Picker(tr("Microphone"))
        self.inputs.activated.connect(self._switch)
        self.level = named(QProgressBar(maximum=_METER_DB, textVisible=False), tr("Level"))
        self.level.setFixedWidth(_METER_WIDTH)
        self.record = button("", self._press, "primary", "microphone")
        devices = row(self.inputs, 6, Label(self.level.accessibleName(), "muted"), self.level)
        devices.setStretch(0, 1)
        self._devices = frame("", devices)
        picture = column(self.monitor, self.time, spacing=6)
        self.lay_out(picture, self.words, self.status, self.problem, self._devices, primary=self.record, width=520)
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        document.hold(self, [line.id])
        self._show()
        microphone.ask_permission(self, self._listen)

    def done(self, result: int) -> None:
        """However the dialog ends, a recording that is under way is dropped and the microphone is closed."""
        self._is_shut = True
        self._stop_listening()
        self.monitor.shut()
        self._document.release(self)
        super().done(result)

    def _listen(self) -> None:
        self._stop_listening()
        if self._is_shut:
            return
        is_denied = microphone.is_denied()
        found = [] if is_denied else microphone.inputs()
        self.inputs.clear()
        for one in found:
            self.inputs.addItem(one.name, one.id)
        if any(one.id == self.input_id for one in found):
            self.inputs.set_value(self.input_id)
        if found:
            self._microphone = microphone.Microphone(self.inputs.value)
            self._timer.start()
        self._show("" if found else tr(_DENIED) if is_denied else tr(_NO_MICROPHONE))

    def _switch(self) -> None:
        self.input_id = self.inputs.value
        self._listen()

    def _stop_listening(self) -> None:
        self._timer.stop()
        if self._microphone:
            self._microphone.close()
        self._microphone = self._capture = None
        self.level.setValue(0)

    def _press(self) -> None:
        if not self._microphone:
            self._listen()
        elif not self._capture:
            self._microphone.read()
            self._capture = Capture(self._line)
            self._show()
        elif self._capture.count:
            self._capture = None
            self._show()
        else:
            self._tick(stops=True)

    def _tick(self, stops: bool = False) -> None:
        if not self._microphone:
            return
        pcm = self._microphone.read()
        if self._microphone.lost:
            self._stop_listening()  # A take that breaks off may lack its last words, so it is not kept.
            self._show(tr(_UNUSABLE))
            return
        heard = round(level_db(pcm)) + _METER_DB
        self.level.setValue(min(max(heard, self.level.value() - _METER_FALL_DB, 0), _METER_DB))
        if self._capture and self._microphone.has_gap:
            self._capture = None
            self._show(tr("The computer was too busy, and part of the take was lost. Record it again."))
        elif capture := self._capture:
            capture.add(pcm)
            self._save(capture) if stops or capture.is_finished else self._follow(capture)

    def _follow(self, capture: Capture) -> None:
        self.monitor.show_time(self._line.start_ms + capture.elapsed_ms, capture.count, playing=True)
        self.time.setValue(min(max(capture.elapsed_ms, 0), self.time.maximum()))
        self.words.follow(self.time.value() / max(self.time.maximum(), 1))
        if capture.count:
            self.status.say(tr("Get ready: {count}", count=capture.count), "strong")
        else:
            self.status.say(tr("Speak now. Recording ends when you fall silent."), "danger")

    def _save(self, capture: Capture) -> None:
        def saved(reply: Reply[Receipt]) -> None:
            self._document.show_warnings(reply)
            if not self._is_shut:
                self.accept()
                self._on_saved()

        def refused(error: DubroomError) -> None:
            self._is_saving = False
            self._document.session.notify(error.message) if self._is_shut else self._show(error.message)

        self._capture, self._is_saving = None, True
        self._show()
        self._document.send(RecordTake(**self._address, id=self._line.id, pcm=capture.pcm), saved, refused)

    def _show(self, problem: str = "") -> None:
        self.problem.say(problem)
        self.record.setText(tr("Stop") if self._capture else tr("Record") if self._microphone else tr("Try again"))
        self.record.setEnabled(not self._is_saving)
        self.record.setFocus()
        self.inputs.setEnabled(not (self._capture or self._is_saving))
        self._devices.setVisible(bool(self.inputs.count()))
        if self._capture:
            self._follow(self._capture)
            return
        self.monitor.show_time(self._line.start_ms)
        self.time.setValue(0)
        self.words.follow(0)
        length = format_seconds(self._line.available_ms)
        hint = tr("Speak after the count of three. The line has {length}.", length=length)
        self.status.say("" if problem else hint, "muted")
