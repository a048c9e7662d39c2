"""Speakers: their names, voices, speeds and pitch shifts."""

from collections import Counter
from functools import partial
from typing import Any

from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from app.actions import Action, show_menu_under
from app.dialogs.voices.field import VoiceField
from app.formatting import semitones_text
from app.icons import icon
from app.pickers import Picker
from app.series.dialog import edit_series
from app.widgets import Label, column, icon_button, row
from app.workspace.badges import speaker_colour
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.panels.cast import CastRow, unused_name
from app.workspace.panels.cloning import CloneDialog
from app.workspace.panels.number_field import NumberField
from app.workspace.panels.tabs import MARGINS
from app.workspace.preview.audition import Auditions, role_of
from app.workspace.preview.player import Player
from app.workspace.toolbar import passive, passive_button
from core.commands.base import Reply
from core.commands.projects.settings import (
    AddSpeaker,
    EditProject,
    MergeSpeaker,
    RemoveSpeaker,
    RenameSpeaker,
    UpdateSpeaker,
)
from core.commands.series.reading import SeriesOfProject
from core.events import Event, ProjectListChanged, SeriesChanged
from core.languages import language_word
from core.messages import tr
from core.model.limits import MAX_NAME_LENGTH, MAX_PITCH_SHIFT, MAX_SPEED, MIN_SPEED
from core.model.project import Part, Speaker
from core.model.segment import SpeakerId
from core.model.series import Series


class SpeakersPanel(QWidget):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__()
        self.cards: dict[SpeakerId, SpeakerCard] = {}
        self.auditions = Auditions(document, player, self)
        self._document, self._player = document, player
        self._list = column()
        self.add = passive_button(tr("Add a speaker"), self._add, "quiet", "plus")
        self._series: Series | None = None
        self._edit_series = passive_button(tr("Series…"), self._open_series, "quiet", "series")
        self.scope = Label(kind="muted", wrap=True)
        self.setLayout(column(self.scope, self._list, row(self.add, None, self._edit_series), None, margins=MARGINS))
        document.changed.connect(self._show)
        document.session.event_received.connect(self._follow)
        self._show()
        self._read_series()

    def hideEvent(self, event: QHideEvent) -> None:
        self.auditions.voice_player.stop()

    def _follow(self, event: Event) -> None:
        if isinstance(event, SeriesChanged | ProjectListChanged):
            self._read_series()

    def _read_series(self) -> None:
        def read(reply: Reply[Series | None]) -> None:
            self._series = reply.data
            self._show()

        query = SeriesOfProject(project_id=self._document.project.id)
        self._document.session.send(query, read, lambda error: None, owner=self)

    def _open_series(self) -> None:
        if series := self._series:
            self._document.when_saved(lambda _: edit_series(self._document.session, self.window(), series.id))

    def _show(self) -> None:
        self._edit_series.setVisible(bool(self._series))
        project = self._document.project
        scope = tr(
            "The voices and speeds for {language}. Each language has its own.", language=language_word(project.language)
        )
        self.scope.say(scope if len(project.languages) > 1 else "")
        for key in self.cards.keys() - project.speakers.keys():
            card = self.cards.pop(key)
            card.name.unbind()
            card.hide()
            self._list.removeWidget(card)
            card.deleteLater()
        counts = Counter(line.speaker_id for line in project.transcript.values())
        for position, speaker in enumerate(project.speakers.values()):
            if speaker.id not in self.cards:
                self.cards[speaker.id] = SpeakerCard(self._document, self._player, speaker, self.auditions)
                self._list.insertWidget(position, self.cards[speaker.id])
            self.cards[speaker.id].show_speaker(speaker, counts[speaker.id])
            self.cards[speaker.id].cast.show_speaker(speaker, self._series)

    def _add(self) -> None:
        document = self._document
        name = unused_name(document.project, self._series)
        document.save(lambda: document.speaker_edit(AddSpeaker(name=name)))


class ShiftPicker(Picker):
    """Its value is a number of semitones, or "auto"."""

    def __init__(self) -> None:
        steps = range(2 * MAX_PITCH_SHIFT, -2 * MAX_PITCH_SHIFT - 1, -1)
        super().__init__(tr("Pitch shift"), [("auto", ""), *(self._option(step / 2) for step in steps)])
        self.setMinimumContentsLength(8)
        self.setToolTip(tr("How many semitones the voice is raised or lowered by"))

    def show_part(self, part: Part) -> None:
        is_shifted = part.pitch_shift and not part.shift_chosen
        shifted = tr("Automatic ({shift})", shift=semitones_text(part.pitch_shift))
        self.setItemText(0, shifted if is_shifted else tr("Automatic"))
        if part.shift_chosen and self.findData(shift := float(part.pitch_shift)) < 0:
            self.addItem(self._option(shift)[1], shift)  # An assistant may set one between the steps.
        self.set_value(part.pitch_shift if part.shift_chosen else "auto")

    @staticmethod
    def _option(shift: float) -> tuple[float, str]:
        return shift, tr("{shift} semitones", shift=semitones_text(shift)) if shift else tr("Unchanged")


class SpeakerCard(QFrame):
    def __init__(self, document: Document, player: Player, speaker: Speaker, auditions: Auditions) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._document, self._player, self._auditions = document, player, auditions
        self._speaker, self._line_count = speaker, 0
        self.name = TextField(document, tr("Name"), lambda name: len(name) - MAX_NAME_LENGTH)
        self.name.show_rows(1)
        self._lines = Label(kind="muted")
        self.more = passive(icon_button("more", tr("Clone, merge or remove"), self._show_menu))
        self.voice = VoiceField(document.session, lambda: role_of(document, self._speaker.id))
        self.voice.opening.connect(auditions.silence)
        document.language_changed.connect(self.voice.outdated)
        self.voice.chosen.connect(lambda voice: document.save(lambda: self._update(voice=voice)))
        self.listen = passive(icon_button("play", tr("Hear this voice"), self._audition))
        auditions.voice_player.changed.connect(self._show_audition)
        self.speed = NumberField(
            document, tr("Speed"), (MIN_SPEED, MAX_SPEED), 0.05, "×", lambda speed: self._update(speed=speed)
        )
        self.shift = ShiftPicker()
        self.shift.chosen.connect(lambda shift: document.save(lambda: self._update(pitch_shift=shift)))
        voice = row(self.voice, self.listen, spacing=6)
        voice.setStretchFactor(self.voice, 1)
        manner = row(Label(tr("Speed"), "muted"), self.speed, 4, Label(tr("Pitch"), "muted"), self.shift, spacing=6)
        manner.setStretchFactor(self.shift, 1)
        self._voicing = QWidget()
        self._voicing.setLayout(column(voice, manner, spacing=6))
        self.cast = CastRow(document)
        self.setLayout(layout := column(row(self.name, self._lines, self.more), self.cast, self._voicing, spacing=6))
        layout.setContentsMargins(18, 8, 8, 8)

    def show_speaker(self, speaker: Speaker, line_count: int) -> None:
        settings, part = self._document.settings, self._document.project.dub.part(speaker.id)
        self._speaker, self._line_count = speaker, line_count
        self.name.bind(speaker.name, self._rename)
        self._lines.setText(tr("Lines: {count}", count=line_count))
        self.voice.set_value(part.voice)
        self.speed.show_value(part.speed)
        self.shift.show_part(part)
        self._voicing.setVisible(bool(settings.target_language))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.fillRect(7, 10, 4, self.height() - 20, speaker_colour(self._speaker.id))

    def _rename(self, name: str) -> EditProject:
        return self._document.speaker_edit(RenameSpeaker(name=self._speaker.name, new_name=name))

    def _update(self, **values: Any) -> EditProject:
        return self._document.speaker_edit(UpdateSpeaker(name=self._speaker.name, **values))

    def _audition(self) -> None:
        if self.voice.choice:
            self._auditions.toggle(self._speaker.id, self.voice.choice, self.speed.value())
        else:
            self.voice.showPopup()

    def _show_audition(self) -> None:
        state = self._auditions.voice_player.state if self._auditions.speaker_id == self._speaker.id else "idle"
        self.listen.setIcon(icon("play" if state == "idle" else "pause" if state == "playing" else "clock"))

    def _show_menu(self) -> None:
        document = self._document
        others = [other for other in document.project.speakers.values() if other.id != self._speaker.id]

        def merge(into: str) -> None:
            document.save(lambda: document.speaker_edit(MergeSpeaker(name=self._speaker.name, into=into)))

        def remove() -> None:
            document.save(lambda: document.speaker_edit(RemoveSpeaker(name=self._speaker.name)))

        def select() -> None:
            document.select(
                (one.id for one in document.project.segments if one.speaker_id == self._speaker.id), reveal=True
            )

        def clone() -> None:
            self._auditions.silence()
            CloneDialog(self.window(), document, self._player, self._speaker.id).open()

        item = partial(Action, menu="line")
        self.name.commit()
        actions = [
            item("select", tr("Select this speaker's lines"), select, enabled=lambda: bool(self._line_count)),
            item("clone", tr("Clone this voice…"), clone, enabled=lambda: bool(self._line_count)),
            *(
                item(f"merge_{one.id}", tr("Merge into {name}", name=one.name), partial(merge, one.name), section=1)
                for one in others
            ),
            item("remove", tr("Remove"), remove, section=2, enabled=lambda: bool(others) and not self._line_count),
        ]
        show_menu_under(self.more, actions)
