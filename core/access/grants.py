"""Which files Dubroom may read.

A grant is checked on the resolved path, before existence or anything else, so a refusal tells nothing about a file.
The library is never reachable through one.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, insert, select

from core.errors import Code, DubroomError
from core.events import Events, GrantsChanged
from core.files import folded_name, same_file
from core.messages import tr
from core.settings import SettingsFile
from core.store import schema
from core.store.database import Database


@dataclass(frozen=True, slots=True)
class Grant:
    path: str
    is_folder: bool
    """A folder can be read and written, and a file only read."""


class Grants:
    def __init__(self, database: Database, events: Events, settings: SettingsFile, library: Path) -> None:
        self._database = database
        self._events = events
        self._settings = settings
        self._library = library.resolve()

    def all(self) -> list[Grant]:
        with self._database.reading() as connection:
            return [Grant(*row) for row in connection.execute(select(schema.grants).order_by(schema.grants.c.path))]

    def exports_folder(self) -> Path:
        """This folder is always granted, and is made when it is first written to."""
        default = Path.home() / ("Movies" if sys.platform == "darwin" else "Videos") / "Dubroom"
        return Path(os.path.realpath(self._settings.read().exports_folder or default))

    def picked(self, path: str | Path) -> Grant:
        """The grant for a path that a person has picked, before it is saved. A network drive can make this slow."""
        resolved = self.resolve(os.path.abspath(os.path.expanduser(path)), "path", picked=True)
        if not os.path.exists(resolved):
            raise _not_found(resolved, "path")
        return Grant(str(resolved), resolved.is_dir())

    def add(self, path: str | Path) -> Grant:
        return self.save(self.picked(path))

    def save(self, grant: Grant) -> Grant:
        with self._database.transaction() as connection:
            row = {"path": grant.path, "is_folder": grant.is_folder}
            connection.execute(insert(schema.grants).prefix_with("OR REPLACE"), row)
            self._database.after_commit(lambda: self._events.publish(GrantsChanged()))
        return grant

    def revoke(self, path: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(schema.grants).where(schema.grants.c.path == path))
            self._database.after_commit(lambda: self._events.publish(GrantsChanged()))

    def readable(self, path: str | Path, field: str = "videoPath") -> Path:
        """The resolved path of a granted file that exists."""
        resolved = self.resolve(path, field)
        if not self.covers(resolved):
            raise access_required(field)
        if not os.path.isfile(resolved):
            raise _not_found(resolved, field)
        return resolved

    def covers(self, resolved: Path, *, writing: bool = False) -> bool:
        grants = [*self.all(), Grant(str(self.exports_folder()), True)]
        return not _inside(resolved, self._library) and any(
            _inside(resolved, root := Path(grant.path))
            and (grant.is_folder or (not writing and len(resolved.parts) == len(root.parts)))
            for grant in grants
        )

    def resolve(self, path: str | Path, field: str, *, picked: bool = False) -> Path:
        """Refuses what can never be granted: a relative path, a URL, or anything in the library."""
        try:
            expanded = os.path.expanduser(path)
            # Merely resolving a path on another computer makes Windows sign in to it.
            drive = Path(expanded).drive.lower()
            if not os.path.isabs(expanded) or (drive.startswith("\\\\") and not picked and not self._has_share(drive)):
                raise access_required(field)
            resolved = Path(os.path.realpath(expanded))
            # Resolving stops at a loop of links, and would leave any link after it to be followed later.
            if "\0" in expanded or Path(os.path.realpath(resolved)) != resolved or _inside(resolved, self._library):
                raise access_required(field)
        except (OSError, ValueError):
            raise access_required(field) from None
        return resolved

    def _has_share(self, drive: str) -> bool:
        roots = [self.exports_folder(), *(Path(grant.path) for grant in self.all())]
        return any(root.drive.lower() == drive for root in roots)


def access_required(field: str) -> DubroomError:
    message = tr(
        "Dubroom has no access to that path. Pick the file or its folder in Dubroom, under Settings → File access, "
        "and give its full path."
    )
    return DubroomError(Code.PATH_ACCESS_REQUIRED, message, field=field)


def _not_found(path: Path, field: str) -> DubroomError:
    message = tr("There is no file {name} in that folder. Choose a file that exists.", name=path.name)
    return DubroomError(Code.VIDEO_NOT_FOUND, message, field=field)


def _inside(path: Path, root: Path) -> bool:
    """Letter case, and how accents are composed, count only where the file system says that they do."""
    head = Path(*path.parts[: len(root.parts)])
    return head == root or (folded_name(head) == folded_name(root) and same_file(head, root))
