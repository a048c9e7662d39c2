"""The translator of the language on screen, and the sound, transcript and source that all languages share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.dialogs.background_track import MOST_OFFSET_S, BackgroundField, audio_mode_picker
from app.dialogs.engine_picker import EnginePicker
from app.files import relink
from app.formatting import audio_track_options, default_audio_track
from app.pickers import LanguagePicker, Picker, speaker_count_picker
from app.widgets import ElidedLabel, Form, Label, column, plain_tip, row
from app.workspace.document import Document
from app.workspace.line_actions import LineActions
from app.workspace.panels.number_field import NumberField
from app.workspace.panels.tabs import MARGINS
from app.workspace.preview.player import Player
from app.workspace.toolbar import passive, passive_button
from core.errors import DubroomError
from core.languages import language_word
from core.messages import tr
from core.model.change import Change
from core.model.limits import MAX_DUB_GAIN_DB, MIN_DUCK_DB


class SettingsPanel(QWidget):
    def __init__(self, document: Document, player: Player, actions: LineActions) -> None:
        super().__init__()
        self._document, self._player = document, player
        session = document.session
        self._translator = EnginePicker(session, "translator")
        self.pickers: dict[str, Picker] = {
            "source_language": LanguagePicker(tr("Spoken language"), spoken=True, empty=tr("Detect automatically")),
            "translator": self._translator,
            "audio_mode": audio_mode_picker(),
            "audio_track": Picker(tr("Audio track")),
            "model": EnginePicker(session, "recogniser"),
            "speaker_count": speaker_count_picker(),
        }
        self.numbers = {
            "duck_db": NumberField(
                document, tr("Lowered to"), (MIN_DUCK_DB, 0), 1, " dB", lambda db: document.settings_edit(duck_db=db)
            ),
            "dub_gain_db": NumberField(
                document,
                tr("Dub's volume"),
                (-MAX_DUB_GAIN_DB, MAX_DUB_GAIN_DB),
                1,
                " dB",
                lambda db: document.settings_edit(dub_gain_db=db),
            ),
        }
        self.background = BackgroundField(session, self._set_background, lambda: self._choose("background_path", ""))
        passive(self.background.choose)
        self.offset = NumberField(
            document,
            tr("Offset"),
            (-MOST_OFFSET_S, MOST_OFFSET_S),
            0.01,
            " s",
            lambda seconds: document.settings_edit(background_offset_ms=round(seconds * 1000)),
        )
        self.offset.setDecimals(3)
        for name, picker in self.pickers.items():
            picker.chosen.connect(partial(self._choose, name))
        self.transcribe = passive_button(tr("Transcribe again…"), actions.transcribe_again)
        self._source = ElidedLabel()
        self.relink = passive_button("", lambda: relink(session, self, document.project.id, player.open_source))
        controls: dict[str, QWidget] = {
            **self.pickers,
            **self.numbers,
            "background": self.background,
            "offset": self.offset,
        }

        def section(title: Label, *names: str) -> Form:
            form = Form(*((controls[name].accessibleName(), controls[name]) for name in names), label_width=112)
            form.insertRow(0, title)
            return form

        self.dub_title = Label(kind="strong")
        self._shared = Label(tr("The settings below are the same for every language."), "muted", wrap=True)
        dub = section(self.dub_title, "translator")
        self._sound = section(
            Label(tr("Sound"), "strong"), "audio_mode", "duck_db", "background", "offset", "dub_gain_db", "audio_track"
        )
        transcript = section(Label(tr("Transcript"), "strong"), "source_language", "model", "speaker_count")
        transcript.add("", row(self.transcribe, None))
        source = column(Label(tr("Source"), "strong"), file := row(self._source, self.relink), spacing=4)
        file.setStretch(0, 1)
        self.setLayout(column(dub, self._shared, self._sound, transcript, source, None, spacing=18, margins=MARGINS))
        document.changed.connect(self._follow)
        player.source_opened.connect(self._show_source)
        self._show_source()

    def _follow(self, change: Change) -> None:
        if change.settings or change.dubs:
            self._show()

    def _choose(self, name: str, value: object) -> None:
        value = 0 if name == "speaker_count" and value is None else value  # In an edit, None would change nothing.
        self._document.save(lambda: self._document.settings_edit(**{name: value}), lambda _: self._show())

    def _set_background(self, path: str, offset_ms: int | None, refused: Callable[[DubroomError], object]) -> None:
        edit = self._document.settings_edit(background_path=path, background_offset_ms=offset_ms)
        self._document.session.send(edit, self._document.show_warnings, refused, owner=self)

    def _show_source(self) -> None:
        source, picker = self._player.source, self.pickers["audio_track"]
        tracks = audio_track_options(source.info) if source else []
        picker.clear()
        for number, title in tracks:
            picker.addItem(title, number)
        self._sound.setRowVisible(picker, len(tracks) > 1)
        self.relink.setText(tr("Relink…") if self._player.problem else tr("Replace…"))
        self._show()

    def _show(self) -> None:
        settings, source = self._document.settings, self._player.source
        self._translator.set_languages(settings.source_language, settings.target_language)
        default_track = default_audio_track(source.info) if source else 0
        project, language = self._document.project, language_word(self._document.language)
        self.dub_title.setText(tr("The dub in {language}", language=language) if language else tr("Translation"))
        self._shared.setVisible(len(project.languages) > 1)
        for name, picker in self.pickers.items():
            value = getattr(project.dub if picker is self._translator else settings, name)
            picker.set_value(default_track if name == "audio_track" and value is None else value)
        for name, number in self.numbers.items():
            number.show_value(getattr(settings, name))
        background = settings.background
        self.background.show_path(background.path if background else "")
        self.offset.show_value(background.offset_ms / 1000 if background else 0)
        self._sound.setRowVisible(self.offset, bool(background))
        self.pickers["audio_mode"].setEnabled(not background)
        self._sound.setRowVisible(self.numbers["duck_db"], settings.audio_mode in ("auto", "duck") and not background)
        self._source.setText(Path(settings.source.path).name)
        self._source.setToolTip(plain_tip(settings.source.path))
