"""Projects in several languages that are ready to be dubbed."""

from core.commands.projects.settings import EditProject, SettingsPatch
from core.commands.segments.operations import SetText
from core.commands.segments.review import ReviewProject
from tests.support.jobs import edit
from tests.support.projects import add_project

SOURCES = ("The house is small.", "Many people are here.", "The water is cold.")


def problems(library, project_id, language="de"):
    return first_problems(library.bus.call(ReviewProject(project_id=project_id, language=language)).data)


def first_problems(review):
    """Each line's first problem, by its id."""
    found = {row["id"]: apart_from_length(one["code"] for one in row["problems"]) for row in review["segments"]}
    return {key: codes[0] for key, codes in found.items() if codes}


def apart_from_length(problems):
    """Test lines have a few words in a long window, so most of them end early."""
    return [problem for problem in problems if problem != "endsEarly"]


def change_settings(library, project_id, language=None, **settings):
    library.bus.call(EditProject(project_id=project_id, language=language, settings=SettingsPatch(**settings)))


def untranslated(library, video, translator, languages=("de",), **settings):
    project = add_project(library, 3, video, also=languages[1:], **settings)
    edit(library, project.id, *(SetText(id=key, source_text=text) for key, text in enumerate(SOURCES, 1)))
    for language in languages:
        change_settings(library, project.id, language, translator=translator)
        edit(library, project.id, *(SetText(id=key, target_text="") for key in (1, 2, 3)), language=language)
    return project.id
