from core.library import Library
from core.store import projects
from tests.support.projects import add_project


def test_a_language_is_parsed_once_and_only_when_it_is_used(tmp_path, monkeypatch):
    with Library(tmp_path) as library:
        saved = add_project(library, 3, also=("fr", "it"))
    parsed, parse = [], projects._dub_rows
    monkeypatch.setattr(projects, "_dub_rows", lambda array: parsed.append(array) or parse(array))
    with Library(tmp_path) as library:
        project = library.projects.get(saved.id)
        assert (project.segments.get(2).target_text, len(project.segments), len(parsed)) == ("Zeile 2.", 3, 1)
    assert project == saved and len(parsed) == 3
