"""The banner that says which lines of which language block an export."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QPushButton

from app.widgets import Banner, button
from core.commands.export_dialog import Obstacles
from core.languages import language_name
from core.messages import tr

_NAMED_LANGUAGES = 5


class ObstacleBanner(Banner):
    def __init__(
        self, show_lines: Callable[[], object], take_ready_part: Callable[[], object], start_job: Callable[[], object]
    ) -> None:
        """`start_job` starts the job that makes what the lines lack."""
        self.show_button = button(tr("Show lines"), show_lines)
        self._ready_part = button(tr("Only what is ready"), take_ready_part)
        self._fix = button("", start_job)
        super().__init__(self.show_button, self._ready_part, self._fix)

    def show_note(self, text: str, tone: str, fix: str = "") -> None:
        self._offer(text, tone, fix)

    def show_unfinished(self, is_busy: bool, can_clip: bool) -> None:
        text = tr("Part of the video is still being dubbed.") if is_busy else tr("Part of the video is not dubbed yet.")
        self._offer(text, "warning", "" if is_busy else tr("Dub the rest"), self._ready_part if can_clip else None)

    def show_blocked(
        self, obstacles: Obstacles, blocked: Mapping[str, list[int]], is_subtitles: bool, is_busy: bool
    ) -> None:
        lines = []
        for tag, ids in blocked.items():
            outdated = len(obstacles.outdated_ids[tag].intersection(ids))
            written = len(obstacles.written_ids[tag].intersection(ids))
            sentences = [f"{language_name(tag)} ·"] if len(obstacles.dub_ids) > 1 else []
            if (lacking := len(ids) - outdated) and is_subtitles:
                sentences.append(tr("Lines without a translation: {count}.", count=lacking))
            elif lacking:
                sentences.append(tr("Lines without a translation or a voice: {count}.", count=lacking))
            if outdated > written:
                sentences.append(tr("Outdated translations: {count}.", count=outdated - written))
            if written:
                sentences.append(tr("Outdated translations for you to correct or confirm: {count}.", count=written))
            lines.append(" ".join(sentences))
        if len(lines) > _NAMED_LANGUAGES + 1:
            others = ", ".join(map(language_name, list(blocked)[_NAMED_LANGUAGES:]))
            lines[_NAMED_LANGUAGES:] = [tr("Also blocked: {languages}.", languages=others)]
        can_fix = not is_busy and any(not obstacles.written_ids[tag].issuperset(ids) for tag, ids in blocked.items())
        fix = tr("Translate them") if is_subtitles else tr("Dub them")
        self._offer("\n".join(lines), "warning", fix if can_fix else "", self.show_button)

    def _offer(self, text: str, tone: str, fix: str, other: QPushButton | None = None) -> None:
        for one in (self.show_button, self._ready_part):
            one.setVisible(one is other)
        self._fix.setText(fix)
        self._fix.setVisible(bool(fix))
        self.say(text, tone)
