"""The form for the settings that new projects start with: Settings → New projects, and a series' own."""

from dataclasses import fields, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from app.dialogs.background_track import audio_mode_picker
from app.dialogs.engine_picker import EnginePicker
from app.pickers import LanguagePicker, Picker, speaker_count_picker, subtitle_tracks_picker
from app.session import Session
from app.widgets import Form, named
from core.dubbing.series.following import USUAL_SETTINGS
from core.messages import tr
from core.model.defaults import Defaults
from core.model.limits import MAX_DUB_GAIN_DB, MIN_DUCK_DB


def effective(defaults: Defaults) -> dict[str, Any]:
    """What a new project gets for each setting, by name, whether the defaults set it or not."""
    settings = defaults.applied_to(USUAL_SETTINGS)
    return {one.name: getattr(settings, one.name, defaults.translator or "") for one in fields(Defaults)}


def with_choice(defaults: Defaults, underneath: Defaults, name: str, value: Any) -> Defaults:
    """Set one default. A value equal to the inherited one is left unset, so that it follows later changes to that."""
    if value == effective(underneath)[name]:
        return replace(defaults, **{name: None})
    return Defaults.chosen({name: value}).over(defaults)


def show_defaults(pickers: dict[str, Picker], defaults: Defaults, underneath: Defaults) -> None:
    values = effective(defaults.over(underneath))
    for name, picker in pickers.items():
        picker.set_value(values[name])


class DefaultsForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session, defaults: Defaults, underneath: Defaults) -> None:
        super().__init__()
        self.defaults, self._underneath = defaults, underneath
        self.pickers: dict[str, Picker] = {
            "source_language": LanguagePicker(tr("Spoken language"), spoken=True, empty=tr("Detect automatically")),
            "speaker_count": speaker_count_picker(),
            "model": EnginePicker(session, "recogniser"),
            "translator": EnginePicker(session, "translator"),
            "audio_mode": audio_mode_picker(),
            "subtitle_tracks": subtitle_tracks_picker(),
        }
        self.levels = {
            "duck_db": _decibels(tr("Lowered to"), MIN_DUCK_DB, 0),
            "dub_gain_db": _decibels(tr("Dub's volume"), -MAX_DUB_GAIN_DB, MAX_DUB_GAIN_DB),
        }
        self.keep = QCheckBox(tr("Keep the original as a second audio track"))
        show_defaults(self.pickers, defaults, underneath)
        values = effective(defaults.over(underneath))
        for name, picker in self.pickers.items():
            picker.chosen.connect(partial(self._choose, name))
        for name, level in self.levels.items():
            level.setValue(round(values[name]))
            level.valueChanged.connect(partial(self._choose, name))
        self.keep.setChecked(values["keep_original_track"])
        self.keep.toggled.connect(partial(self._choose, "keep_original_track"))
        *first, last = self.pickers.values()
        form = Form(*((one.accessibleName(), one) for one in (*first, *self.levels.values(), last)), ("", self.keep))
        self.setLayout(form)
        self.setMaximumWidth(560)

    def _choose(self, name: str, value: Any) -> None:
        self.defaults = with_choice(self.defaults, self._underneath, name, value)
        self.changed.emit()


def _decibels(name: str, least: float, most: float) -> QSpinBox:
    field = named(QSpinBox(suffix=" dB", minimum=round(least), maximum=round(most)), name)
    field.setKeyboardTracking(False)
    field.setFixedWidth(120)
    return field
