"""What a library tidies in the background as it opens. A kill leaves whatever is undone for the next time."""

from contextlib import nullcontext, suppress
from pathlib import Path

from core.commands.parts import LibraryParts
from core.commands.sources import check_source
from core.errors import DubroomError
from core.model import own_takes

_EVERY_ENTRY = 2**62


def tidy(library: LibraryParts, abandoned_folders: list[Path]) -> None:
    for folder in abandoned_folders:
        library.recordings.delete(folder.name)
    if library.database.needs_compacting():
        library.database.compact()
    for project_id in library.history.shortened():
        with suppress(DubroomError, OSError):
            _sweep_recordings(library, project_id)
    for card in library.projects.cards():
        if not card.settings.source.is_described:
            with suppress(DubroomError):
                check_source(library, card)


def _sweep_recordings(library: LibraryParts, project_id: str) -> None:
    """Delete the recordings that no undo or redo can bring back. It stops as soon as the project is worked on."""
    project = library.projects.get(project_id)

    def is_untouched() -> bool:
        return not library.jobs.has_jobs(project_id) and library.projects.get(project_id).revision == project.revision

    ways = [library.history.steps(project_id, last_id) for last_id in (0, _EVERY_ENTRY)]
    if not is_untouched():
        return  # The project changed while its history was read, so the two may not belong together.
    for path in library.recordings.unused(project, *ways):
        may_be_a_take = path.suffix != ".wav" or path.name.startswith(own_takes.PREFIX)
        # An edit saves an own take inside its transaction, and no job could make it again. Holding off edits for this
        # one file keeps the sweep from deleting a take, or its temporary file, that is being saved right now.
        with library.database.transaction() if may_be_a_take else nullcontext():
            if not is_untouched():
                return
            path.unlink()
    with library.database.transaction():
        if is_untouched():
            library.history.swept(project_id)
