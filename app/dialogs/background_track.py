"""Choosing what is heard under the dub: an audio mode, or a person's own music-and-effects track."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from app.dialogs.base import FittedDialog
from app.files import choose, granting, media_filter
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Form, Label, button, icon_button, plain_tip, row
from core.access.backgrounds import OFFSET_FIELD
from core.errors import DubroomError
from core.messages import mark, tr
from core.model.project import AudioMode

AUDIO_MODE_TITLES: dict[AudioMode, str] = {
    "auto": mark("Automatic"),
    "separate": mark("Remove its voices"),
    "duck": mark("Lower it under the dub"),
    "replace": mark("Leave it out"),
}
MOST_OFFSET_S = 48 * 3600

TrySetting = Callable[[str, int | None, Callable[[DubroomError], object]], object]
"""Sends a path and an offset, and passes on a refusal."""


def audio_mode_picker() -> Picker:
    picker = Picker(tr("Original sound"), [(mode, tr(title)) for mode, title in AUDIO_MODE_TITLES.items()])
    picker.setToolTip(plain_tip(tr("Automatic removes the voices where it can, and otherwise lowers the sound.")))
    return picker


class BackgroundField(QWidget):
    """The track's name, with buttons to choose and remove it."""

    def __init__(self, session: Session, try_setting: TrySetting, remove: Callable[[], object]) -> None:
        super().__init__()
        self.setAccessibleName(tr("Music and effects"))
        self._session, self._try_setting = session, try_setting
        self.name = ElidedLabel()
        self.choose = button(tr("Choose…"), self._pick)
        self.remove = icon_button("close", tr("Remove the music-and-effects track"), remove)
        self.setLayout(layout := row(self.name, self.remove, self.choose, spacing=4))
        layout.setStretch(0, 1)
        self.show_path("")

    def show_path(self, path: str) -> None:
        self.name.say(Path(path).name or tr("From the video"), "" if path else "muted")
        self.name.setToolTip(plain_tip(path or tr("Choose your own track to hear it in place of the original sound.")))
        self.remove.setVisible(bool(path))

    def take(self, path: str, offset_ms: int | None = None) -> None:
        """`path` is granted. If the file is not as long as the video, the person is asked for its offset."""

        def refused(error: DubroomError) -> None:
            if error.details.get("field") == OFFSET_FIELD:
                OffsetDialog(self, error.message, lambda chosen_ms: self.take(path, chosen_ms)).open()
            else:
                self._session.report(error)

        self._try_setting(path, offset_ms, refused)

    def _pick(self) -> None:
        title = tr("Choose a music-and-effects track")
        choose(self, title, "file", granting(self._session, self, self.take), only=media_filter())


class OffsetDialog(FittedDialog):
    def __init__(self, parent: QWidget, reason: str, chosen: Callable[[int], object]) -> None:
        super().__init__(parent, tr("Line up the music and effects"))
        self.reason = Label(reason, wrap=True)
        self.offset = QDoubleSpinBox(suffix=" s", decimals=3, minimum=-MOST_OFFSET_S, maximum=MOST_OFFSET_S)
        agree = button(tr("Use the track"), self.accept, "primary")
        self.lay_out(self.reason, Form((tr("Offset"), self.offset)), primary=agree)
        self.accepted.connect(lambda: chosen(round(self.offset.value() * 1000)))
        self.offset.setFocus()
        self.offset.selectAll()
