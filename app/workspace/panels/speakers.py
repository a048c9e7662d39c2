"""Speakers: their names, voices and speeds."""

from collections import Counter
from functools import partial
from itertools import count

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from app.actions import Action, context_menu
from app.pickers import EnginePicker
from app.widgets import Label, column, icon_button, row
from app.workspace.badges import speaker_colour
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.panels.numbers import Number
from app.workspace.panels.tabs import MARGINS
from app.workspace.preview.audition import Auditions
from app.workspace.preview.player import Player
from app.workspace.toolbar import passive, passive_button
from core.commands.projects.settings import (
    AddSpeaker,
    EditProject,
    MergeSpeaker,
    RemoveSpeaker,
    RenameSpeaker,
    UpdateSpeaker,
)
from core.languages import language_word
from core.messages import tr
from core.model.limits import MAX_NAME_LENGTH
from core.model.project import Speaker
from core.model.segment import SpeakerId
from core.model.transcript import speaker_name


class SpeakersPanel(QWidget):
    def __init__(self, document: Document, player: Player) -> None:
        super().__init__()
        self.cards: dict[SpeakerId, SpeakerCard] = {}
        self.auditions = Auditions(document, player)
        self._document = document
        self._list = column()
        self.add = passive_button(tr("Add a speaker"), self._add, "quiet", "plus")
        self.scope = Label(kind="muted", wrap=True)
        self.setLayout(column(self.scope, self._list, row(self.add, None), None, margins=MARGINS))
        document.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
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
                self.cards[speaker.id] = SpeakerCard(self._document, speaker, self.auditions)
                self._list.insertWidget(position, self.cards[speaker.id])
            self.cards[speaker.id].show_speaker(speaker, counts[speaker.id])

    def _add(self) -> None:
        document = self._document
        names = map(speaker_name, count(len(document.project.speakers) + 1))
        name = next(name for name in names if not document.project.speaker_named(name))
        document.save(lambda: document.speaker_edit(AddSpeaker(name=name)))


class SpeakerCard(QFrame):
    def __init__(self, document: Document, speaker: Speaker, auditions: Auditions) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._document, self._speaker, self._line_count = document, speaker, 0
        self.name = TextField(document, tr("Name"), lambda name: len(name) - MAX_NAME_LENGTH)
        self.name.show_rows(1)
        self._lines = Label(kind="muted")
        self.more = passive(icon_button("more", tr("Merge or remove"), self._show_menu))
        self.voice = EnginePicker(document.session, "voice", automatic=False)
        self.voice.chosen.connect(lambda voice: document.save(lambda: self._update(voice=voice)))
        self.speed = Number(document, tr("Speed"), (0.5, 2), 0.05, "×", lambda speed: self._update(speed=speed))
        self.speed.setToolTip(tr("Speed"))

        def audition() -> None:
            auditions.play(self._speaker.id, self.voice.value, self.speed.value(), self.voice.download_bytes)

        self.listen = passive(icon_button("play", tr("Hear this voice"), audition))
        self._voicing = QWidget()
        self._voicing.setLayout(second := row(self.voice, self.speed, self.listen, spacing=6))
        second.setStretch(0, 1)
        self.setLayout(layout := column(row(self.name, self._lines, self.more), self._voicing, spacing=6))
        layout.setContentsMargins(18, 8, 8, 8)

    def show_speaker(self, speaker: Speaker, line_count: int) -> None:
        settings, part = self._document.settings, self._document.project.dub.part(speaker.id)
        self._speaker, self._line_count = speaker, line_count
        self.name.bind(speaker.name, self._rename)
        self._lines.setText(tr("Lines: {count}", count=line_count))
        self.voice.set_languages(settings.source_language, settings.target_language)
        self.voice.set_value(part.voice)
        self.speed.show_value(part.speed)
        self._voicing.setVisible(bool(settings.target_language))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.fillRect(7, 10, 4, self.height() - 20, speaker_colour(self._speaker.id))

    def _rename(self, name: str) -> EditProject:
        return self._document.speaker_edit(RenameSpeaker(name=self._speaker.name, new_name=name))

    def _update(self, voice: str | None = None, speed: float | None = None) -> EditProject:
        return self._document.speaker_edit(UpdateSpeaker(name=self._speaker.name, voice=voice, speed=speed))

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

        item = partial(Action, menu="line")
        self.name.commit()
        actions = [
            item("select", tr("Select this speaker's lines"), select, enabled=lambda: bool(self._line_count)),
            *(
                item(f"merge_{one.id}", tr("Merge into {name}", name=one.name), partial(merge, one.name), section=1)
                for one in others
            ),
            item("remove", tr("Remove"), remove, section=2, enabled=lambda: bool(others) and not self._line_count),
        ]
        context_menu(self.window(), actions).popup(self.more.mapToGlobal(QPoint(0, self.more.height())))
