"""The Export dialog's choices: the few that every export needs, and the rest behind More options."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QPushButton, QWidget

from app.crop_frame import SHAPES
from app.export.languages import EACH, SOME, TRACKS, LanguageChoice
from app.icons import icon
from app.pickers import SUBTITLE_TRACK_TITLES, Picker, subtitle_tracks_picker
from app.widgets import Form, Label
from core.dubbing.packages import Package, PackageKind, languages_in_order
from core.media.formats import (
    MULTITRACK_FORMATS,
    SCRIPT_FORMATS,
    SOUND_FORMATS,
    SUBTITLE_FORMATS,
    VIDEO_FORMATS,
    ExportFormat,
    default_format,
)
from core.media.plans import Span
from core.messages import mark, tr
from core.model.caption_style import STYLE_TITLES
from core.model.crop import Crop
from core.model.job import Destination
from core.model.project import Project

_KINDS = {
    "video": (mark("Video"), "video"),
    "sound": (mark("Sound"), "sound"),
    "subtitles": (mark("Subtitles"), "subtitles"),
    "package": (mark("Package"), "archive"),
    "script": (mark("Script"), "file"),
}
_FORMATS: dict[str, tuple[ExportFormat, ...]] = {
    "video": VIDEO_FORMATS,
    "sound": SOUND_FORMATS,
    "subtitles": SUBTITLE_FORMATS,
    "script": SCRIPT_FORMATS,
    "multitrack": VIDEO_FORMATS,
    "youtube": ("wav", "flac", "m4a", "mp3", "ogg"),
    "stems": ("wav", "flac", "m4a", "mp3", "ogg"),
}
_PACKAGES = {
    "multitrack": mark("One video with every language"),
    "youtube": mark("YouTube's multi-language audio"),
    "stems": mark("Stems for a sound editor"),
}
_HINTS = {
    "multitrack": mark("Each language is a tagged audio track and a subtitle track."),
    "youtube": mark("Sound of exactly the video's length, and captions, for each language."),
    "stems": mark("Each language gets its dub and its background, which add up to the mix."),
    "script": mark("A sheet for a reviewer. Bring it back with File → Import corrections."),
}
_PADDED_HINT = mark("Some programs count this format a few hundredths of a second longer. WAV and FLAC are exact.")
_REMEMBERED = ("contents", "text", "stem", "loudness", "burn", "style", "shape")


class ExportForm(QObject):
    """`basic` and `more` are for the dialog to lay out. Call `arrange` once it has."""

    changed = Signal()

    def __init__(
        self, parent: QObject, projects: Sequence[Project], remembered: Mapping[str, Any], *options: tuple[str, QWidget]
    ) -> None:
        super().__init__(parent)
        self.projects = projects
        self._has_picture = any(project.settings.source.has_picture for project in projects)
        self._formats: dict[str, Any] = dict(_of_type(remembered.get("formats"), dict))
        """The format that the person last chose, for each kind of file."""
        settings = projects[0].settings

        self.kinds = QButtonGroup(self)
        for number, (title, icon_name) in enumerate(_KINDS.values()):
            self.kinds.addButton(QPushButton(icon(icon_name), tr(title), autoDefault=False), number)
            self.kinds.button(number).setCheckable(True)
        self.kinds.button(0).setEnabled(self._has_picture)
        self.contents = Picker(tr("Contents"), [(kind, tr(title)) for kind, title in _PACKAGES.items()])
        self._hint = Label(kind="muted", wrap=True)
        wish = remembered.get("languages")
        ticked = [tag for tag in _of_type(remembered.get("ticked"), list) if isinstance(tag, str)]
        self.languages = LanguageChoice(wish if wish in (EACH, TRACKS, SOME) else None, ticked)
        self.format = Picker(tr("Format"))
        translated, source, both = (tr(SUBTITLE_TRACK_TITLES[one]) for one in ("translated", "source", "both"))
        texts = [("translated", translated), ("source", source), ("bilingual", both)]
        self.text = Picker(tr("Text"), texts)
        self.tracks = subtitle_tracks_picker()
        self.tracks.set_value(settings.subtitle_tracks)
        self.burn = Picker(tr("Burn in"), [(None, tr("No captions")), *texts])
        styles = [(name, tr(title)) for name, title in STYLE_TITLES.items()]
        self.style = Picker(tr("Caption style"), [(None, tr("The project's")), *styles])
        shapes = [(aspect, tr(title)) for aspect, title in SHAPES.items()]
        self.shape = Picker(tr("Shape"), [(None, tr("Whole picture")), *shapes])
        self.crop_position = 0.5
        self.stem = Picker(tr("Sound"), _stems())
        self.loudness = Picker(tr("Loudness"), _loudnesses())
        self.loudness.setToolTip(
            tr(
                "In the preview, the dub's voices are as loud as the original's, but no quieter than about −23 LUFS. "
                "Match the original keeps a quiet video quiet."
            )
        )
        self.keep = QCheckBox(tr("Keep the original as a second audio track"))
        self.keep.setChecked(settings.keep_original_track)
        self.credits = QCheckBox(tr("Write the voices' credits"))
        self.credits.setToolTip(
            tr("A text file beside the export, with each voice's licence and the credit it asks for.")
        )

        self.basic = Form(
            (tr("Contents"), self.contents),
            ("", self._hint),
            (tr("Language"), self.languages),
            (tr("Text"), self.text),
            (tr("Format"), self.format),
            label_width=90,
        )
        self.more = Form(
            *options,
            (tr("Shape"), self.shape),
            (tr("Burn in"), self.burn),
            (tr("Caption style"), self.style),
            (tr("Subtitle tracks"), self.tracks),
            (tr("Sound"), self.stem),
            (tr("Loudness"), self.loudness),
            ("", self.keep),
            ("", self.credits),
            label_width=100,
        )
        self._restore(remembered)
        self.kinds.idToggled.connect(lambda _, is_on: self.arrange() if is_on else None)
        self.format.chosen.connect(self.choose_format)
        self.languages.changed.connect(self._show_rows)
        for name in _REMEMBERED:
            getattr(self, name).chosen.connect(self.arrange)

    @property
    def kind(self) -> str:
        """The kind of file, or for a package its own kind."""
        kind = list(_KINDS)[self.kinds.checkedId()]
        return str(self.contents.value) if kind == "package" else kind

    @property
    def is_video(self) -> bool:
        return self.kind in ("video", "multitrack") and self._has_picture

    @property
    def holds_sound(self) -> bool:
        return self.kind not in ("subtitles", "script")

    @property
    def is_transcript(self) -> bool:
        return self.kind == "subtitles" and self.text.value == "source"

    @property
    def crop(self) -> Crop | None:
        return Crop(self.shape.value, self.crop_position) if self.shape.value and self.is_video else None

    def differs_from_plain(self) -> bool:
        """Whether More options holds a choice that the person should see."""
        like = self.package().like
        return bool(like.stem != "mix" or like.loudness or like.burn or like.crop or like.caption_style)

    def package(self, span: Span | None = None) -> Package:
        """The export that the form describes. A choice whose row is hidden is ignored."""

        def shown(field: Picker) -> Any:
            return field.value if self.more.isRowVisible(field) else None

        kind: PackageKind = "multitrack" if self.languages.picker.value == TRACKS else "each"
        like = Destination(
            "",
            subtitle_text=self.text.value if self.kind == "subtitles" else "translated",
            languages=self._languages(),
            stem=shown(self.stem) or "mix",
            credits=self.more.isRowVisible(self.credits) and self.credits.isChecked(),
            loudness=shown(self.loudness),
            burn=shown(self.burn),
            caption_style=shown(self.style),
            start_ms=span.start_ms if span else 0,
            end_ms=span.end_ms if span else None,
            crop=self.crop,
            subtitle_tracks=shown(self.tracks),
            keep_original_track=self.keep.isChecked() if self.is_video else None,
        )
        return Package(self.contents.value if self.kind in _PACKAGES else kind, like, self.format.value)

    def remembered(self) -> dict[str, Any]:
        wish = self.languages.wish
        return {name: getattr(self, name).value for name in _REMEMBERED} | {
            "kind": list(_KINDS)[self.kinds.checkedId()],
            "formats": self._formats,
            "languages": wish,
            "ticked": list(self.languages.languages) if wish == SOME else [],
        }

    def choose_format(self, chosen: ExportFormat | None) -> None:
        """It changes the kind of file too, if the format is another kind's."""
        if chosen and chosen not in _FORMATS[self.kind]:
            number = next(number for number, kind in enumerate(_KINDS) if chosen in _FORMATS.get(kind, ()))
            if self.kinds.button(number).isEnabled():
                self.kinds.button(number).setChecked(True)
        if not chosen or chosen in _FORMATS[self.kind]:
            self._formats[self.kind] = chosen
        self.arrange()

    def arrange(self) -> None:
        kind, source, is_many = self.kind, self.projects[0].settings.source, len(self.projects) > 1
        formats = ("m4a",) if kind == "multitrack" and not self._has_picture else _FORMATS[kind]
        self.format.clear()
        if is_many and self.is_video:
            self.format.addItem(tr("Each video's own"), None)
        for name in formats:
            self.format.addItem("WebM" if name == "webm" else name.upper(), name)
        own = default_format(Path(source.path), self.is_video) if kind == "sound" or self.is_video else None
        wish = self._formats.get(kind)
        self.format.set_value(wish if wish in formats else None if is_many else own)
        self.languages.offer(
            self._tags(),
            as_tracks=kind == "video" or (kind == "sound" and self.format.value in MULTITRACK_FORMATS),
            as_package=kind in _PACKAGES,
            all_at_first=kind in _PACKAGES or is_many,
        )
        self._show_rows()

    def _show_rows(self) -> None:
        kind, is_video = self.kind, self.is_video
        shares_picture = kind == "multitrack" or self.languages.picker.value == TRACKS
        can_burn = is_video and not (shares_picture and len(self._languages()) > 1)
        has_stem = kind in ("video", "sound")
        is_padded = kind == "youtube" and self.format.value not in ("wav", "flac")
        self._hint.setText(tr(_PADDED_HINT) if is_padded else tr(_HINTS[kind]) if kind in _HINTS else "")
        for field, is_shown in (
            (self.contents, kind in _PACKAGES),
            (self._hint, kind in _HINTS),
            (self.languages, len(self._tags()) > 1 and not self.is_transcript),
            (self.text, kind == "subtitles"),
        ):
            self.basic.setRowVisible(field, is_shown)
        for option, is_shown in (
            (self.shape, is_video),
            (self.burn, can_burn),
            (self.style, (can_burn and bool(self.burn.value)) or self.format.value == "ass"),
            (self.tracks, kind == "video"),
            (self.stem, has_stem),
            (self.loudness, self.holds_sound),
            (self.keep, is_video),
            (self.credits, self.holds_sound and not (has_stem and self.stem.value == "background")),
        ):
            self.more.setRowVisible(option, is_shown)
        self.changed.emit()

    def _tags(self) -> list[str]:
        tags = list(dict.fromkeys(tag for project in self.projects for tag in languages_in_order(project)))
        return [tag for tag in tags if tag] or tags

    def _languages(self) -> tuple[str, ...]:
        if self.is_transcript:
            return tuple(dict.fromkeys(project.language for project in self.projects))
        return self.languages.languages

    def _restore(self, remembered: Mapping[str, Any]) -> None:
        for name in _REMEMBERED:
            getattr(self, name).set_value(remembered.get(name))
        kind, has_language = remembered.get("kind"), any(project.language for project in self.projects)
        if not has_language:
            kind = "subtitles"
            self.text.set_value("source")
        elif kind not in list(_KINDS) or kind == "video":
            kind = "video" if self._has_picture else "sound"
        self.kinds.button(list(_KINDS).index(kind)).setChecked(True)


def _stems() -> list[tuple[str, str]]:
    return [
        ("mix", tr("Final mix")),
        ("dub", tr("Dub alone")),
        ("background", tr("Background alone")),
    ]


def _loudnesses() -> list[tuple[Any, str]]:
    return [
        (None, tr("As in the preview")),
        ("original", tr("Match the original")),
        (-14.0, tr("−14 LUFS, for streaming")),
        (-16.0, tr("−16 LUFS, for podcasts")),
        (-23.0, tr("−23 LUFS, for broadcast")),
    ]


def _of_type(value: object, kind: type[Any]) -> Any:
    """The value if it has this type, or else an empty one, since the settings file may have been edited by hand."""
    return value if isinstance(value, kind) else kind()
