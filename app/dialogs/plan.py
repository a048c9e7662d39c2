"""Shows a job's plan before it starts: its engines, downloads, costs and warnings."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from app.dialogs.base import Sheet
from app.formatting import downloads_text
from app.pickers import ENGINE_NAMES
from app.widgets import Banner, Label, button, column, frame, named
from core.commands.dubs.planning import PlanSummary
from core.messages import tr

_TALLEST, _SHORTEST = 320, 56
"""The limits, in pixels, of the height at which a plan begins to scroll."""


class PlanView(QScrollArea):
    """It is hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        named(self, tr("Plan"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._tallest = _TALLEST
        self.engines = Label(kind="muted", wrap=True)
        self.costs, self.downloads, self.warnings = Banner(), Banner(), Banner()
        self._column = column(self.costs, self.downloads, self.warnings, self.engines)
        self.setWidget(frame("", self._column))
        self.hide()

    def show_plan(self, plan: PlanSummary) -> None:
        listed = {download.name for download in plan.downloads}
        ready = {kind: [name for name in names if name not in listed] for kind, names in plan.engines.items()}
        engines = (f"{tr(ENGINE_NAMES[kind])}: {' · '.join(names)}" for kind, names in ready.items() if names)
        downloads = tr("Downloaded once, and kept for next time:") + "\n" + downloads_text(plan.downloads)
        self._say(
            "\n".join(engines),
            "\n".join(notice.message for notice in plan.costs),
            downloads if plan.downloads else "",
            "\n".join(notice.message for notice in plan.warnings),
        )

    def show_refusal(self, message: str) -> None:
        self._say("", "", "", message)

    def keep_within(self, height: int) -> None:
        """Scroll rather than grow past this height, so that the dialog's buttons stay on the screen."""
        if (tallest := max(_SHORTEST, min(height, _TALLEST))) != self._tallest:
            self._tallest = tallest
            self.updateGeometry()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return min(self._column.totalHeightForWidth(width), self._tallest)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def _say(self, engines: str, costs: str, downloads: str, warnings: str) -> None:
        self.engines.say(engines)
        self.costs.say(costs, "accent", "cloud")
        self.downloads.say(downloads, "accent", "download")
        self.warnings.say(warnings)
        self.setVisible(bool(engines or costs or downloads or warnings))
        self.updateGeometry()


class PlanDialog(Sheet):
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
