"""Which files Dubroom may write.

A file appears whole or not at all, never over an input or a project's source or background, and over another file only
when asked. An assistant writes only in granted folders, and overwrites only what Dubroom wrote. A person's own choice
of a name needs no grant, and leaves none.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import delete, func, insert, select

from core.access.grants import Grants, access_required
from core.errors import Code, DubroomError, invalid
from core.files import new_partial, same_file, whole_file, write_error
from core.fingerprint import fingerprint
from core.messages import tr
from core.model.history import Actor
from core.store import schema
from core.store.database import Database
from core.store.projects import Projects

_outputs = schema.outputs.c


class Outputs:
    def __init__(self, database: Database, grants: Grants, projects: Projects) -> None:
        self._database = database
        self._grants = grants
        self._projects = projects

    def permitted(self, path: str | Path, actor: Actor, field: str = "outputPath") -> Path:
        """The resolved path, if the actor may write there at all. Nothing is asked of the disk beyond its links."""
        resolved = self._grants.resolve(path, field, picked=actor.kind == "person")
        if actor.kind != "person" and not self._grants.covers(resolved, writing=True):
            raise access_required(field)
        return resolved

    def check(
        self, path: str | Path, actor: Actor, overwrite: bool, inputs: Sequence[Path] = (), field: str = "outputPath"
    ) -> Path:
        """The resolved path of a file that could be written now. Call it before long work."""
        resolved = self._check_name(path, actor, overwrite, inputs, field)
        try:
            if resolved.parent == self._grants.exports_folder():
                resolved.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                resolved.stat()  # This fails for a name that is too long, and for a loop of links.
            new_partial(resolved).unlink()
        except OSError as error:
            raise write_error(error, resolved) from error
        return resolved

    @contextmanager
    def writing(
        self, path: str | Path, actor: Actor, overwrite: bool, inputs: Sequence[Path] = (), field: str = "outputPath"
    ) -> Iterator[Path]:
        """Yield a temporary file, which takes the final name if the block succeeds and every check still passes."""
        resolved = self.check(path, actor, overwrite, inputs, field)

        def check_again() -> None:
            if self._check_name(resolved, actor, overwrite, inputs, field) != resolved:
                raise access_required(field)

        with whole_file(resolved, check_again) as partial:
            self._note(str(partial), None)
            yield partial
        stamp = _stamp(resolved)
        with self._database.transaction() as connection:
            connection.execute(delete(schema.outputs).where(_outputs.path == str(partial)))
            # Only a fingerprint of the path is kept, since the path may hold a deleted project's name.
            self._note(fingerprint(str(resolved)), stamp)

    def remove_leftovers(self) -> None:
        """Delete the temporary files of an app that was killed while it wrote them."""
        with self._database.reading() as connection:
            paths = connection.scalars(select(_outputs.path).where(_outputs.stamp.is_(None))).all()
        for path in paths:
            with suppress(OSError):
                os.unlink(path)
        with self._database.transaction() as connection:
            connection.execute(delete(schema.outputs).where(_outputs.stamp.is_(None)))

    def _check_name(self, path: str | Path, actor: Actor, overwrite: bool, inputs: Sequence[Path], field: str) -> Path:
        resolved = self.permitted(path, actor, field)
        exists = os.path.exists(resolved)
        sources = [*map(str, inputs), *self._projects.source_paths(), *self._background_paths()]
        if str(resolved) in sources or (exists and any(same_file(resolved, source) for source in sources)):
            raise invalid(field, tr("The output would replace a source file. Choose another name."))
        if not exists:
            return resolved
        if not resolved.is_file():
            raise invalid(field, tr("The output must be a file, and this is a folder or a device. Add a file name."))
        if not overwrite:
            message = tr("{name} already exists. Choose another name, or ask to overwrite it.", name=resolved.name)
            raise DubroomError(Code.OUTPUT_EXISTS, message, field=field)
        if actor.kind != "person" and not self._wrote(resolved):
            message = tr(
                "{name} is not a file that Dubroom wrote, so it stays. Choose another name.", name=resolved.name
            )
            raise DubroomError(Code.OUTPUT_EXISTS, message, field=field)
        return resolved

    def _background_paths(self) -> list[str]:
        path = func.json_extract(schema.projects.c.settings, "$.background.path")
        with self._database.reading() as connection:
            return list(connection.scalars(select(path).where(path.is_not(None))))

    def _wrote(self, path: Path) -> bool:
        query = select(_outputs.stamp).where(_outputs.path == fingerprint(str(path)))
        with self._database.reading() as connection:
            noted: str | None = connection.scalar(query)
        return noted == _stamp(path)

    def _note(self, path: str, stamp: str | None) -> None:
        with self._database.transaction() as connection:
            connection.execute(insert(schema.outputs).prefix_with("OR REPLACE"), {"path": path, "stamp": stamp})


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"
