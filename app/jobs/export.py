"""Exporting the dubbed video, its sound or its subtitles, and clearing away whatever blocks that."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLineEdit, QPushButton, QWidget

from app.dialogs.base import Sheet
from app.dialogs.problems import offer_to_replace
from app.files import choose, file_name
from app.icons import icon
from app.jobs.row import JobRow
from app.jobs.starting import dub_project
from app.pickers import Picker
from app.session import Session
from app.widgets import Banner, ElidedLabel, Form, button, row
from core.commands.base import Reply
from core.commands.dubs.processing import RetranslateSegments
from core.commands.exports import ExportObstacles, ExportProject, ExportsFolder, Obstacles
from core.commands.projects.settings import EditProject, SettingsPatch
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectChanged, RecordingsChanged
from core.media.formats import SOUND_FORMATS, SUBTITLE_FORMATS, VIDEO_FORMATS, default_format, format_of
from core.messages import mark, tr
from core.model.project import Project

_KINDS = (
    (mark("Video"), "video", VIDEO_FORMATS),
    (mark("Sound"), "sound", SOUND_FORMATS),
    (mark("Subtitles"), "subtitles", SUBTITLE_FORMATS),
)
_VIDEO, _SOUND, _SUBTITLES = range(3)


class ExportDialog(Sheet):
    lines_wanted = Signal(object)

    def __init__(self, session: Session, parent: QWidget, project: Project, folder: Path | None) -> None:
        """`folder` is where the last export went, if there was one."""
        super().__init__(parent, tr("Export"))
        self._session = session
        self._project = project
        self.folder = folder
        self._obstacles: Obstacles | None = None
        settings = project.settings

        self._kinds = QButtonGroup(self)
        for number, (title, icon_name, _) in enumerate(_KINDS):
            self._kinds.addButton(QPushButton(icon(icon_name), tr(title), autoDefault=False), number)
            self._kinds.button(number).setCheckable(True)
        self._kinds.button(_VIDEO).setEnabled(settings.source.has_picture)
        first = _SUBTITLES if not settings.target_language else _VIDEO if settings.source.has_picture else _SOUND
        self._kinds.button(first).setChecked(True)
        self.format = Picker(tr("Format"))
        translated, source, both = tr("Translated"), tr("Original"), tr("Both languages")
        self.text = Picker(tr("Text"), [("translated", translated), ("source", source), ("bilingual", both)])
        self.text.set_value("translated" if settings.target_language else "source")
        tracks = [("none", tr("None")), ("translated", translated), ("source", source), ("both", both)]
        self.tracks = Picker(tr("Subtitle tracks"), tracks)
        self.tracks.set_value(settings.subtitle_tracks)
        self.keep = QCheckBox(tr("Keep the original as a second audio track"))
        self.keep.setChecked(settings.keep_original_track)
        self.name = QLineEdit(maxLength=255)
        self._folder = ElidedLabel(str(folder or ""), "muted")
        where = row(self._folder, button(tr("Change…"), self._choose_folder))
        where.setStretch(0, 1)
        self._form = Form(
            (tr("Format"), self.format),
            (tr("Text"), self.text),
            (tr("Subtitle tracks"), self.tracks),
            ("", self.keep),
            (tr("File name"), self.name),
            (tr("Folder"), where),
        )
        self._show_lines = button(tr("Show lines"), self._reveal)
        self._fix = button("", self._clear_obstacles)
        self.banner = Banner(self._show_lines, self._fix)
        self._job_row = JobRow(session)
        self.export_button = button(tr("Export"), self._export, "primary")
        parts = (row(*self._kinds.buttons()), self._form, self.banner, self._job_row)
        self.lay_out(*parts, primary=self.export_button, width=580)

        self._recheck = QTimer(self, singleShot=True, interval=200)
        self._recheck.timeout.connect(self._check)
        self._kinds.idToggled.connect(self._choose_kind)
        self.format.chosen.connect(self._rename)
        self.text.chosen.connect(self._rename)
        self.name.textChanged.connect(self._refresh)
        self.name.editingFinished.connect(self._follow_extension)
        session.event_received.connect(self._follow)
        if folder is None:
            session.send(ExportsFolder(), lambda reply: self._set_folder(str(reply.data)), owner=self)
        self._job_row.show_job(
            next((job for job in session.active_jobs.values() if job.project_id == project.id), None)
        )
        self._choose_kind()
        self._check()
        self._kinds.button(first).setFocus()

    def _choose_kind(self) -> None:
        kind, source = self._kinds.checkedId(), self._project.settings.source
        self.format.clear()
        for name in _KINDS[kind][2]:
            self.format.addItem("WebM" if name == "webm" else name.upper(), name)
        self.format.set_value(default_format(Path(source.path), has_picture=kind == _VIDEO))
        self._form.setRowVisible(self.text, kind == _SUBTITLES)
        self._form.setRowVisible(self.tracks, kind == _VIDEO)
        self._form.setRowVisible(self.keep, kind == _VIDEO)
        self._rename()

    def _rename(self) -> None:
        """Update the file name for the chosen options. If the person typed the name, only its extension changes."""
        settings = self._project.settings
        source, target = settings.source_language, settings.target_language
        tags = {"source": source, "bilingual": f"{target}+{source}"}
        tag = tags.get(self.text.value, target) if self._kinds.checkedId() == _SUBTITLES else target
        typed = self.name.isModified()
        stem = self._stem() if typed else ".".join(filter(None, (file_name(settings.name), tag)))
        self.name.setText(f"{stem}.{self.format.value}")
        self.name.setModified(typed)
        self._refresh()

    def _stem(self) -> str:
        name = self.name.text().strip()
        return name.rpartition(".")[0] if format_of(Path(name)) else name

    def _follow_extension(self) -> None:
        if (named := format_of(Path(self.name.text().strip()))) and named != self.format.value:
            kind = self._kinds.button(next(number for number, kind in enumerate(_KINDS) if named in kind[2]))
            if kind.isEnabled():
                kind.setChecked(True)
                self.format.set_value(named)
            self._rename()

    def _choose_folder(self) -> None:
        choose(self, tr("Choose a folder"), "folder", self._set_folder, start=self.folder)

    def _set_folder(self, folder: str) -> None:
        self.folder = Path(folder)
        self._folder.setText(folder)
        self._refresh()

    def _follow(self, event: Event) -> None:
        project_id = self._project.id
        if isinstance(event, ProjectChanged) and event.project.id == project_id:
            self._project = event.project
        elif isinstance(event, JobChanged) and event.job.project_id == project_id:
            self._job_row.show_job(None if event.job.state == "succeeded" else event.job)
            self._refresh()
            if event.job.active:
                return
        elif not (isinstance(event, RecordingsChanged) and event.project_id == project_id):
            return
        self._recheck.start()

    def _check(self) -> None:
        def checked(reply: Reply[Obstacles]) -> None:
            self._obstacles = reply.data
            self._refresh()

        self._session.send(ExportObstacles(project_id=self._project.id), checked, owner=self)

    def _blocked_ids(self) -> list[int]:
        if self._obstacles is None:
            return []
        if self._kinds.checkedId() == _SUBTITLES:
            return [] if self.text.value == "source" else self._obstacles.subtitle_ids[self._project.language]
        return self._obstacles.dub_ids[self._project.language]

    def _refresh(self) -> None:
        blocked, is_subtitles = self._blocked_ids(), self._kinds.checkedId() == _SUBTITLES
        is_empty = not len(self._project.segments)
        is_busy = bool(self._job_row.job and self._job_row.job.active)
        self._show_lines.setVisible(bool(blocked))
        self._fix.setVisible((bool(blocked) or is_empty) and not is_busy)
        self._fix.setText(tr("Dub") if is_empty else tr("Translate them") if is_subtitles else tr("Dub them"))
        if is_empty:
            self.banner.say(tr("There are no lines yet."))
        elif blocked and is_subtitles:
            self.banner.say(tr("Lines without a translation: {count}.", count=len(blocked)))
        elif blocked:
            self.banner.say(tr("Lines without a translation or a voice: {count}.", count=len(blocked)))
        else:
            notices = self._obstacles.notices if self._obstacles and not is_subtitles else ()
            self.banner.say(" ".join(notice.message for notice in notices), "accent")
        is_known = bool(self._obstacles and self.folder and self._stem())
        self.export_button.setEnabled(is_known and not (blocked or is_empty or is_busy))

    def _reveal(self) -> None:
        self.lines_wanted.emit(self._blocked_ids())
        self.reject()

    def _clear_obstacles(self) -> None:
        project = self._project
        self.name.setFocus()  # The button is about to be hidden, and the focus would pass to Cancel.
        if self._kinds.checkedId() == _SUBTITLES and len(project.segments) and project.settings.target_language:
            self._session.send(RetranslateSegments(project_id=project.id, missing=True))
        else:
            dub_project(self._session, self, project)

    def _export(self, overwrite: bool = False) -> None:
        self._follow_extension()
        project_id, settings = self._project.id, self._project.settings
        path = str((self.folder or Path()) / f"{self._stem()}.{self.format.value}")
        command = ExportProject(
            project_id=project_id, output_path=path, overwrite=overwrite, subtitle_text=self.text.value
        )

        def refused(error: DubroomError) -> None:
            self._refresh()
            if not offer_to_replace(self, error, lambda: self._export(overwrite=True)):
                self._session.report(error, lambda: self._export(overwrite), project_id)

        def send(_edited: object = None) -> None:
            self._session.send(command, lambda _: self.accept(), refused, owner=self)

        self.export_button.setEnabled(False)
        keep, tracks = self.keep.isChecked(), self.tracks.value
        if self._kinds.checkedId() == _VIDEO and (keep, tracks) != (
            settings.keep_original_track,
            settings.subtitle_tracks,
        ):
            patch = SettingsPatch(keep_original_track=keep, subtitle_tracks=tracks)
            self._session.send(EditProject(project_id=project_id, settings=patch), send, refused, owner=self)
        else:
            send()
