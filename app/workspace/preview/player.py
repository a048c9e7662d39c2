"""The playhead. It follows the sound device while there is one, and otherwise the wall clock.

Nothing runs while it is paused. Where a first dub has not arrived yet, playing waits for it, as for a buffering stream.
"""

import threading
import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from app import sound
from app.workspace.document import Document
from app.workspace.preview.background import BackgroundKeeper
from app.workspace.preview.frame_decoder import FrameDecoder, PreviewFrame
from core.commands.base import Reply
from core.commands.preview import Listening, MixPreview, OpenedSource, OpenSource, PreviewMix
from core.errors import DubroomError
from core.events import GrantsChanged, JobChanged
from core.messages import tr
from core.model.change import Change
from core.model.segment import Segment
from core.model.spans import span_from

_TICK_MS = 15
_FASTEST = 4
_FRAME_MS_WITHOUT_PICTURE = 40


class Player(QObject):
    moved = Signal(int)
    jumped = Signal()
    """Emitted when the playhead is put somewhere, rather than carried there by playing."""
    began_waiting = Signal()
    state_changed = Signal()
    """Emitted when the rate, waiting, looping, the sound that is listened to or the source changes."""
    frame_changed = Signal()
    source_opened = Signal()
    background_changed = Signal()
    """Emitted when more of the source has been separated, or the project has begun or ceased to use that."""

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.position_ms = 0
        self.rate = 0
        """The playback rate, which is 0 while paused and negative in reverse."""
        self.is_waiting = False
        """Whether playing has stopped at a part that is still being dubbed. It goes on when that part arrives."""
        self.looping = False
        self.listening: Listening = "mix"
        self.source: OpenedSource | None = None
        self.problem: DubroomError | None = None
        """The reason why the source can't be used."""
        self.picture_problem = ""
        self.frame: PreviewFrame | None = None
        self._document = document
        self._decoder: FrameDecoder | None = None
        self._bounds = (640, 360)
        self._stepped_back = self._awaits_voices = False
        self._span: tuple[int, int] | None = None
        """The part that is being played, or None for the whole timeline."""
        self._sound: sound.Playback | None = None
        self._finishing: list[threading.Thread] = []
        self._began: tuple[int, float] | None = None
        """The position and the wall clock when playing began, which time it if there is no sound device."""
        self._mix: Reply[PreviewMix | None] | None = None
        """The latest mix, if it is still current. Its `data` is None if there is nothing to hear."""
        self._mixing = self._mix_outdated = self._told_of_silence = False
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._background = BackgroundKeeper(document, self)
        self._background.changed.connect(self.background_changed)
        self.source_opened.connect(self._background.check_soon)
        document.language_changed.connect(self._follow_language)
        document.changed.connect(self._follow_project)
        document.lines_restyled.connect(self._follow_voices)
        document.sound_changed.connect(self.remix)
        document.session.event_received.connect(self._follow_library)
        self.open_source()

    @property
    def duration_ms(self) -> int:
        """The length of the timeline. It exceeds the source's if the last line runs past its end."""
        segments = self._document.project.segments
        last = self.span_of(segments.at(-1))[1] if len(segments) else 0
        return max(self._document.settings.source.duration_ms, last)

    def span_of(self, row: Segment) -> tuple[int, int]:
        """The span that covers both a line's original speech and its dub, including any overrun."""
        fit = self._document.fit(row)
        return min(row.start_ms, row.spoken_start_ms), max(row.spoken_end_ms, fit.planned_end_ms if fit else row.end_ms)

    def open_source(self) -> None:
        wanted = self._document.settings.source

        def opened(source: OpenedSource | None, problem: DubroomError | None) -> None:
            if wanted == self._document.settings.source and (source, str(problem)) != (self.source, str(self.problem)):
                self._use(source, problem)

        command = OpenSource(project=self._document.project)
        self._document.send(command, lambda reply: opened(reply.data, None), lambda error: opened(None, error))

    def toggle(self) -> None:
        if self.rate:
            self.pause()
        else:
            self.play()

    def play(self, rate: int = 1) -> None:
        """While looping, the selected lines repeat, or with none selected the whole project."""
        if self.problem:
            self.open_source()  # A missing source may have been put back.
        self._background.check_soon()  # The cache may have been cleared.
        self._span = self._loop_span() if rate > 0 else None
        start_ms, end_ms = self._span or (0, self.duration_ms)
        self._start(start_ms if rate > 0 and not start_ms <= self.position_ms < end_ms else self.position_ms, rate)

    def play_lines(self) -> None:
        """Play the selected lines. A line that was just corrected first gets its new recording."""
        rows = self._document.selected()
        if any(self._document.is_being_voiced(row.id) for row in rows) and self.listening != "original":
            self.pause()
            self._awaits_voices = True
        elif rows:
            self._span = self._span_of_all(rows)
            self._start(self._span[0], 1)

    def play_aside(self, mix: PreviewMix) -> None:
        """Play sound that is not on the timeline, such as an audition, without moving the playhead."""
        self.pause()
        if sink := sound.open_sink():
            self._sound = sound.Playback(sink, mix, 0, mix.mixer.duration_ms, 1)
            self._timer.start()
        else:
            self._told_of_silence = False
            self._tell_of_silence()

    def shuttle(self, direction: int) -> None:
        """Each press in one direction doubles the speed."""
        self.play(direction * (min(2 * abs(self.rate), _FASTEST) if self.rate * direction > 0 else 1))

    def pause(self) -> None:
        self._halt()
        self.rate = 0
        self._ask_for_frame()
        self.state_changed.emit()

    def seek(self, time_ms: float) -> None:
        time_ms, self._awaits_voices = max(0, min(round(time_ms), self.duration_ms)), False
        if self._span and not self._span[0] <= time_ms < self._span[1]:
            span = self._loop_span()
            self._span = span if span and span[0] <= time_ms < span[1] else None
        if self.rate:
            self._start(time_ms, self.rate)
        else:
            self._move(time_ms)
        self.jumped.emit()

    def step(self, direction: int) -> None:
        """Move to the start of the next or the previous frame, even at a variable frame rate."""
        self.pause()
        frame, picture = self.frame, self.source and self.source.info.picture
        if frame and frame.start_ms <= self.position_ms < frame.end_ms:
            self.seek(frame.end_ms if direction > 0 else frame.start_ms - 1)
            self._stepped_back = direction < 0
        else:
            self.seek(
                self.position_ms + direction * float(1000 / picture.fps if picture else _FRAME_MS_WITHOUT_PICTURE)
            )

    def set_looping(self, looping: bool) -> None:
        self.looping = looping
        self.state_changed.emit()
        if looping and self.rate > 0 and not self._span:
            self.play(self.rate)

    def listen_to(self, listening: Listening) -> None:
        self.listening = listening
        self.remix()
        self._resume_if_ready()
        self.state_changed.emit()

    def fit_picture(self, width: int, height: int) -> None:
        """Set the size that frames are scaled to fit, in device pixels."""
        self._bounds = (max(16, width), max(16, height))
        self._ask_for_frame()

    def remix(self) -> None:
        self._forget_mix()
        if self.rate > 0 and not self.is_waiting:
            self._ask_for_mix()

    def close(self) -> None:
        self._halt()
        self.rate = 0
        self._background.close()
        self._close_decoder()
        for thread in self._finishing:
            thread.join()

    def _loop_span(self) -> tuple[int, int] | None:
        rows = self._document.selected() if self.looping else []
        return self._span_of_all(rows) if rows else None

    def _span_of_all(self, rows: list[Segment]) -> tuple[int, int]:
        return self.span_of(rows[0])[0], self.span_of(rows[-1])[1]

    def _follow_project(self, change: Change) -> None:
        if change.settings and change.settings[0].source != change.settings[1].source:
            self.pause()
            self.seek(self.position_ms)
            self.open_source()
        self._resume_if_ready()

    def _follow_language(self) -> None:
        """Playing goes on from the same moment, and the sound that was buffered in the old language is dropped."""
        self._forget_mix()
        if self._span and (rows := self._document.selected()):
            self._span = self._span_of_all(rows)
        if self.rate:
            self._start(self.position_ms, self.rate)
        else:
            self._halt()

    def _follow_voices(self) -> None:
        if self._awaits_voices:
            self.play_lines()

    def _follow_library(self, event: object) -> None:
        if isinstance(event, GrantsChanged) and not self._document.closed.is_set():
            self.open_source()
        elif isinstance(event, JobChanged) and self.is_waiting and not self._document.is_being_transcribed:
            self.pause()

    def _must_wait(self) -> bool:
        """Selected lines, the original and a project that no job is finishing all play as they are."""
        document = self._document
        wants_dub = self.rate > 0 and not self._span and self.listening != "original" and bool(document.language)
        return wants_dub and document.is_unfinished_at(self.position_ms) and document.is_being_transcribed

    def _resume_if_ready(self) -> None:
        if self.is_waiting and not self._must_wait():
            self._forget_mix()
            self._start(self.position_ms, self.rate)

    def _forget_mix(self) -> None:
        self._mix, self._mix_outdated = None, True

    def _use(self, source: OpenedSource | None, problem: DubroomError | None) -> None:
        self._close_decoder()
        self.source, self.problem, self.picture_problem, self.frame = source, problem, "", None
        if source and source.info.picture:
            self._decoder = FrameDecoder(source.path)
            self._decoder.decoded.connect(self._show)
            self._decoder.failed.connect(self._lose_picture)
            self._ask_for_frame()
        self.remix()
        self.source_opened.emit()
        self.frame_changed.emit()
        self.state_changed.emit()

    def _close_decoder(self) -> None:
        if self._decoder:
            self._decoder.close()
            self._decoder = None

    def _show(self, frame: PreviewFrame) -> None:
        if self._decoder:
            self.frame = frame
            self.frame_changed.emit()
            if self._stepped_back and frame.start_ms <= self.position_ms < frame.end_ms:
                self._move(frame.start_ms)

    def _lose_picture(self, message: str) -> None:
        self.picture_problem, self.frame = message, None
        self.frame_changed.emit()

    def _ask_for_frame(self) -> None:
        if self._decoder:
            self._decoder.show(self.position_ms, self._bounds, self.rate > 0)

    def _move(self, time_ms: int) -> None:
        self.position_ms, self._stepped_back = time_ms, False
        self._ask_for_frame()
        self.moved.emit(time_ms)

    def _start(self, time_ms: int, rate: int) -> None:
        self._halt()
        self.rate = rate
        self._move(time_ms)
        self.is_waiting = self._must_wait()
        self.state_changed.emit()
        if self.is_waiting:
            self.began_waiting.emit()
        elif rate < 0 or self._mix:
            self._begin()
        else:
            self._ask_for_mix()

    def _ask_for_mix(self) -> None:
        language = self._document.language

        def arrived(reply: Reply[PreviewMix | None]) -> None:
            self._mixing = False
            self._mix = None if self._mix_outdated else reply
            if self.rate > 0 and not self.is_waiting:
                if language == self._document.language:
                    self._hear(reply.data)
                if self._mix_outdated:
                    self._ask_for_mix()

        def failed(error: DubroomError) -> None:
            self._mixing = False
            self._fail(error)

        if not self._mixing:
            self._mixing, self._mix_outdated = True, False
            self._document.send(MixPreview(project=self._document.project, listening=self.listening), arrived, failed)

    def _hear(self, mix: PreviewMix | None) -> None:
        """Pass a new mix to the sound that is playing, or else start playing with it."""
        if self._sound and mix:
            self._sound.change_to(mix)
        elif self._sound or not self._began or (mix and not self._told_of_silence):
            self._halt()
            self._begin(mix)

    def _begin(self, mix: PreviewMix | None = None) -> None:
        mix = mix or (self._mix.data if self._mix else None)
        if mix and self.rate > 0:
            if sink := sound.open_sink():
                self._sound = sound.Playback(sink, mix, self.position_ms, self._limits()[1], self.rate)
            else:
                self._tell_of_silence()
        self._began = (self.position_ms, time.monotonic())
        self._timer.start()

    def _halt(self) -> None:
        self._timer.stop()
        self._began, self._awaits_voices, self.is_waiting = None, False, False
        self._drop_sound()

    def _drop_sound(self) -> None:
        if self._sound:
            self._finishing = [thread for thread in self._finishing + self._sound.stop() if thread.is_alive()]
            self._sound = None

    def _limits(self) -> tuple[int, int]:
        return self._span or (0, self.duration_ms)

    def _tick(self) -> None:
        if not self.rate:
            if not self._sound or self._sound.lost or self._sound.advance()[1]:
                self._halt()
            return
        if self._sound and (error := self._sound.error):
            self._fail(error)
            return
        if self._sound and self._sound.lost:
            self._drop_sound()
            self._tell_of_silence()
            self._began = (self.position_ms, time.monotonic())
        if self._sound:
            time_ms, ended = self._sound.advance()
        elif self._began:
            time_ms = self._began[0] + round((time.monotonic() - self._began[1]) * 1000 * self.rate)
            ended = time_ms >= self._limits()[1] if self.rate > 0 else time_ms <= 0
        else:
            return
        start_ms, end_ms = self._limits()
        if ended and self.looping and self.rate > 0:
            self._start(start_ms, self.rate)
        else:
            last_heard_ms = self.position_ms
            self._move(max(0, min(time_ms, end_ms)))
            if ended:
                self.pause()
            elif self._must_wait():
                edge_ms, _ = span_from(self._document.project.unfinished_spans, self.position_ms) or (0, 0)
                self._start(max(last_heard_ms, edge_ms), self.rate)

    def _fail(self, error: DubroomError) -> None:
        self.pause()
        self.remix()
        self._document.session.notify(error.message)
        self.open_source()

    def _tell_of_silence(self) -> None:
        if not self._told_of_silence:
            self._told_of_silence = True
            self._document.session.notify(tr("There is no sound output, so the preview is silent. Connect one."))
