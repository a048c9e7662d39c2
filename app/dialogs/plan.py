"""Shows a job's plan before it starts: its engines, downloads, costs and warnings."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from app.dialogs.base import FittedDialog
from app.formatting import downloads_text, warnings_text, with_model_names
from app.pickers import ENGINE_NAMES
from app.scrolling import FittedScrollArea
from app.widgets import Banner, Label, button, column, named
from core.commands.dubs.plans import PlanSummary
from core.messages import tr

_TALLEST, _SHORTEST = 320, 56
"""The limits, in pixels, of the height at which a plan begins to scroll."""


class PlanView(FittedScrollArea):
    """It is hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__(content := column(), _TALLEST)
        named(self, tr("Plan"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.engines = Label(kind="muted", wrap=True)
        self.costs, self.downloads, self.warnings = Banner(), Banner(), Banner()
        for part in (self.costs, self.downloads, self.warnings, self.engines):
            content.addWidget(part)
        self.hide()

    def show_plan(self, plan: PlanSummary) -> None:
        listed = {download.name for download in plan.downloads}
        ready = {kind: [name for name in names if name not in listed] for kind, names in plan.engines.items()}
        engines = (f"{tr(ENGINE_NAMES[kind])}: {' · '.join(names)}" for kind, names in ready.items() if names)
        downloads = tr("Downloaded once, and kept for next time:") + "\n" + downloads_text(plan.downloads)
        self._say(
            "\n".join(engines),
            warnings_text(plan.costs),
            downloads if plan.downloads else "",
            warnings_text(plan.warnings),
        )

    def show_refusal(self, message: str) -> None:
        self._say("", "", "", with_model_names(message))

    def limit_height(self, room: int) -> None:
        """Scroll rather than outgrow the room that the dialog's other fields leave on the screen."""
        self.keep_within(max(_SHORTEST, min(room, _TALLEST)))

    def _say(self, engines: str, costs: str, downloads: str, warnings: str) -> None:
        self.engines.say(engines)
        self.costs.say(costs, "accent", "cloud")
        self.downloads.say(downloads, "accent", "download")
        self.warnings.say(warnings)
        self.setVisible(bool(engines or costs or downloads or warnings))
        self.updateGeometry()


class PlanDialog(FittedDialog):
    """Asks whether to start a job. `use_installed` starts it without its downloads, where the command allows that."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        plan: PlanSummary,
        answer: str,
        start: Callable[[], object],
        use_installed: Callable[[], object] | None,
    ) -> None:
        super().__init__(parent, title)

        def instead() -> None:
            self.reject()
            assert use_installed
            use_installed()

        self.plan = PlanView()
        agree = button(answer, self.accept, "primary")
        is_optional = use_installed and can_skip_downloads(plan)
        self.lay_out(self.plan, primary=agree, second=use_installed_button(instead) if is_optional else None, width=520)
        self.plan.show_plan(plan)
        self.accepted.connect(lambda: start())
        agree.setFocus()


def use_installed_button(on_click: Callable[[], object]) -> QPushButton:
    made = button(tr("Use what is installed"), on_click)
    made.setToolTip(tr("Download nothing, and use the best models that are already here"))
    return made


def must_download(plan: PlanSummary) -> bool:
    return any(download.is_certain for download in plan.downloads)


def needs_agreement(plan: PlanSummary) -> bool:
    """Whether the plan has a download, a cost or a licence to heed."""
    return bool(plan.downloads or plan.costs or any(notice.code == "voiceLicence" for notice in plan.warnings))


def can_skip_downloads(plan: PlanSummary) -> bool:
    return bool(plan.downloads) and plan.works_with_installed
