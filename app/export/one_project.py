"""Exporting one project: its video, a clip, its sound, its subtitles, a package or a script."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from app.dialogs.errors import offer_to_replace_several
from app.export.base import ExportDialogBase
from app.export.obstacles import ObstacleBanner
from app.export.time_range import RangeChoice
from app.formatting import warnings_text
from app.jobs.row import JobRow
from app.jobs.show_lines import lead_to_lines
from app.jobs.start import dub_project, start_after_plan
from app.session import Session
from app.timecode import format_time
from app.widgets import Banner, button
from core.commands.base import Reply
from core.commands.dubs.acceptance import OutputFile
from core.commands.export_dialog import ExportObstacles, Obstacles, TranslateLanguages
from core.commands.exports import ExportLanguages
from core.commands.projects.settings import EditProject, SettingsPatch
from core.dubbing.packages import paths_of
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectChanged, RecordingsChanged
from core.files import file_name
from core.media.formats import format_of
from core.media.plans import Span
from core.messages import tr
from core.model.crop import Crop
from core.model.job import Destination
from core.model.project import Project


class ExportDialog(ExportDialogBase):
    lines_wanted = Signal(object)
    crop_chosen = Signal(object)
    """Carries the `Crop` that a video was exported with, or None."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        project: Project,
        folder: Path | None,
        selected_ids: Collection[int] = (),
        crop: Crop | None = None,
    ) -> None:
        """`folder` is where the last export went, if there was one. `crop` is the frame on the preview."""
        part = RangeChoice(project.settings.source.duration_ms, len(selected_ids))
        super().__init__(session, parent, tr("Export"), [project], folder, (tr("Part"), part))
        self.range = part
        self._project = project
        self._selected_ids = list(selected_ids)
        self._asked: ExportObstacles | None = None
        self._obstacles: Obstacles | None = None
        self._extension = ""
        self._is_current = False
        """Whether the obstacles are those of the languages and the range that are chosen now."""
        if crop:
            self.form.shape.set_value(crop.aspect)
            self.form.crop_position = crop.position
        self.name = QLineEdit(maxLength=255)
        self.form.basic.add(tr("File name"), self.name)
        self.banner = ObstacleBanner(self._show_lines, self._take_ready_part, self._start_lacking_work)
        self.cut_banner = Banner(button(tr("Keep lines whole"), self._widen))
        self._job_row = JobRow(session)
        self._recheck = QTimer(self, singleShot=True, interval=200)
        self.finish_layout(self.cut_banner, self.banner, self._job_row)

        self._job_row.lines_wanted.connect(self._leave_for_lines)
        self._recheck.timeout.connect(self._check)
        self.range.changed.connect(self._refresh)
        self.name.textEdited.connect(self._refresh)
        self.name.editingFinished.connect(self._follow_extension)
        session.event_received.connect(self._follow)
        self._job_row.show_job(
            next((job for job in session.active_jobs.values() if job.project_id == project.id), None)
        )

    @property
    def _span(self) -> Span | None:
        return None if self.form.kind == "script" else self.range.span

    @property
    def _is_unfinished(self) -> bool:
        return bool(self._obstacles and self._obstacles.is_unfinished)

    def _destinations(self) -> tuple[Destination, ...]:
        """A name that the person typed is the whole name of a single file, and starts the names of several."""
        package, settings, folder = self.form.package(self._span), self._project.settings, self.folder or Path()
        if not package.like.languages:
            return ()
        files = package.files(folder, self._bare_name(), settings.source, settings.source_language)
        if self.name.isModified() and len(files) == 1:
            return (replace(files[0], path=str(folder / f"{self._bare_name()}.{package.format}")),)
        return files

    def _bare_name(self) -> str:
        if self.name.isModified():
            name = self.name.text().strip()
            return name.rpartition(".")[0] if format_of(Path(name)) else name
        name = file_name(self._project.settings.name)
        if span := self._span:
            name += " " + "-".join(
                format_time(time_ms, 0).replace(":", "_") for time_ms in (span.start_ms, span.end_ms)
            )
        return name

    def _rename(self, files: tuple[Destination, ...]) -> None:
        """If the person typed the name, only its extension changes, and only when the format does."""
        is_typed, extension = self.name.isModified(), self.form.format.value
        if not is_typed or extension != self._extension:
            self.name.setText(Path(files[0].path).name if len(files) == 1 else f"{self._bare_name()}.{extension}")
            self.name.setModified(is_typed)
        self._extension = extension

    def _follow_extension(self) -> None:
        if (named := format_of(Path(self.name.text().strip()))) and named != self.form.format.value:
            self.form.choose_format(named)

    def _follow(self, event: Event) -> None:
        project_id = self._project.id
        if isinstance(event, ProjectChanged) and event.project.id == project_id:
            before, self._project = self._project, event.project
            self.form.projects = [event.project]
            if (before.language, before.languages) != (event.project.language, event.project.languages):
                self._obstacles, self._asked = None, None
                self.form.arrange()
        elif isinstance(event, JobChanged) and event.job.project_id == project_id:
            if not event.job.settled:
                self._job_row.show_job(None if event.job.state == "succeeded" else event.job)
            self._refresh()
            if event.job.active:
                return
        elif not (isinstance(event, RecordingsChanged) and event.project_id == project_id):
            return
        if not self._recheck.isActive():  # A running dub sends events so often that a restarted timer might never fire.
            self._recheck.start()

    def _question(self) -> ExportObstacles:
        languages, ids = list(self.form.package().like.languages), self._selected_ids
        return ExportObstacles(
            project_id=self._project.id,
            languages=languages if self.range.picker.value != "whole" else [],
            span=self._span,
            selected_ids=ids if self.range.picker.value == "lines" else [],
        )

    def _check(self) -> None:
        def checked(reply: Reply[Obstacles]) -> None:
            if asked is self._asked:
                self._obstacles, self._is_current = reply.data, True
                if reply.data.selected_span:
                    self.range.set_span(reply.data.selected_span)
                self._refresh()

        self._asked = asked = self._question()
        self._session.send(asked, checked, owner=self)

    def _blocked(self) -> dict[str, list[int]]:
        """The lines that block the chosen export, by language."""
        form = self.form
        if self._obstacles is None or form.is_transcript or form.kind == "script":
            return {}
        ids = self._obstacles.dub_ids if form.holds_sound else self._obstacles.subtitle_ids
        return {tag: ids[tag] for tag in form.package().like.languages if ids.get(tag)}

    def _refresh(self) -> None:
        super()._refresh()
        if self._question() != self._asked:
            self._is_current = False
            self._check()
        self._suggest_credits([self._obstacles] if self._obstacles else [])
        files, span = self._destinations(), self._span or Span(0, self._project.settings.source.duration_ms)
        self._rename(files)
        self._show_files(paths_of(files), at_least=2)
        self._show_still(self._project, (span.start_ms + span.end_ms) // 2)
        fault = "" if self.form.kind == "script" else self.range.fault
        self._show_obstacles(fault)
        is_known = self._is_current and bool(files and self.folder and self._bare_name() and self._project.transcript)
        self.export_button.setEnabled(is_known and not (fault or self._blocked() or self._is_unfinished))

    def _show_obstacles(self, fault: str) -> None:
        obstacles, blocked, form = self._obstacles, self._blocked(), self.form
        jobs = self._session.active_jobs.values()
        orders = [job.order for job in jobs if job.project_id == self._project.id and job.order and job.order.processes]
        is_busy = bool(orders) and {tag for order in orders for tag in order.languages} >= blocked.keys()
        cuts_lines = obstacles and obstacles.whole_span and self.range.picker.value == "range" and form.holds_sound
        text = tr("An edge of the clip falls inside a line, so only a part of that line would be heard.")
        self.cut_banner.say(text if cuts_lines and not (fault or blocked or self._is_unfinished) else "")
        if not self._project.transcript:
            self.banner.show_note(tr("There are no lines yet."), "warning", "" if is_busy else tr("Dub"))
        elif fault:
            self.banner.show_note(fault, "warning")
        elif obstacles and obstacles.is_unfinished:
            self.banner.show_unfinished(bool(orders), can_clip=bool(obstacles.ready_span) and form.kind != "script")
        elif obstacles and blocked:
            self.banner.show_blocked(obstacles, blocked, not form.holds_sound, is_busy)
        else:
            notices = obstacles.notices if obstacles and form.holds_sound else ()
            sounds = ((form.format.value, file.stem, file.exact_length) for file in self._destinations())
            losses = dict.fromkeys(one for key in sounds if obstacles for one in obstacles.losses.get(key, ()))
            text = warnings_text((*notices, *losses))
            self.banner.show_note(text, "warning" if losses else "accent")

    def _widen(self) -> None:
        if self._obstacles and self._obstacles.whole_span:
            self._unfold.set_unfolded(True)
            self.range.start.setFocus()  # The button is about to be hidden, and the focus would pass to Cancel.
            self.range.set_span(self._obstacles.whole_span)

    def _take_ready_part(self) -> None:
        if self._obstacles and self._obstacles.ready_span:
            self._unfold.set_unfolded(True)
            self.range.choose_range(self._obstacles.ready_span)

    def _show_lines(self) -> None:
        lead_to_lines(self._session, self.banner.show_button, self._project.id, self._blocked(), self._leave_for_lines)

    def _leave_for_lines(self, ids: list[int]) -> None:
        self.lines_wanted.emit(ids)
        self.reject()

    def _start_lacking_work(self) -> None:
        project, tags = self._project, list(self._blocked() or self.form.package().like.languages)
        self.name.setFocus()  # The button is about to be hidden, and the focus would pass to Cancel.
        if self.form.kind == "subtitles" and project.is_transcribed and project.language:
            start_after_plan(self._session, self, TranslateLanguages(project_id=project.id, languages=tags))
        else:
            seen = project.in_language(tags[0]) if tags else project
            dub_project(self._session, self, seen, every_language=len(tags) > 1)

    def _export(self, overwrite: bool = False) -> None:
        self._follow_extension()
        project_id, settings, form, files = self._project.id, self._project.settings, self.form, self._destinations()
        command = ExportLanguages(project_id=project_id, outputs=list(map(OutputFile.of, files)), overwrite=overwrite)

        def refused(error: DubroomError) -> None:
            self._refresh()
            again = partial(self._export, overwrite=True)
            if not offer_to_replace_several(self._session, self, error, paths_of(files), again):
                self._session.report(error, partial(self._export, overwrite), project_id)

        def started(_accepted: object) -> None:
            if form.is_video:
                self.crop_chosen.emit(form.crop)
            self.accept()

        def send(_edited: object = None) -> None:
            self._session.send(command, started, refused, owner=self)

        self.export_button.setEnabled(False)
        keep, tracks = form.keep.isChecked(), form.tracks.value
        if form.kind == "video" and (keep, tracks) != (settings.keep_original_track, settings.subtitle_tracks):
            patch = SettingsPatch(keep_original_track=keep, subtitle_tracks=tracks)
            self._session.send(EditProject(project_id=project_id, settings=patch), send, refused, owner=self)
        else:
            send()
