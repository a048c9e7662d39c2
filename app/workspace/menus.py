"""The workspace's actions. Menus, shortcuts, context menus and buttons all come from these records."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from app.actions import Action
from app.workspace.document import Document
from app.workspace.line_actions import LineActions
from app.workspace.preview.panel import LISTENING
from app.workspace.preview.player import Player
from app.workspace.preview.screen import SUBTITLES, Screen
from app.workspace.table.panel import TablePanel
from app.workspace.table.view import LinesTable
from app.workspace.timeline.dragging import EditModes
from app.workspace.timeline.view import Timeline
from core.messages import tr

_Key = QKeySequence.StandardKey


def scoped(actions: Iterable[Action], workspace: QWidget) -> list[Action]:
    """Limit shortcuts to the workspace, except for undo, redo and those that already have a scope."""
    return [
        action if action.scope or action.id in ("undo", "redo") else replace(action, scope=workspace)
        for action in actions
    ]


def speaker_menu(document: Document, actions: LineActions) -> list[Action]:
    def has_all(speaker_id: int) -> bool:
        return all(row.speaker_id == speaker_id for row in document.selected())

    return [
        Action(
            f"speaker_{one.id}",
            one.name,
            partial(actions.assign, one.name),
            "line",
            checked=partial(has_all, one.id),
        )
        for one in document.project.speakers.values()
    ]


def edit_menu(
    document: Document,
    actions: LineActions,
    table: LinesTable,
    lines: TablePanel,
    editing: QWidget,
    show_history: Callable[[], object],
) -> list[Action]:
    """`editing` holds the table and the timeline. The shortcuts that act on lines work only inside it."""
    edit = partial(Action, menu="edit")
    return [
        Action("import_corrections", tr("Import corrections…"), actions.import_corrections, "file", "Ctrl+I",
               "download", section=1, enabled=lambda: bool(document.project.transcript)),
        edit("undo", tr("Undo"), partial(actions.step_history, "undo"), shortcut=_Key.Undo, icon="undo",
             enabled=partial(actions.can_step_history, "undo")),
        edit("redo", tr("Redo"), partial(actions.step_history, "redo"), shortcut=(_Key.Redo, "Ctrl+Shift+Z"),
             icon="redo", enabled=partial(actions.can_step_history, "redo")),
        edit("history", tr("History"), show_history, icon="clock"),
        edit("copy", tr("Copy the text"), actions.copy, shortcut=_Key.Copy, icon="copy", section=1, scope=editing,
             enabled=lambda: bool(document.selection)),
        edit("select_all", tr("Select all lines"), lambda: document.select(table.lines.ids),
             shortcut=_Key.SelectAll, section=1, scope=editing),
        edit("select_none", tr("Select none"), lambda: document.select([]), shortcut="Ctrl+Shift+A", section=1),
        edit("find", tr("Find"), lines.begin_finding, shortcut=_Key.Find, icon="search", section=2),
        edit("replace", tr("Find and replace"), lines.toggle_replacing, shortcut="Ctrl+R", icon="replace", section=2,
             checked=lambda: not lines.replacing.isHidden()),
    ]  # fmt: skip


def line_menu(
    document: Document, actions: LineActions, table: LinesTable, editing: QWidget, choose_speaker: Callable[[], object]
) -> list[Action]:
    """Their shortcuts work only inside `editing`, apart from those that translate and voice."""
    line = partial(Action, menu="line", scope=editing, enabled=lambda: bool(document.selection))
    takes = actions.takes

    def can_dub() -> bool:
        return bool(document.settings.target_language and len(document.project.segments))

    def either(selected: str, otherwise: str) -> str:
        return selected if document.selection else otherwise

    return [
        line("edit_text", tr("Edit the text"), table.open_editor, shortcut="F2", icon="rename"),
        line("assign", tr("Change the speaker…"), choose_speaker, shortcut="A", icon="person"),
        line("add", tr("Add a line"), actions.add, shortcut="N", icon="plus", section=1, enabled=lambda: True),
        line("split", lambda: tr("Split at the caret") if table.editor.cell else tr("Split at the playhead"),
             actions.split, shortcut=("S", "Alt+Return"), icon="split", section=1, enabled=actions.can_split),
        line("merge", tr("Merge"), actions.merge, shortcut="M", icon="merge", section=1, enabled=actions.can_merge),
        # Qt's standard Delete key is avoided, because on X11 it includes Ctrl+D, which is Dub's shortcut.
        line("delete", tr("Delete"), actions.delete, shortcut=("Del", "Backspace"), icon="trash", section=1),
        line("start_here", tr("Start at the playhead"), partial(actions.trim_to_playhead, "start"), shortcut="I",
             section=2),
        line("end_here", tr("End at the playhead"), partial(actions.trim_to_playhead, "end"), shortcut="O", section=2),
        line("earlier", tr("Move earlier"), partial(actions.nudge, -1), shortcut="Alt+Left", section=2),
        line("later", tr("Move later"), partial(actions.nudge, 1), shortcut="Alt+Right", section=2),
        line("even_out", tr("Even out the pace…"), actions.even_out, icon="even-out", section=2, enabled=can_dub),
        line("translate", lambda: either(tr("Translate the selection"), tr("Translate what is missing")),
             actions.translate, shortcut="Ctrl+T", icon="translate", section=3, enabled=can_dub, scope=None),
        line("voice", lambda: either(tr("Voice the selection"), tr("Voice what is missing")),
             actions.voice, shortcut="Ctrl+G", icon="sound", section=3, enabled=can_dub, scope=None),
        line("confirm", tr("Confirm the translation"), actions.confirm, shortcut="C", icon="check", section=3,
             enabled=actions.can_confirm),
        line("confirm_all", tr("Confirm all outdated translations"), actions.confirm_all, section=3,
             enabled=lambda: bool(document.ids_with("outdated"))),
        line("approve", tr("Approved"), actions.toggle_approval, shortcut="P", section=4, checked=actions.are_approved),
        line("clear_comments", tr("Clear the comment"), actions.clear_comments, section=4,
             enabled=lambda: any(row.comment for row in document.selected())),
        line("new_take", tr("New take"), actions.new_take, shortcut="T", section=3,
             enabled=actions.can_ask_for_new_take),
        line("keep_original", tr("Keep the original sound"), actions.toggle_original, section=3,
             checked=actions.keeps_original),
        line("record_take", tr("Record a take…"), takes.record, shortcut="R", icon="microphone", section=5,
             enabled=takes.can_make),
        line("import_take", tr("Import a take…"), takes.import_file, section=5, enabled=takes.can_make),
    ]  # fmt: skip


def playback_menu(document: Document, player: Player, table: LinesTable) -> list[Action]:
    playback = partial(Action, menu="playback")
    return [
        playback("play", lambda: tr("Pause") if player.rate else tr("Play"), player.toggle, shortcut="Space",
                 icon="play"),
        playback("play_line", tr("Play the line"), lambda: document.when_saved(lambda _: player.play_lines()),
                 shortcut=("Shift+Space", "Ctrl+Return"), icon="play-line",
                 enabled=lambda: bool(document.selection)),
        playback("loop", tr("Loop"), lambda: player.set_looping(not player.looping), shortcut="Ctrl+L", icon="loop",
                 checked=lambda: player.looping),
        playback("reverse", tr("Play backwards"), partial(player.shuttle, -1), shortcut="J", section=1),
        playback("stop", tr("Stop"), player.pause, shortcut="K", section=1),
        playback("forward", tr("Play forwards, then faster"), partial(player.shuttle, 1), shortcut="L", section=1),
        playback("frame_back", tr("Previous frame"), partial(player.step, -1), shortcut=",", icon="frame-back",
                 section=2),
        playback("frame_on", tr("Next frame"), partial(player.step, 1), shortcut=".", icon="frame-on", section=2),
        playback("line_back", tr("Previous line"), partial(table.step, -1), shortcut="Alt+Up", section=2),
        playback("line_on", tr("Next line"), partial(table.step, 1), shortcut="Alt+Down", section=2),
        *(
            playback(f"listen_{key}", tr(name), partial(player.listen_to, key), shortcut=f"Ctrl+{number}", section=3,
                     checked=partial(lambda key: player.listening == key, key))
            for number, (key, name) in enumerate(LISTENING.items(), 1)
        ),
    ]  # fmt: skip


def view_menu(
    document: Document,
    timeline: Timeline,
    screen: Screen,
    lines: TablePanel,
    modes: EditModes,
    focus_next_area: Callable[[], object],
) -> list[Action]:
    view = partial(Action, menu="view")

    def switch(name: str, title: str, icon: str) -> Action:
        is_on = partial(getattr, modes, name)
        return view(name, title, lambda: setattr(modes, name, not is_on()), icon=icon, section=1, checked=is_on)

    return [
        view("zoom_in", tr("Zoom in"), partial(timeline.zoom, 1.6), shortcut=(_Key.ZoomIn, "Ctrl+="), icon="zoom-in"),
        view("zoom_out", tr("Zoom out"), partial(timeline.zoom, 1 / 1.6), shortcut=_Key.ZoomOut, icon="zoom-out"),
        view("zoom_fit", tr("Show the whole timeline"), timeline.zoom_to_fit, shortcut="Ctrl+0", icon="zoom-fit"),
        switch("snap", tr("Snap"), "snap"),
        replace(switch("ripple", tr("Ripple: later lines follow"), "ripple"),
                enabled=lambda: not document.project.unfinished_spans),
        switch("spoken", tr("Subtitles follow the window"), "link"),
        view("attention", tr("Only lines that need attention"), lines.toggle_attention, shortcut="Ctrl+Shift+F",
             section=2, checked=lambda: bool(lines.problem.value)),
        view("next_area", tr("Go to the next area"), focus_next_area, shortcut="F6", section=2),
        *(
            view(f"subtitles_{key}", tr(name), partial(screen.show_subtitles, key), section=3,
                 checked=partial(lambda key: screen.subtitles == key, key))
            for key, name in SUBTITLES.items()
        ),
    ]  # fmt: skip
