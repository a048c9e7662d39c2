"""Exporting the dubbed video, its sound or its subtitles, in one language or all."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLineEdit, QPushButton, QWidget

from app.dialogs.base import Sheet
from app.dialogs.problems import offer_to_replace_several
from app.files import choose, file_name
from app.icons import icon
from app.jobs.lines import lead_to_lines
from app.jobs.obstacles import ObstacleBanner
from app.jobs.row import JobRow
from app.jobs.starting import dub_project, start_after_plan
from app.pickers import Picker
from app.session import Session
from app.widgets import ElidedLabel, Form, button, row
from core.commands.base import Reply
from core.commands.dubs.accepting import OutputFile
from core.commands.dubs.processing import Process
from core.commands.exports import (
    ExportLanguages,
    ExportObstacles,
    ExportProject,
    ExportsFolder,
    Obstacles,
    TranslateLanguages,
)
from core.commands.projects.settings import EditProject, SettingsPatch
from core.dubbing.destinations import CREDITS_SUFFIX, credits_path
from core.errors import DubroomError
from core.events import Event, JobChanged, ProjectChanged, RecordingsChanged
from core.languages import language_name
from core.media.formats import (
    MULTITRACK_FORMATS,
    SOUND_FORMATS,
    SUBTITLE_FORMATS,
    VIDEO_FORMATS,
    default_format,
    format_of,
)
from core.messages import mark, tr
from core.model.job import Destination
from core.model.project import Project

_KINDS = (
    (mark("Video"), "video", VIDEO_FORMATS),
    (mark("Sound"), "sound", SOUND_FORMATS),
    (mark("Subtitles"), "subtitles", SUBTITLE_FORMATS),
)
_VIDEO, _SOUND, _SUBTITLES = range(3)
_EACH, _TRACKS = "each", "tracks"
"""The choices of every language. No language has either as its tag."""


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
        self.languages = Picker(tr("Language"))
        self.format = Picker(tr("Format"))
        translated, source, both = tr("Translated"), tr("Original"), tr("Both languages")
        self.text = Picker(tr("Text"), [("translated", translated), ("source", source), ("bilingual", both)])
        self.text.set_value("translated" if settings.target_language else "source")
        tracks = [("none", tr("None")), ("translated", translated), ("source", source), ("both", both)]
        self.tracks = Picker(tr("Subtitle tracks"), tracks)
        self.tracks.set_value(settings.subtitle_tracks)
        stems = [
            ("mix", tr("The dub and its background")),
            ("dub", tr("The dub alone")),
            ("background", tr("The background alone")),
        ]
        self.stem = Picker(tr("Sound"), stems)
        self.keep = QCheckBox(tr("Keep the original as a second audio track"))
        self.keep.setChecked(settings.keep_original_track)
        self.credits = QCheckBox(tr("Write the voices' credits"))
        self.credits.setToolTip(
            tr("A text file beside the export, with each voice's licence and the credit it asks for.")
        )
        self._credits_chosen = False
        self.name = QLineEdit(maxLength=255)
        self._files = ElidedLabel(kind="muted")
        self._folder = ElidedLabel(str(folder or ""), "muted")
        where = row(self._folder, button(tr("Change…"), self._choose_folder))
        where.setStretch(0, 1)
        self._form = Form(
            (tr("Language"), self.languages),
            (tr("Format"), self.format),
            (tr("Sound"), self.stem),
            (tr("Text"), self.text),
            (tr("Subtitle tracks"), self.tracks),
            ("", self.keep),
            ("", self.credits),
            (tr("File name"), self.name),
            ("", self._files),
            (tr("Folder"), where),
        )
        self.banner = ObstacleBanner(self._reveal, self._clear_obstacles)
        self._job_row = JobRow(session)
        self.export_button = button(tr("Export"), self._export, "primary")
        parts = (row(*self._kinds.buttons()), self._form, self.banner, self._job_row)
        self.lay_out(*parts, primary=self.export_button, width=620)

        self._recheck = QTimer(self, singleShot=True, interval=200)
        self._recheck.timeout.connect(self._check)
        self._kinds.idToggled.connect(self._choose_kind)
        self.languages.chosen.connect(self._rename)
        self.format.chosen.connect(self._rename)
        self.stem.chosen.connect(self._rename)
        self.text.chosen.connect(self._rename)
        self.credits.clicked.connect(self._choose_credits)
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
        self._form.setRowVisible(self.stem, kind != _SUBTITLES)
        self._form.setRowVisible(self.text, kind == _SUBTITLES)
        self._form.setRowVisible(self.tracks, kind == _VIDEO)
        self._form.setRowVisible(self.keep, kind == _VIDEO)
        self._rename()

    def _choose_credits(self) -> None:
        self._credits_chosen = True
        self._refresh()

    def _holds_voices(self) -> bool:
        return self._kinds.checkedId() != _SUBTITLES and self.stem.value != "background"

    def _wants_credits(self) -> bool:
        return self._holds_voices() and self.credits.isChecked()

    def _offer_languages(self) -> None:
        """Several languages can share a file only if its format holds several audio tracks."""
        tags, chosen = self._project.languages, self.languages.value
        self.languages.clear()
        for tag in tags:
            self.languages.addItem(language_name(tag), tag)
        if len(tags) > 1:
            self.languages.addItem(tr("All languages, each in a file of its own"), _EACH)
            if self.format.value in MULTITRACK_FORMATS:
                self.languages.addItem(tr("All languages, as the audio tracks of one file"), _TRACKS)
        wishes = (chosen, _EACH if chosen == _TRACKS else None, self._project.language)
        self.languages.set_value(next((one for one in wishes if one and self.languages.findData(one) >= 0), None))
        self._form.setRowVisible(self.languages, len(tags) > 1 and not self._is_transcript())

    def _is_transcript(self) -> bool:
        return self._kinds.checkedId() == _SUBTITLES and self.text.value == "source"

    def _groups(self) -> list[list[str]]:
        """The languages of each file. The current one comes first, so that it is the track that players start with."""
        tags, chosen = [*dict.fromkeys([self._project.language, *self._project.languages])], self.languages.value
        if self._is_transcript() or chosen is None:
            return [tags[:1]]
        return [[tag] for tag in tags] if chosen == _EACH else [tags if chosen == _TRACKS else [chosen]]

    def _tag(self, languages: list[str]) -> str:
        """What a file's name says of its languages, and of a stem."""
        source, target = self._project.settings.source_language, "multi" if len(languages) > 1 else languages[0]
        tags = {"source": source, "bilingual": f"{target}+{source}"}
        if self._kinds.checkedId() == _SUBTITLES:
            return tags.get(self.text.value, target)
        return target if self.stem.value == "mix" else f"{target}.{self.stem.value}"

    def _names(self) -> list[str]:
        groups, stem, extension = self._groups(), self._bare_name(), self.format.value
        return [f"{stem}.{self._tag(one)}.{extension}" for one in groups] if groups[1:] else [f"{stem}.{extension}"]

    def _rename(self) -> None:
        """Update the file name for the chosen options. If the person typed the name, only its extension changes."""
        self._offer_languages()
        groups, typed = self._groups(), self.name.isModified()
        tag = "" if groups[1:] else self._tag(groups[0])
        stem = self._bare_name() if typed else ".".join(filter(None, (file_name(self._project.settings.name), tag)))
        self.name.setText(f"{stem}.{self.format.value}")
        self.name.setModified(typed)
        self._refresh()

    def _bare_name(self) -> str:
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
            before, self._project = self._project, event.project
            if (before.language, before.languages) != (event.project.language, event.project.languages):
                self._obstacles = None
                self._rename()
        elif isinstance(event, JobChanged) and event.job.project_id == project_id:
            if not event.job.settled:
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

    def _blocked(self) -> dict[str, list[int]]:
        """The lines that block the chosen export, by language."""
        if self._obstacles is None or self._is_transcript():
            return {}
        ids = self._obstacles.subtitle_ids if self._kinds.checkedId() == _SUBTITLES else self._obstacles.dub_ids
        return {tag: ids[tag] for group in self._groups() for tag in group if ids.get(tag)}

    def _refresh(self) -> None:
        obstacles, blocked, is_subtitles = self._obstacles, self._blocked(), self._kinds.checkedId() == _SUBTITLES
        is_empty, jobs = not self._project.transcript, self._session.active_jobs.values()
        orders = [job.order for job in jobs if job.project_id == self._project.id and job.order and job.order.processes]
        is_busy = bool(orders) and {tag for order in orders for tag in order.languages} >= blocked.keys()
        if is_empty:
            self.banner.show_note(tr("There are no lines yet."), "warning", "" if is_busy else tr("Dub"))
        elif obstacles and blocked:
            self.banner.show_blocked(obstacles, blocked, is_subtitles, is_busy)
        else:
            notices = obstacles.notices if obstacles and not is_subtitles else ()
            losses = obstacles.losses.get((self.format.value, self.stem.value), []) if obstacles else []
            text = "\n".join(notice.message for notice in (*notices, *losses))
            self.banner.show_note(text, "warning" if losses else "accent")
        if obstacles and not self._credits_chosen:
            self.credits.setChecked(any(obstacles.needing_credit.intersection(group) for group in self._groups()))
        self._form.setRowVisible(self.credits, self._holds_voices())
        names = self._names()
        names += [name + CREDITS_SUFFIX for name in names if self._wants_credits()]
        self._files.setText(", ".join(names))
        self._form.setRowVisible(self._files, len(names) > 1)
        is_known = bool(obstacles and self.folder and self._bare_name())
        self.export_button.setEnabled(is_known and not (blocked or is_empty))

    def _reveal(self) -> None:
        def select(ids: list[int]) -> None:
            self.lines_wanted.emit(ids)
            self.reject()

        lead_to_lines(self._session, self.banner.show_button, self._project.id, self._blocked(), select)

    def _clear_obstacles(self) -> None:
        project, tags = self._project, list(self._blocked()) or [tag for group in self._groups() for tag in group]
        self.name.setFocus()  # The button is about to be hidden, and the focus would pass to Cancel.
        if self._kinds.checkedId() == _SUBTITLES and project.transcript and project.language:
            start_after_plan(self._session, self, TranslateLanguages(project_id=project.id, languages=tags))
        else:
            dub_project(self._session, self, project.in_language(tags[0]), every_language=len(tags) > 1)

    def _export(self, overwrite: bool = False) -> None:
        self._follow_extension()
        project_id, settings = self._project.id, self._project.settings
        paths = [(self.folder or Path()) / name for name in self._names()]
        command: Process
        if self._project.language:
            like = Destination("", subtitle_text=self.text.value, stem="mix" if self._kinds.checkedId() == _SUBTITLES else self.stem.value, credits=self._wants_credits())
            outputs = [
                OutputFile(path=str(path), languages=tags, like=like) for path, tags in zip(paths, self._groups(), strict=True)
            ]
            command = ExportLanguages(
                project_id=project_id,
                outputs=outputs,
                overwrite=overwrite,
            )
            paths += [credits_path(path) for path in paths if self._wants_credits()]
        else:  # A project that is only a transcript has no language to name.
            command = ExportProject(
                project_id=project_id, output_path=str(paths[0]), overwrite=overwrite, subtitle_text=self.text.value
            )

        def refused(error: DubroomError) -> None:
            self._refresh()
            if not offer_to_replace_several(self._session, self, error, paths, lambda: self._export(overwrite=True)):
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
