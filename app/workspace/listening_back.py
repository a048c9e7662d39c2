"""Listening back, in the workspace: its actions, and what the Line panel says of a line's check."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from app.actions import Action
from app.jobs.start import start_after_plan
from app.widgets import Label, column, row
from app.workspace.document import Document, address
from app.workspace.toolbar import passive_button
from core.commands.dubs.checks import AcceptReadings, CheckSegments
from core.messages import mark, tr
from core.model.verdict import Verdict, VerdictOutcome, is_judged

_TITLES: dict[VerdictOutcome, str] = {
    "passed": mark("Checked"),
    "misread": mark("Misread"),
    "accepted": mark("Accepted"),
    "unintelligible": mark("Can't be checked"),
}
_FINDINGS: dict[VerdictOutcome, str] = {
    "passed": mark("Checked: the recording says what it should."),
    "accepted": mark("The check flagged this recording, and it was accepted."),
    "unintelligible": mark("It can't be checked, because the recogniser understands too little of this voice."),
}
_MOST_CHARACTERS_SHOWN = 600


def outcome_title(outcome: VerdictOutcome) -> str:
    return tr(_TITLES[outcome])


def check_actions(document: Document, parent: QWidget, end_typing: Callable[[], object]) -> list[Action]:
    def check() -> None:
        end_typing()
        command = CheckSegments(**address(document.project), ids=sorted(document.selection) or None)
        document.when_saved(lambda _: start(command))

    def start(command: CheckSegments) -> None:
        verdicts = _verdicts(document)
        if document.survey.is_catching_up or any(not verdict or verdict.is_open for verdict in verdicts):
            start_after_plan(document.session, parent, command)
        elif verdicts:
            document.session.notify(tr("These recordings have all been checked."))
        else:
            document.session.notify(tr("These lines have no recordings yet. Voice them first."))

    line = partial(Action, menu="line", section=4)
    return [
        line("check", lambda: tr("Listen back to the selection") if document.selection else tr("Listen back"),
             check, shortcut="Ctrl+B", icon="ear",
             enabled=lambda: bool(document.language and len(document.project.segments))),
        line("accept", tr("Accept the misread line"), partial(_accept, document, True),
             enabled=lambda: bool(_selected(document, "misread"))),
    ]  # fmt: skip


class VerdictNote(QWidget):
    """For one line, it shows what was heard. For several or none, it counts the checked recordings, if any."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.heard, self.finding = Label(wrap=True), Label(kind="muted", wrap=True)
        self.accept = passive_button(tr("Accept"), partial(_accept, document, True))
        self.accept.setToolTip(tr("The recording is good as it is"))
        self.flag = passive_button(tr("Flag it again"), partial(_accept, document, False))
        self.setLayout(column(self.heard, self.finding, row(self.accept, self.flag, None), spacing=4))
        for signal in (document.selection_changed, document.changed, document.states_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        document = self._document
        verdicts = _verdicts(document)
        outcomes = [verdict and verdict.outcome for verdict in verdicts]
        alone = verdicts[0] if verdicts and len(document.selection) == 1 else None
        self.heard.say(_heard(alone) if alone and alone.outcome in ("misread", "accepted") else "")
        if alone:
            # A misread line needs no finding, because the panel already shows its problem and remedy.
            self.finding.say(tr(_FINDINGS[alone.outcome]) if alone.outcome in _FINDINGS else "")
        elif len(document.selection) == 1:
            self.finding.hide()
        else:
            checked = sum(map(is_judged, verdicts))
            summary = tr("Recordings checked: {count} of {total}.", count=checked, total=len(outcomes))
            self.finding.say(summary if checked else "")
        self.accept.setVisible(bool(document.selection) and "misread" in outcomes)
        self.flag.setVisible(bool(alone and alone.outcome == "accepted"))
        self.setHidden(all(part.isHidden() for part in (self.heard, self.finding, self.accept)))


def _verdicts(document: Document) -> list[Verdict | None]:
    """One for each recording of the selected lines or, with none selected, of all."""
    states = filter(None, map(document.states.get, document.selection or document.states))
    return [state.voicing.verdict for state in states if state.voicing.state == "voiced"]


def _heard(verdict: Verdict) -> str:
    if not verdict.heard:
        return tr("No words were heard.")
    heard = tr("Heard: “{text}”", text=verdict.heard[:_MOST_CHARACTERS_SHOWN])
    words = ", ".join(f"“{word}”" for word in verdict.missed)[:_MOST_CHARACTERS_SHOWN]
    return f"{heard}\n{tr('Listen for: {words}', words=words)}" if words else heard


def _selected(document: Document, outcome: VerdictOutcome) -> list[int]:
    states = ((key, document.states.get(key)) for key in sorted(document.selection))
    return [key for key, state in states if state and (one := state.voicing.verdict) and one.outcome == outcome]


def _accept(document: Document, accepted: bool) -> None:
    if ids := _selected(document, "misread" if accepted else "accepted"):
        document.send(AcceptReadings(**address(document.project), ids=ids, accepted=accepted))
