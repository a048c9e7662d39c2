"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(**options: Any) -> Column[Any]:
    return Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "projects",
        _required("id", Text, primary_key=True),
        _required("revision", Integer),
        _required("settings", Text),
        _required("source_path", Text),
        _required("segment_count", Integer),
        *(_required(name, Boolean) for name in ("archived", "completed", "needs_sweep")),
        *(_required(name, Float) for name in ("created_at", "updated_at")),
    )
    for name in ("speakers", "segments"):
        op.create_table(
            name, _owner(primary_key=True), _required("id", Integer, primary_key=True), _required("value", Text)
        )
    op.create_table(
        "history",
        _required("id", Integer, primary_key=True),
        _owner(index=True),
        *(_required(name, Text) for name in ("label", "actor_kind", "actor_name")),
        _required("created_at", Float),
        Column("undone_in", Text, index=True),
        _required("change", Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "requests",
        _required("key", Text, primary_key=True),
        _required("fingerprint", Text, index=True),
        _required("reply", Text),
    )
    op.create_table(
        "jobs",
        _required("id", Text, primary_key=True),
        _owner(index=True),
        _required("state", Text, index=True),
        _required("created_at", Float, index=True),
        _required("value", Text),
    )
    op.create_table(
        "results",
        _required("id", Integer, primary_key=True),
        _required("key", Text, index=True),
        _required("value", Text),
    )
    op.create_table("grants", _required("path", Text, primary_key=True), _required("is_folder", Boolean))
    op.create_table("outputs", _required("path", Text, primary_key=True), Column("stamp", Text))
