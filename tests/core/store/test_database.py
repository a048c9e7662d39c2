import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, text

from core.commands.projects.history import ProjectHistory
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from core.errors import Code, DubroomError
from core.library import Library
from core.model.history import Actor
from core.store import migrations, schema
from tests.support.projects import add_project, record

ASSISTANT = Actor("assistant")


def set_text(library, project, text_):
    revision = library.projects.get(project.id).revision
    edit = EditSegments(
        project_id=project.id,
        expected_revision=revision,
        request_key=text_,
        operations=[SetText(id=1, target_text=text_)],
    )
    return library.bus.call(edit, ASSISTANT)


def state_of_first_line(library, project):
    project = library.projects.get(project.id)
    return library.recordings.of(project).voicing(project.segments.get(1)).state


def test_the_migrations_build_the_tables_of_today():
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        migrations.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == schema.VERSION
    engine.dispose()


def test_an_older_library_is_backed_up_and_migrated_whole(tmp_path, monkeypatch):
    with Library(tmp_path / "library") as library:
        project = add_project(library)
    released = schema.VERSION
    scripts = shutil.copytree(migrations.FOLDER, tmp_path / "scripts")
    (scripts / "versions" / "9000.py").write_text(
        f"from alembic import op\nimport sqlalchemy as sa\nrevision, down_revision = '9000', '{released}'\n"
        "def upgrade():\n    with op.batch_alter_table('projects', recreate='always') as table:\n"
        "        table.add_column(sa.Column('colour', sa.Text))\n"
    )
    monkeypatch.setattr(migrations, "FOLDER", scripts)
    monkeypatch.setattr(schema, "VERSION", "9000")
    with Library(tmp_path / "library") as library:
        assert library.projects.get(project.id) == project
    with closing(sqlite3.connect(tmp_path / "library" / f"library.{released}.backup")) as backup:
        assert backup.execute("SELECT version_num FROM alembic_version").fetchone() == (released,)
        assert backup.execute("SELECT count(*) FROM lines").fetchone() == (5,)

    monkeypatch.undo()
    with pytest.raises(DubroomError, match=r"A newer Dubroom wrote this library\. Update"):
        Library(tmp_path / "library")


def test_a_damaged_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "library.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(DubroomError, match=r"damaged\. Restore library\.sqlite"):
        Library(tmp_path)
    assert (tmp_path / "library.sqlite").read_bytes() == b"not a database" * 100


def test_one_process_owns_a_library(library):
    with pytest.raises(DubroomError) as caught:
        Library(library.folder)
    assert caught.value.code is Code.LIBRARY_IN_USE


def test_an_edit_on_a_full_disk_changes_nothing_and_works_once_there_is_room(library):
    project = add_project(library)
    with library.database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(DubroomError, match="the disk is full"):
        set_text(library, project, "x" * 199), *(set_text(library, project, f"{n}" * 99) for n in range(99))
    saved = library.projects.get(project.id)
    assert len(library.history.entries(project.id)) == saved.revision - 1
    with library.database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 100000")
    assert set_text(library, project, "room").revision == saved.revision + 1


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-500], lambda data: b"junk" * 500])
def test_a_damaged_recording_just_needs_a_voice(library, damage):
    project = add_project(library)
    record(library, project.id, {1: 1000})
    assert state_of_first_line(library, project) == "voiced"
    (path,) = library.folder.glob("projects/*/recordings/*.wav")
    path.write_bytes(damage(path.read_bytes()))
    assert state_of_first_line(library, project) == "needsVoice"


def test_recordings_are_cleared_only_when_no_history_can_bring_them_back(tmp_path):
    with Library(tmp_path) as library:
        project = add_project(library, 1)
        record(library, project.id, {1: 500})
        for text_, undone in (("dropped", True), ("kept", False), ("redoable", True)):
            set_text(library, project, text_)
            record(library, project.id, {1: 500})
            if undone:
                library.bus.call(ProjectHistory(project_id=project.id, action="undo"))
    assert len(list(tmp_path.glob("projects/*/recordings/*"))) == 4
    Library(tmp_path).close()
    assert len(list(tmp_path.glob("projects/*/recordings/*"))) == 3
    with Library(tmp_path) as library:
        for action in ("redo", "undo", "undo"):
            library.bus.call(ProjectHistory(project_id=project.id, action=action))
            assert state_of_first_line(library, project) == "voiced"
