"""Moving a project between computers."""

from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath, ProjectRef
from core.errors import Notice
from core.messages import tr
from core.store import project_file


class SaveProjectFile(Command[None]):
    exclusive = False

    project_id: ProjectRef
    path: FilePath
    overwrite: bool = False

    def run(self, context: Context) -> Reply[None]:
        library = context.library
        with library.outputs.writing(self.path, context.actor, self.overwrite) as partial:
            project_file.write(library.projects.get(self.project_id), library.recordings, partial)
        return Reply(None)


class OpenProjectFile(Command[str]):
    """Gives the new project's id. It grants nothing: the person then picks the video, with `ReplaceSource`."""

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[str]:
        library = context.library
        project = project_file.read(Path(self.path), library.recordings)
        library.projects.create(project)
        message = tr(
            "Relink the project to its video, {name}, to preview or export it.", name=project.settings.source.path
        )
        return Reply(project.id, warnings=(Notice("sourceNotLinked", message),))
