"""Moving a project between computers."""

from dataclasses import replace
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import FilePath, ProjectRef
from core.engines.providers.registry import is_remote
from core.errors import Notice
from core.messages import tr
from core.model.project import Project
from core.store import project_file
from core.store.projects import new_project_id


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
    """Add a file's project, and reply with its id. The person then picks its video, with `ReplaceSource`.

    A provider's engine that the file names is not used until the person sends `ConfirmEngines`.
    """

    exclusive = False

    path: FilePath

    def run(self, context: Context) -> Reply[str]:
        library, project_id = context.library, new_project_id()
        with library.recordings.arriving(project_id):
            project = project_file.read(Path(self.path), project_id, library.recordings)
            paid = _paid_engines(project)
            library.projects.create(replace(project, settings=replace(project.settings, unconfirmed_engines=paid)))
        message = tr(
            "Relink the project to its video, {name}, to preview or export it.", name=project.settings.source.path
        )
        warnings = [Notice("sourceNotLinked", message)]
        if background := project.settings.background:
            message = tr("Choose its music-and-effects track, {name}, again in its settings.", name=background.path)
            warnings.append(Notice("backgroundNotLinked", message))
        return Reply(project.id, warnings=tuple(warnings))


def _paid_engines(project: Project) -> tuple[str, ...]:
    """The providers' engines that the project names."""
    dubs = [dub.settings for dub in project.dubs.values()]
    voices = (part.voice for dub in dubs for part in dub.parts.values())
    named = {project.settings.model, *(dub.translator for dub in dubs), *voices}
    return tuple(sorted(filter(is_remote, named)))
