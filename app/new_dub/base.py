"""What the dialogs for one new video and for many share: the languages, the series, the options and the plan."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from app.dialogs.background_track import audio_mode_picker
from app.dialogs.base import FittedDialog
from app.dialogs.defaults import show_defaults
from app.dialogs.engine_picker import EnginePicker
from app.dialogs.languages import LanguagesDialog
from app.dialogs.more_options import MoreOptionsButton
from app.dialogs.plan import PlanView, can_skip_downloads, must_download, use_installed_button
from app.dialogs.series_choice import SeriesField
from app.dialogs.voices.field import VoiceField
from app.dialogs.voices.role import Role
from app.pickers import LanguagePicker, Picker, speaker_count_picker
from app.session import Session
from app.widgets import ElidedLabel, Form, button, icon_button, row, wide_column
from core.commands.base import Reply
from core.commands.dubs.plans import PlanNewDub, PlanSummary
from core.dubbing.series.following import default_translator
from core.errors import Code, DubroomError
from core.languages import language_name
from core.messages import current_language, tr
from core.model.defaults import Defaults

_OPTIONS_WIDTH = 440


class NewDubDialogBase(FittedDialog):
    """A subclass adds its own rows, lays the dialog out and calls `_take_series`."""

    fold_icon = "chevron-left"

    def __init__(self, session: Session, parent: QWidget, title: str, series: SeriesField, spoken: str = "") -> None:
        super().__init__(parent, title)
        self._session = session
        self._query: PlanNewDub | None = None
        self._is_starting = self._is_planned = False
        self._targets: list[str] = []
        self._more_languages: list[str] = []
        self._chosen: dict[str, Any] = {"source_language": spoken} if spoken else {}
        """The settings that the person has chosen here. The others follow the series and the app's defaults."""

        self.series = series
        self.source = LanguagePicker(tr("Spoken language"), spoken=True, empty=tr("Detect automatically"))
        self.target = LanguagePicker(tr("Dub into"))
        wishes = (session.settings.target_language, current_language(), "en", "es")
        source = spoken or session.settings.defaults.source_language
        self.target.set_value(next(tag for tag in wishes if tag and tag != source))
        self._add_language = icon_button("plus", tr("Dub into more languages"), self._choose_languages)
        self._also = ElidedLabel()
        self._also_row = row(self._also, button(tr("Change…"), self._choose_languages))
        self._also_row.setStretch(0, 1)
        self._form = Form((tr("Series"), series), (self.source.accessibleName(), self.source))
        self._form.add(self.target.accessibleName(), row(self.target, self._add_language, spacing=4))
        self._form.add(tr("Also into"), self._also_row)

        self.model = EnginePicker(session, "recogniser")
        self.translator = EnginePicker(session, "translator")
        self.voice = VoiceField(session, lambda: Role(tuple(self._targets)), automatic=True)
        self.speakers = speaker_count_picker()
        self.audio = audio_mode_picker()
        self.transcript_only = QCheckBox(tr("Only get the lines, and dub later"))
        options = (self.model, self.translator, self.voice, self.speakers, self.audio)
        self._options = Form(*((picker.accessibleName(), picker) for picker in options))
        self._folded = wide_column(_OPTIONS_WIDTH, self._options)
        self._folded.hide()
        self._unfold = MoreOptionsButton(self.fold_icon)
        self._unfold.changed.connect(lambda: self._folded.setVisible(self._unfold.is_unfolded))
        self.plan = PlanView()
        self._use_installed = use_installed_button(partial(self._start, installed_only=True))
        self.start_button = button(tr("Dub"), self._start, "primary")

        self._settings: dict[str, Picker] = {
            "source_language": self.source,
            "model": self.model,
            "translator": self.translator,
            "speaker_count": self.speakers,
            "audio_mode": self.audio,
        }
        for name, picker in self._settings.items():
            picker.chosen.connect(partial(self._choose, name))
        series.changed.connect(self._take_series)
        self.target.chosen.connect(self._languages_changed)
        self.voice.chosen.connect(self._refresh)
        self.transcript_only.toggled.connect(self._refresh)

    def _refresh(self) -> None:
        """Show the rows that apply, and ask for the plan."""
        raise NotImplementedError

    def _start(self, installed_only: bool = False) -> None:
        raise NotImplementedError

    def _is_complete(self) -> bool:
        """Whether the subclass's own fields allow a start."""
        raise NotImplementedError

    def _fit(self) -> None:
        self.plan.limit_height(self._plan_room())
        super()._fit()

    def _plan_room(self) -> int:
        """How tall the plan can be, with the dialog's buttons still on the screen."""
        return self.spare_height() + self.plan.heightForWidth(self.plan.width())

    @property
    def _defaults(self) -> Defaults:
        series, underneath = self.series.series, self._session.settings.defaults
        return series.defaults.over(underneath) if series else underneath

    def _take_series(self) -> None:
        if (series := self.series.series) and series.languages:
            first, *self._more_languages = series.languages
            self.target.set_value(first)
        self._languages_changed()

    def _choose(self, name: str, value: Any) -> None:
        self._chosen[name] = value
        if name == "source_language":
            self._forget_translator()
        self._show_settings()

    def _choose_languages(self) -> None:
        def chosen(tags: list[str]) -> None:
            self._more_languages = tags
            self._languages_changed()

        LanguagesDialog(self, self.target.value, self._more_languages, chosen).open()

    def _languages_changed(self) -> None:
        self._forget_translator()
        if self.voice.is_in_catalog:
            self.voice.set_value("")
        self._show_settings()

    def _forget_translator(self) -> None:
        if self.translator.is_in_catalog:
            self._chosen.pop("translator", None)

    def _show_settings(self) -> None:
        defaults = self._defaults
        show_defaults(self._settings, Defaults.chosen(self._chosen), defaults)
        targets = (self.target.value, *self._more_languages)
        serves_all = all(default_translator(defaults, self.source.value, tag) for tag in targets)
        if "translator" not in self._chosen and not serves_all:
            self.translator.set_value("")
        self._refresh()

    def _show_stages(self, recognises: bool, is_translated: bool) -> dict[str, Any]:
        """Show the fields of the stages that will run, and return their choices as arguments of `PlanNewDub`."""
        dubs = not self.transcript_only.isChecked()
        translates = dubs and not is_translated
        self.target.setEnabled(dubs or is_translated)
        for picker, is_used in (
            (self.model, recognises),
            (self.translator, translates),
            (self.voice, dubs),
            (self.audio, dubs),
        ):
            self._options.setRowVisible(picker, is_used)
        more = [tag for tag in self._more_languages if translates and tag != self.target.value]
        self._add_language.setEnabled(translates)
        self._also.setText(", ".join(map(language_name, more)))
        self._form.setRowVisible(self._also_row, bool(more))
        self.translator.set_languages(self.source.value, self.target.value, *more)
        self._targets = [self.target.value, *more]
        return {
            "source_language": self.source.value,
            "target_languages": self._targets if self.target.isEnabled() else [],
            "model": self.model.value if recognises else None,
            "translator": self.translator.value if translates else None,
            "voice": self.voice.value if dubs else None,
            "audio_mode": self.audio.value,
        }

    def _ask_for_plan(self, query: PlanNewDub | None) -> None:
        """Starting is disabled until the plan and its costs are shown. None withdraws the last query."""

        def planned(reply: Reply[PlanSummary]) -> None:
            if query and query is self._query:
                self.plan.show_plan(reply.data)
                self._offer(query, must_download(reply.data), can_skip_downloads(reply.data))

        def refused(error: DubroomError) -> None:
            if query and query is self._query:
                self.plan.show_refusal(error.message)
                self._offer(query, False, error.code is Code.DOWNLOAD_FAILED)

        self._query, self._is_planned = query, False
        self._enable_start()
        if query:
            self._session.send(query, planned, refused, owner=self)

    def _offer(self, query: PlanNewDub, downloads: bool, works_with_installed: bool) -> None:
        dubs = query.voice is not None
        if downloads:
            self.start_button.setText(tr("Download and dub") if dubs else tr("Download and transcribe"))
        else:
            self.start_button.setText(tr("Dub") if dubs else tr("Create") if query.model is None else tr("Transcribe"))
        self._use_installed.setVisible(works_with_installed)
        self._is_planned = True
        self._enable_start()

    def _set_starting(self, is_starting: bool) -> None:
        self._is_starting = is_starting
        self._enable_start()

    def _enable_start(self) -> None:
        allowed = self._is_planned and not self._is_starting and self.series.is_complete and self._is_complete()
        self.start_button.setEnabled(allowed)
        self._use_installed.setEnabled(allowed)

    def _refusal(self, installed_only: bool) -> Callable[[DubroomError], None]:
        """Shows why the start was refused, with a remedy that starts again."""

        def refused(error: DubroomError) -> None:
            self._set_starting(False)
            use_installed = None if installed_only else partial(self._start, installed_only=True)
            self._session.report(error, partial(self._start, installed_only), use_installed=use_installed)

        return refused
