"""The dialog of the Tools menu. Its form comes from the declaration of the command that assistants call too."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from app.dialogs.base import FittedDialog
from app.dialogs.errors import offer_to_replace
from app.files import show_in_folder
from app.formatting import length_text, warnings_text
from app.jobs.row import JobRow, result_path
from app.jobs.titles import TOOL_TITLES
from app.pickers import Picker
from app.session import Session
from app.video_tools.fields import InputFile, label_for, make_field
from app.video_tools.previews import CropPreview, ToolPreview, TrimPreview
from app.widgets import Banner, Form, button, named, row, wide_column
from core.commands.base import Command, Reply
from core.commands.sources import DescribeFile, FileContents
from core.commands.validation import parse
from core.commands.video_tools.base import Result, Running
from core.commands.video_tools.editing import OPERATION_ARGUMENTS
from core.errors import Code, DubroomError, Notice
from core.events import Event, JobChanged
from core.messages import mark, tr
from core.model.job import Job

_FORM_WIDTH = 460
_NOT_FIELDS = ("overwrite", "queue")
"""The dialog asks before it replaces a file, and never waits for a job's answer as an assistant does."""
_MESSAGES_BY_RULE = {
    "type": mark("{field} must be a number, and a whole one for pixels."),
    "required": mark("Fill in {field} first."),
}
_SUGGESTED_ENDINGS = {
    "video_extract_audio": ".mp3",
    "video_extract_frame": "_frame.png",
    "video_extract_frames": "_frames",
    "video_thumbnail": "_thumbnail.jpg",
}


class ToolDialog(FittedDialog):
    """The form for one video tool. Closing it leaves the job running, and the Jobs dialog still shows it."""

    def __init__(self, session: Session, parent: QWidget, command: type[Command[Any]], video: str = "") -> None:
        assert command.tool
        self._name = command.tool.name
        super().__init__(parent, tr(TOOL_TITLES[self._name]))
        self._session = session
        self._command = command
        self._jobs: dict[str, Job] = {}
        self._job_id = ""
        self._path = ""
        self._contents: FileContents | None = None
        schema = command.model_json_schema()
        required = schema["required"]
        names = [name for name in schema["properties"] if name not in _NOT_FIELDS]
        names.sort(key=lambda name: name in ("output_path", "output_directory"))
        self.fields = {name: make_field(session, name, schema["properties"][name], name in required) for name in names}
        self._form = Form(*((label_for(name), field.widget) for name, field in self.fields.items()))
        self._job_row = JobRow(session)
        self._reveal = button(tr("Show in folder"), lambda: show_in_folder(self._path), icon_name="folder")
        self.banner = Banner(self._reveal)
        self.report = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), tr("Result"))
        self.report.setFixedHeight(250)
        self.run_button = button(tr("Run"), self._run, "primary")
        self.previews: dict[str, ToolPreview] = {}
        if "operation" in self.fields:
            self.previews = {"trim": TrimPreview(session, self.fields), "crop": CropPreview(session, self.fields)}
        choices = wide_column(_FORM_WIDTH, self._form)
        parts = (row(choices, *self.previews.values(), spacing=24), self._job_row, self.banner, self.report)
        self.lay_out(*parts, primary=self.run_button, dismiss=tr("Close"), width=580)
        self.report.hide()
        for name, field in self.fields.items():
            if isinstance(field.entry, InputFile):
                field.entry.changed.connect(self._take_video)
                if video:
                    field.entry.set_path(video)
            elif name == "operation" and isinstance(field.entry, Picker):
                field.entry.chosen.connect(self._show_arguments)
                field.entry.set_value("trim")
                self._show_arguments()
        session.event_received.connect(self._follow)

    def _take_video(self, video: str) -> None:
        def described(answer: object) -> None:
            if video == self.fields["video_path"].read():
                self._contents = answer.data if isinstance(answer, Reply) else None  # Run says what is wrong with it.
                self._show_arguments()

        field = self.fields.get("output_path") or self.fields.get("output_directory")
        ending = _SUGGESTED_ENDINGS.get(self._name)
        if ending and field and isinstance(field.entry, QLineEdit) and not field.entry.isModified():
            field.entry.setText(str(Path(video).with_suffix("")) + ending)
        if self.previews:
            self._session.send(DescribeFile(path=video), described, described, owner=self)

    def _show_arguments(self) -> None:
        operation = self.fields["operation"].read()
        for name in {name for names in OPERATION_ARGUMENTS.values() for name in names}:
            self._form.setRowVisible(self.fields[name].widget, name in OPERATION_ARGUMENTS[operation])
        for name, preview in self.previews.items():
            preview.show_video(self._contents if name == operation else None)

    def _run(self, **more: Any) -> None:
        """`more` is `overwrite` once the person agrees, or `start` for the rest of a long transcript."""
        values = {name: field.read() for name, field in self.fields.items() if not field.widget.isHidden()}
        arguments = {name: value for name, value in values.items() if value is not None} | more
        if "start" not in more:
            self.report.clear()
        self.banner.say("")
        self._job_row.show_job(None)
        try:
            command = parse(self._command, arguments)
        except DubroomError as error:
            self._refused(error)
            return
        if self.run_button.hasFocus():
            self.setFocus()  # The focus would pass to Close, where a second Space would shut the dialog.
        self.run_button.setEnabled(False)
        self._session.send(command, self._answered, self._refused)

    def _answered(self, reply: Reply[Result]) -> None:
        if isinstance(reply.data, Running):
            self._job_id = reply.data.job_id
            self._show_job()
        else:
            self.run_button.setEnabled(True)
            self._show(reply.data.model_dump(mode="json"), reply.warnings)

    def _follow(self, event: Event) -> None:
        if isinstance(event, JobChanged):
            self._jobs[event.job.id] = event.job  # A quick job ends before the reply with its id arrives.
            self._show_job()

    def _show_job(self) -> None:
        if job := self._jobs.get(self._job_id):
            self._job_row.show_job(None if job.result else job)
            if not job.active:
                self._job_id = ""
                self.run_button.setEnabled(True)
            if job.result:
                self._show(job.result, job.warnings)

    def _show(self, result: dict[str, Any], notices: Sequence[Notice]) -> None:
        warnings = [warnings_text(notices)] if notices else []
        self._path = result_path(result)
        self._reveal.setVisible(bool(self._path))
        self.report.setVisible(not self._path)
        saved = result.get("output_path") or result.get("output_directory")
        notes = [tr("Saved {name}.", name=Path(saved).name), *warnings] if saved else warnings
        self.banner.say("\n".join(notes), "warning" if warnings else "success")
        if "segments" in result:
            lines = [f"{length_text(line['start'] * 1000)}  {line['text']}" for line in result["segments"]]
        else:
            lines = [f"{label_for(name)}: {_worded(value)}" for name, value in result.items() if value is not None]
        self.report.appendPlainText("" if saved else "\n".join(lines))
        if result.get("next_start"):
            self._run(start=result["next_start"])

    def _refused(self, error: DubroomError) -> None:
        self.run_button.setEnabled(True)
        name = str(error.details.get("field"))
        if offer_to_replace(self, error, lambda: self._run(overwrite=True)):
            return
        if name in self.fields and error.code in (Code.INVALID_INPUT, Code.UNSUPPORTED_FORMAT):
            rule = str(error.details.get("rule"))
            message = tr(_MESSAGES_BY_RULE[rule], field=name) if rule in _MESSAGES_BY_RULE else error.message
            self._reveal.hide()
            # Errors name arguments by their identifiers, so replace those with the fields' labels. Only the first
            # match is replaced, because "start" and "end" may come again as ordinary words.
            for argument in self.fields:
                if argument == name or "_" in argument:
                    message = re.sub(rf"\b{argument}\b", f"“{label_for(argument)}”", message, count=1)
            self.banner.say(message, "danger")
            self.fields[name].entry.setFocus()
        else:
            self._session.report(error)


def _worded(value: object) -> str:
    return tr("Yes") if value is True else tr("No") if value is False else str(value)
