"""The fields of a video tool's form, each made from an argument's JSON schema."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from app.files import choose, granting, media_filter
from app.pickers import LanguagePicker, Picker
from app.session import Session
from app.timecode import parse_time
from app.widgets import ElidedLabel, button, column, frame, icon_button, named, plain_tip, row
from core.messages import mark, tr

_INPUTS = ("video_path", "audio_path")

LABELS = {
    "video_path": mark("Video"),
    "video_paths": mark("Videos"),
    "audio_path": mark("Video or sound"),
    "output_path": mark("Save as"),
    "output_directory": mark("Save in"),
    "operation": mark("Operation"),
    "width": mark("Width in pixels"),
    "height": mark("Height in pixels"),
    "x": mark("From the left"),
    "y": mark("From the top"),
    "angle": mark("Degrees clockwise"),
    "start": mark("Start in seconds"),
    "end": mark("End in seconds"),
    "timestamp": mark("Time in seconds"),
    "interval": mark("Seconds apart"),
    "filter_type": mark("Filter"),
    "amount": mark("Strength"),
    "format": mark("Format"),
    "output_format": mark("Format"),
    "audio_format": mark("Format"),
    "bitrate": mark("Bit rate"),
    "language": mark("Language"),
    "resize": mark("Resize"),
    "crop": mark("Crop"),
    "rotate": mark("Rotate"),
    "trim": mark("Trim"),
    "filter": mark("Apply a filter"),
    "convert": mark("Convert"),
    "blur": mark("Blur"),
    "sharpen": mark("Sharpen"),
    "grayscale": mark("Greyscale"),
    "sepia": mark("Sepia"),
    "invert": mark("Invert"),
    "brightness": mark("Brightness"),
    "contrast": mark("Contrast"),
    "mirror_horizontal": mark("Mirror left to right"),
    "mirror_vertical": mark("Mirror top to bottom"),
    "duration": mark("Length in seconds"),
    "fps": mark("Frames a second"),
    "frame_count": mark("Frames"),
    "codec": mark("Picture codec"),
    "video_codec": mark("Picture codec"),
    "audio_codec": mark("Sound codec"),
    "has_audio": mark("Has sound"),
    "file_size_mb": mark("Size in MB"),
    "rotation": mark("Degrees clockwise"),
    "hdr": mark("HDR"),
    "is_valid": mark("Plays to the end"),
    "reason": mark("Reason"),
}


def label_for(name: str) -> str:
    """The label for an argument, one of its options, or a key of a result."""
    return tr(LABELS[name]) if name in LABELS else name.replace("_", " ").capitalize()


@dataclass(frozen=True, slots=True)
class ArgumentField:
    widget: QWidget
    entry: QWidget
    """The part of `widget` that takes the focus."""
    read: Callable[[], Any]
    """Returns the field's value, or None if the field is empty."""


def make_field(session: Session, name: str, schema: dict[str, Any], required: bool) -> ArgumentField:
    schema = next((option | schema for option in schema.get("anyOf", ()) if option["type"] != "null"), schema)
    required = required or name == "angle"  # The angle is shown only for the operation that needs it.
    default = "" if required else tr("Automatic") if schema.get("default") is None else str(schema["default"])
    if name == "language":
        languages = LanguagePicker(label_for(name), spoken=True, empty=tr("Detect automatically"))
        return ArgumentField(languages, languages, lambda: languages.value or None)
    if "enum" in schema:
        options = [(option, option.upper() if "format" in name else label_for(option)) for option in schema["enum"]]
        is_optional = not required and "format" in name
        picker = Picker(label_for(name), [(None, tr("Automatic")), *options] if is_optional else options)
        return ArgumentField(picker, picker, lambda: picker.value)
    if schema["type"] == "array":
        return _file_list(session, name)
    if name in _INPUTS:
        file = InputFile(session, label_for(name))
        return ArgumentField(file, file, lambda: file.path or None)
    entry = named(QLineEdit(placeholderText=default), label_for(name))
    if name.startswith("output_"):
        return _output_path(name, entry)
    if schema["type"] in ("integer", "number"):
        return ArgumentField(entry, entry, lambda: _number(entry.text().strip()))
    return ArgumentField(entry, entry, lambda: entry.text().strip() or None)


def _number(text: str) -> float | str | None:
    """Text that isn't a number is passed on for the command to refuse. A decimal point works in every locale."""
    if ":" in text and (time_ms := parse_time(text)) is not None:
        return time_ms / 1000
    for locale in (QLocale.c(), QLocale()):
        locale.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
        value, is_number = locale.toDouble(text)
        if is_number:
            return int(value) if value.is_integer() else value
    return text or None


class InputFile(QWidget):
    """The chosen file's name, with the button that chooses it. A path can't be typed, because only a pick grants it."""

    changed = Signal(str)

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.path = ""
        self.name = ElidedLabel(tr("None chosen"), "muted")
        grant = granting(session, self, self.set_path)
        pick = button(tr("Choose…"), lambda: choose(self, title, "file", grant, only=media_filter()))
        self.setLayout(layout := row(self.name, pick))
        layout.setStretch(0, 1)
        self.setFocusProxy(pick)

    def set_path(self, path: str) -> None:
        self.path = path
        self.name.say(Path(path).name, "strong")
        self.name.setToolTip(plain_tip(path))
        self.changed.emit(path)


def _output_path(name: str, entry: QLineEdit) -> ArgumentField:
    def browse() -> None:
        start = Path(entry.text()) if entry.text() else None
        choose(entry, label_for(name), "save" if name == "output_path" else "folder", entry.setText, start=start)

    return ArgumentField(
        frame("", row(entry, button(tr("Choose…"), browse))), entry, lambda: entry.text().strip() or None
    )


def _file_list(session: Session, name: str) -> ArgumentField:
    files = named(QListWidget(), label_for(name), "rows")
    files.setFixedHeight(150)

    def move(step: int) -> None:
        if 0 <= (place := files.currentRow() + step) < files.count() and files.currentItem():
            files.insertItem(place, files.takeItem(files.currentRow()))
            files.setCurrentRow(place)

    def add() -> None:
        choose(files, label_for(name), "files", granting(session, files, files.addItem), only=media_filter())

    buttons = column(
        icon_button("plus", tr("Add videos…"), add),
        icon_button("chevron-up", tr("Move up"), lambda: move(-1)),
        icon_button("chevron-down", tr("Move down"), lambda: move(1)),
        icon_button("trash", tr("Remove"), lambda: files.takeItem(files.currentRow())),
        None,
        spacing=2,
    )
    return ArgumentField(
        frame("", row(files, buttons)), files, lambda: [files.item(at).text() for at in range(files.count())] or None
    )
