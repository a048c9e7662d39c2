"""The tables as they are today. Changing them takes a migration in `migrations/versions`, and a new `VERSION`."""

from typing import Any

from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

VERSION = "0003"

metadata = MetaData()


def _owner(*, primary_key: bool) -> Column[Any]:
    reference = ForeignKey("projects.id", ondelete="CASCADE")
    return Column("project_id", Text, reference, primary_key=primary_key, index=not primary_key)


def _series() -> Column[Any]:
    return Column("series_id", Text, ForeignKey("series.id", ondelete="CASCADE"), nullable=False, index=True)


projects = Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("settings", Text, nullable=False),
    Column("source_path", Text, nullable=False),
    Column("segment_count", Integer, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("completed", Boolean, nullable=False),
    Column("needs_sweep", Boolean, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("updated_at", Float, nullable=False),
)

speakers = Table(
    "speakers",
    metadata,
    _owner(primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("value", Text, nullable=False),
)

lines = Table(
    "lines",
    metadata,
    _owner(primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("value", Text, nullable=False),
    sqlite_with_rowid=False,
)

dubs = Table(
    "dubs",
    metadata,
    _owner(primary_key=True),
    Column("language", Text, primary_key=True),
    Column("value", Text, nullable=False),
    sqlite_with_rowid=False,
)

dub_rows = Table(
    "dub_rows",
    metadata,
    _owner(primary_key=True),
    Column("language", Text, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("value", Text, nullable=False),
    sqlite_with_rowid=False,
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner(primary_key=False),
    Column("label", Text, nullable=False),
    Column("actor_kind", Text, nullable=False),
    Column("actor_name", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("undone_in", Text, index=True),  # An undone entry has its project's id here, which indexes the redo stack.
    Column("change", Text, nullable=False),
    sqlite_autoincrement=True,
)

requests = Table(
    "requests",
    metadata,
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False, index=True),
    Column("reply", Text, nullable=False),  # This is emptied when the project is deleted, and the key stays taken.
    Column("project_id", Text, index=True),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _owner(primary_key=False),
    Column("state", Text, nullable=False, index=True),
    Column("created_at", Float, nullable=False, index=True),
    Column("value", Text, nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner(primary_key=False),
    Column("source_path", Text, nullable=False),  # A result with no project may name the file that it came from.
    Column("key", Text, nullable=False, index=True),
    Column("value", LargeBinary, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    Column("path", Text, primary_key=True),
    Column("is_folder", Boolean, nullable=False),
)

outputs = Table(
    "outputs",
    metadata,
    Column("path", Text, primary_key=True),  # A finished file has its path's fingerprint here.
    Column("stamp", Text),  # This is a finished file's size and time, and null for a temporary file.
)

series = Table(
    "series",
    metadata,
    Column("id", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

episodes = Table(
    "episodes",
    metadata,
    _owner(primary_key=True),
    _series(),
    Column("recording", Text),  # This is the digest of the source that was heard, and null until one was.
    Column("learnt_revision", Integer),  # The series' voice samples are of this revision of the project.
    Column("voiceprints", LargeBinary),
)

voice_samples = Table(
    "voice_samples",
    metadata,
    Column("id", Integer, primary_key=True),
    _series(),
    Column("member_id", Text, nullable=False),
    Column("recording", Text, nullable=False),
    Column("voiceprint", LargeBinary, nullable=False),
)

exported_dubs = Table(
    "exported_dubs",
    metadata,
    _owner(primary_key=True),
    Column("language", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("content", Text, nullable=False),  # A fingerprint of all that the export was made from.
    Column("exported_at", Float, nullable=False),
)

dub_states = Table(
    "dub_states",
    metadata,
    _owner(primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("value", Text, nullable=False),
)
