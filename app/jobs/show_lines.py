"""Leading the person to lines that may belong to another language than the one that their project shows."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from app.actions import Action, show_menu_under
from app.session import Session
from core.commands.base import Reply
from core.commands.projects.library import OpenProject
from core.commands.projects.settings import EditProject, SettingsPatch
from core.languages import language_name
from core.model.project import Project


def lead_to_lines(
    session: Session,
    clicked: QWidget,
    project_id: str,
    lines: Mapping[str, list[int]],
    select: Callable[[list[int]], object],
) -> None:
    """Make a language of `lines` the current one, and `select` its ids. With several, a menu asks which."""

    def opened(language: str, reply: Reply[Project]) -> None:
        if language != reply.data.language and language in reply.data.languages:
            switch = EditProject(project_id=project_id, settings=SettingsPatch(target_language=language))
            session.send(switch, lambda _: select(lines[language]), owner=clicked)
        else:
            select(lines[language])

    def choose(language: str) -> None:
        session.send(OpenProject(project_id=project_id), partial(opened, language), owner=clicked)

    if len(lines) == 1:
        choose(*lines)
    else:
        actions = [Action(tag, language_name(tag), partial(choose, tag), "file") for tag in lines]
        show_menu_under(clicked, actions)
