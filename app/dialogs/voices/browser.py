"""The voice browser: find a voice, hear it, and choose it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from app.dialogs.base import Dialog, answer_buttons
from app.dialogs.engine_picker import ask_for_engine
from app.dialogs.voices.filters import FilterBar
from app.dialogs.voices.player import VoicePlayer, billing_text, confirm_download
from app.dialogs.voices.role import LONGEST_TEXT, Role
from app.dialogs.voices.rows import VoiceRows
from app.dialogs.voices.view import VoiceList
from app.formatting import one_line, semitones_text, size_text
from app.icons import icon
from app.session import Session
from app.widgets import Label, button, column, frame, named, plain_tip, row
from core.commands.base import Reply
from core.commands.jobs import CancelJob
from core.commands.voices import DescribeVoice, VoiceChoice, VoiceChoices
from core.events import Event, JobChanged, ModelsChanged, SettingsChanged
from core.languages import language_name
from core.messages import mark, tr
from core.model.job import Job
from core.model.speech import speakable

_SIZE = QSize(880, 660)
_USES = {
    "cleared": mark("You may use this voice commercially."),
    "restricted": mark("This voice may not be used commercially."),
    "unknown": mark("This voice is not known to be cleared for commercial use."),
}


class VoiceBrowser(Dialog):
    """`choose` gets a voice's id or, if `automatic` offers it, "" for leaving the choice to Dubroom."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        role: Role,
        current: str,
        choose: Callable[[str], object],
        *,
        automatic: bool = False,
    ) -> None:
        super().__init__(parent, tr("A voice for {name}", name=role.speaker) if role.speaker else tr("Choose a voice"))
        self._session, self._role, self._choose = session, role, choose
        self._also = [voice for voice in (current, *role.taken) if voice]
        self._selected, self._problem, self._download_id = current, "", ""
        self.player = VoicePlayer(session, self)
        self.rows = VoiceRows(role, current)
        self.rows.setParent(self)
        self.bar = FilterBar()
        self.list = VoiceList(self.rows, self.player)
        self.note = Label(wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.note.setFixedHeight(2 * self.note.fontMetrics().lineSpacing() + 2)  # The list stays still as it changes.
        self.line = named(QLineEdit(maxLength=LONGEST_TEXT, placeholderText=role.line), tr("Line to hear"))
        self.line.setText(role.line)
        self.line.setCursorPosition(0)
        self.sample = button(tr("Hear a sample"), self._hear_sample, icon_name="play")
        self.hear = button(tr("Hear this line"), self._hear_line, icon_name="play")
        self.hear.setMinimumWidth(self.hear.sizeHint().width())
        self._progress = named(QProgressBar(textVisible=False), tr("Download"))
        self._progress.hide()
        self._lay_out(automatic)

        self.bar.changed.connect(self._filter)
        self.list.selectionModel().currentChanged.connect(self._select)
        self.list.play_wanted.connect(self._play)
        self.list.choose_wanted.connect(self._use)
        self.list.typed.connect(self._search_for)
        self.line.textChanged.connect(self._describe)
        self.player.changed.connect(self._forget_problem)
        self.player.failed.connect(self._show_problem)
        self.player.download_started.connect(self._watch_download)
        self.finished.connect(self.player.close)
        session.event_received.connect(self._follow)
        for field in (self.bar.search, self.line):
            field.installEventFilter(self)
        self.bar.search.setFocus()
        self._describe()
        self._load()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Down leads from the search into the list, and Enter in the line plays it."""
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if watched is self.bar.search and event.key() == Qt.Key.Key_Down:
            self.list.setFocus()
        elif watched is self.line and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._play(wants_line=True)
        else:
            return False
        return True

    def _lay_out(self, automatic: bool) -> None:
        self.primary = self._use_button = button(tr("Use this voice"), self._use, "primary")
        self.dismiss = button(tr("Cancel"), self.reject)
        leave_it = button(tr("Choose for me"), lambda: self._finish("")) if automatic else None
        buttons = answer_buttons(self.primary, leave_it, dismiss=self.dismiss)
        self.another = button(
            tr("Another from a provider…"), lambda: ask_for_engine(self, tr("Voice"), self._add), "quiet"
        )
        languages = Label(", ".join(map(language_name, self._role.languages)), "muted")
        heading = row(Label(self.windowTitle(), "heading", wrap=True), languages, spacing=12)
        heading.setStretch(0, 1)
        hearing = column(row(self.line, self.sample, self.hear), self._progress, self.note, margins=(10, 10))
        parts = (heading, self.bar, self.list, frame("card", hearing), row(self.another, None, buttons))
        self.setLayout(column(*parts, spacing=10, margins=(20, 16)))
        self.resize(_SIZE)

    def _load(self) -> None:
        self._query = query = VoiceChoices(languages=list(self._role.languages), also=self._also)

        def loaded(reply: Reply[list[VoiceChoice]]) -> None:
            if query is self._query:
                scrolled, is_first = self.list.verticalScrollBar().value(), not self.rows.voices
                is_known = self._selected in self.rows.voices
                self.rows.set_voices(reply.data)
                self.bar.offer(reply.data)
                self.list.empty_text = tr("No voice matches. Change the search or the filters.")
                self._filter()
                if is_known and not is_first:
                    self.list.verticalScrollBar().setValue(scrolled)

        self._session.send(query, loaded, owner=self)

    def _filter(self) -> None:
        self.rows.apply(self.bar.filters)
        self.bar.show_count(len(self.rows.shown), len(self.rows.voices))
        self.list.setCurrentIndex(self.rows.index(self.rows.place(self._selected) or 0))
        self.list.scrollTo(self.list.currentIndex())
        self._describe()

    def _select(self) -> None:
        if (voice := self.list.voice) and voice.id != self._selected:
            self._selected = voice.id
            self._forget_problem()

    def _search_for(self, text: str) -> None:
        self.bar.search.setFocus()
        self.bar.search.setText(text)

    def _add(self, voice_id: str) -> None:
        def found(reply: Reply[VoiceChoice]) -> None:
            self._also = [*self._also, voice_id]
            self.bar.clear()
            self._selected = voice_id
            self.list.setFocus()
            self._load()

        self._session.send(DescribeVoice(voice=voice_id), found, owner=self)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ModelsChanged | SettingsChanged):
            self._load()
        elif isinstance(event, JobChanged) and event.job.id == self._download_id:
            self._watch_download(event.job)

    def _watch_download(self, job: Job) -> None:
        self._download_id = job.id if job.active else ""
        self._progress.setVisible(job.active)
        self._progress.setValue(round(100 * job.stage_progress))
        self._describe()

    def _show_problem(self, message: str) -> None:
        self._problem = message
        self._describe()
        if message:
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self.note, message))

    def _forget_problem(self) -> None:
        self._show_problem("")

    @property
    def _audition_role(self) -> Role:
        return replace(self._role, text=speakable(self.line.text()) or self._role.text)

    def _play(self, wants_line: bool = False) -> None:
        """Play whatever needs no download, or stop it."""
        if not (voice := self.list.voice):
            return
        if self.player.voice == voice.id and not wants_line:
            self.player.stop()
        elif not voice.download_bytes:
            self.player.play_line(voice, self._audition_role)
        elif voice.has_sample and not wants_line:
            self.player.play_sample(voice)
        elif not self._download_id:
            confirm_download(self, voice, self._hear_line)

    def _hear_sample(self) -> None:
        if voice := self.list.voice:
            self.player.play_sample(voice)

    def _hear_line(self) -> None:
        if (voice := self.list.voice) and voice.download_bytes and self._download_id:
            self._session.send(CancelJob(job_id=self._download_id))
        elif voice and voice.download_bytes:
            self.player.play_line(voice, self._audition_role)
        else:
            self._play()

    def _describe(self) -> None:
        voice = self.list.voice
        download_bytes = voice.download_bytes if voice else 0
        self._use_button.setEnabled(voice is not None)
        self.hear.setEnabled(voice is not None)
        self.sample.setVisible(bool(voice and download_bytes and voice.has_sample))
        if download_bytes and self._download_id:
            text, icon_name = tr("Cancel the download"), "close"
        elif download_bytes:
            text, icon_name = tr("Download {size} and hear", size=size_text(download_bytes)), "download"
        elif voice and self.player.voice == voice.id:
            text, icon_name = tr("Stop"), "pause" if self.player.state == "playing" else "clock"
        else:
            text, icon_name = tr("Hear this line"), "play"
        self.hear.setText(text)
        self.hear.setIcon(icon(icon_name))
        note, kind = (self._problem, "danger") if self._problem else self._facts(voice) if voice else ("", "muted")
        self.note.say(note or " ", kind)
        self.note.setToolTip(plain_tip(note))

    def _facts(self, voice: VoiceChoice) -> tuple[str, str]:
        """What a person should know before they play or choose the voice, and the kind of label to say it in."""
        if voice.is_billed:
            return billing_text(voice, self._audition_role.line) + " " + tr("It bills for the dub too."), "warning"
        if voice.at_provider:
            return tr("The line is sent to {name} to be spoken.", name=voice.provider), "muted"
        shift, credit = self._role.shift_with(voice.id), one_line(voice.terms.credit)
        facts = (
            tr(_USES[voice.terms.commercial]),
            tr("Licence: {name}", name=voice.terms.licence) + ".",
            shift and tr("Pitch shift for this speaker: {shift} semitones.", shift=semitones_text(shift)),
            voice.download_bytes and not voice.has_sample and tr("Its publisher has no sample."),
            credit and tr("Credit: {credit}", credit=credit),
        )
        return " ".join(fact for fact in facts if isinstance(fact, str) and fact), "muted"

    def _use(self) -> None:
        if voice := self.list.voice:
            self._finish(voice.id)

    def _finish(self, voice_id: str) -> None:
        self.accept()
        self._choose(voice_id)
