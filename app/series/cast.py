"""A series' cast and guests, with the changes that the person has made to them so far."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QWidget

from app.dialogs.voices.field import VoiceField
from app.dialogs.voices.role import Role
from app.formatting import one_line
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Label, button, column, frame, icon_button, named, row
from core.commands.series.patch import CastChange
from core.languages import language_name
from core.messages import tr
from core.model.limits import MAX_NAME_LENGTH
from core.model.project import Part
from core.model.series import CastMember, Series


class CastEditor(QWidget):
    def __init__(self, session: Session, series: Series, appearances: Mapping[str, int]) -> None:
        super().__init__()
        self._session, self._appearances = session, appearances
        self.rows: list[MemberRow] = []
        self.language = Picker(tr("Voices for"))
        self._language_label = Label(tr("Voices for"), "muted")
        self._cast, self._guests = column(spacing=6), column(spacing=6)
        self._empty = Label(tr("The people who speak in the first episode become the cast."), "muted", wrap=True)
        self._guests_title = Label(tr("Guests"), "strong")
        content = column(self._empty, self._cast, 8, self._guests_title, self._guests, None)
        content.setContentsMargins(0, 0, 4, 0)
        scroll = named(QScrollArea(widgetResizable=True), tr("Cast"))
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(frame("", content))
        note = ElidedLabel(tr("Each is known by their voice, in every episode."), "muted")
        top = row(note, self._language_label, self.language, 4)
        top.setStretch(0, 1)
        self.setLayout(column(top, scroll, spacing=10))
        for member in series.cast:
            self._add_row(member)
        for guest in (one for one in series.people if one.is_guest and appearances.get(one.id)):
            self._add_guest(guest)
        self.language.chosen.connect(self._show)

    def changes(self) -> list[CastChange]:
        return [change for one in self.rows for change in one.changes()]

    def set_languages(self, tags: Sequence[str]) -> None:
        self.language.set_options((tag, language_name(tag)) for tag in tags)
        self._show()

    def _show(self) -> None:
        self._empty.setVisible(all(one.is_removed for one in self.rows))
        self._guests_title.setVisible(bool(self._guests.count()))
        for part in (self._language_label, self.language):
            part.setVisible(bool(self.language.count()))
        for one in self.rows:
            one.show_language(self.language.value or "")

    def _add_row(self, member: CastMember) -> "MemberRow":
        made = MemberRow(self._session, member, self._appearances.get(member.id, 0), self.rows)
        self.rows.append(made)
        self._cast.addWidget(made)
        return made

    def _add_guest(self, guest: CastMember) -> None:
        def join() -> None:
            self._guests.removeWidget(card)
            card.deleteLater()
            self._add_row(guest).name.setFocus()
            self._show()

        line = row(ElidedLabel(guest.name), button(tr("Add to cast"), join, icon_name="plus"), margins=(10, 6))
        line.setStretch(0, 1)
        self._guests.addWidget(card := frame("card", line))


class MemberRow(QFrame):
    def __init__(self, session: Session, member: CastMember, appearances: int, cast: Sequence["MemberRow"]) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.is_removed = False
        self._member, self._cast, self._language = member, cast, ""
        self._voices: dict[str, str] = {}
        """The voices that the person has chosen in this dialog, by language."""
        self.name = named(QLineEdit(member.name, placeholderText=member.name, maxLength=MAX_NAME_LENGTH), tr("Name"))
        self._heard_text = tr("Episodes: {count}", count=appearances) if appearances else tr("Not heard yet")
        self._heard = ElidedLabel(self._heard_text, "muted")
        self.voice = VoiceField(session, self._role)
        self.voice.chosen.connect(lambda voice: self._voices.update({self._language: voice}))
        self._remove = icon_button("trash", tr("Remove from the cast, and forget the voice"), self._toggle_removal)
        self._keep = icon_button("undo", tr("Keep in the cast"), self._toggle_removal)
        layout = row(self.name, self._heard, self.voice, self._remove, self._keep, spacing=10, margins=(8, 6))
        self._heard.setFixedWidth(130)
        layout.setStretch(0, 2)
        layout.setStretch(2, 3)
        self.setLayout(layout)
        self._keep.hide()

    def voice_in(self, language: str) -> str:
        return self._voices.get(language) or self._part(language).voice

    def show_language(self, language: str) -> None:
        self._language = language
        self.voice.setVisible(bool(language))
        self.voice.set_value(self.voice_in(language))

    def changes(self) -> list[CastChange]:
        member, name = self._member, one_line(self.name.text())
        if self.is_removed:
            return [CastChange(name=member.name, remove=True)]
        changes = [
            CastChange(name=member.name, language=language, voice=voice)
            for language, voice in self._voices.items()
            if voice != self._part(language).voice
        ]
        if member.is_guest or name not in ("", member.name):
            changes.append(CastChange(name=member.name, new_name=name or None))
        return changes

    def _part(self, language: str) -> Part:
        return self._member.parts.get(language) or Part()

    def _role(self) -> Role:
        taken: dict[str, list[str]] = {}
        for other in (one for one in self._cast if one is not self and not one.is_removed):
            taken.setdefault(other.voice_in(self._language), []).append(other.name.text())
        return Role((self._language,), speaker=self.name.text(), speed=self._part(self._language).speed, taken=taken)

    def _toggle_removal(self) -> None:
        self.is_removed = not self.is_removed
        self._heard.setText(tr("To be removed") if self.is_removed else self._heard_text)
        self._keep.setVisible(self.is_removed)
        self._remove.setHidden(self.is_removed)
        (self._keep if self.is_removed else self._remove).setFocus()
        for field in (self.name, self.voice):
            field.setDisabled(self.is_removed)
