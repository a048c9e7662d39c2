"""The selected line: what is wrong with it, how its recording fits, and how it is spoken."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from app.timecode import format_seconds, format_speed
from app.widgets import Label, column, frame, restyle, row
from app.workspace.badges import PROBLEM_TONES
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.panels.tabs import MARGINS
from app.workspace.toolbar import passive, passive_button
from app.workspace.verbs import Verbs
from core.commands.segments.editing import EditSegments, SetText
from core.messages import tr
from core.model import review
from core.model.pace import budget_chars
from core.model.segment import Segment


class LinePanel(QWidget):
    def __init__(self, document: Document, verbs: Verbs) -> None:
        super().__init__()
        self._document, self._verbs = document, verbs
        self.title, self.facts, self.advice = Label(kind="strong"), Label(kind="muted", wrap=True), Label(wrap=True)
        self._notice = frame("", column(self.advice, margins=(10, 7)))
        self.spoken = TextField(document, tr("Spoken text"))
        self.spoken.setPlaceholderText(tr("What the voice says instead of the translation, if anything"))
        self.spoken.show_rows(2)
        self.spoken.finished.connect(verbs.return_to_lines)
        self._speech = frame("", column(Label(self.spoken.accessibleName(), "muted"), self.spoken, spacing=3))
        self.keep = passive(QCheckBox(tr("Keep the original sound")))
        self.keep.clicked.connect(verbs.toggle_original)
        self.take = passive_button(tr("New take"), verbs.new_take)
        self.confirm = passive_button(tr("The source is right"), verbs.confirm_source)
        self._controls = frame("", column(row(self.take, self.keep, None, spacing=14), self._speech))
        heading = column(self.title, self.facts, spacing=2)
        self.setLayout(column(heading, self._notice, row(self.confirm, None), self._controls, None, margins=MARGINS))
        for signal in (document.selection_changed, document.changed, document.lines_restyled):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        document, count = self._document, len(self._document.selection)
        line = document.shown.segments.get(document.current_id) if count == 1 else None
        state = document.states.get(line.id) if line else None
        problems = state.problems if state and line and not document.is_being_voiced(line.id) else ()
        self._controls.setVisible(bool(count))
        self._speech.setVisible(bool(line))
        self.keep.setChecked(self._verbs.keeps_original())
        self.confirm.setVisible("doubtful" in problems)
        self._notice.setVisible(bool(problems))
        if problems:
            restyle(self._notice, "tone", PROBLEM_TONES[problems[0]])
            self.advice.setText("\n".join(f"{review.title(one)}. {review.remedy(one)}" for one in problems))
        if line:
            self.title.setText(tr("Line {id}", id=line.id))
            self.facts.say(self._facts(line))
            self.spoken.bind(line.spoken_text, partial(self._spoken_edit, line.id), [line.id])
        else:
            self.spoken.unbind()
            self.title.setText(tr("{count} lines", count=count) if count else tr("No line is selected"))
            hint = tr("Click a line to see how it fits. Double-click its text to correct it, and press Space to play.")
            self.facts.say("" if count else hint)

    def _facts(self, line: Segment) -> str:
        document, window = self._document, format_seconds(line.window_ms)
        state, fit = document.states.get(line.id), document.fit(line)
        facts = [tr("A window of {window}.", window=window)]
        if state and fit:
            length, speed = format_seconds(state.voicing.duration_ms or 0), format_speed(fit.applied_acceleration)
            facts = [tr("{length} of speech in {window}, at {speed}.", length=length, window=window, speed=speed)]
        if fit and fit.overrun_ms:
            facts.append(tr("It runs over by {length}.", length=format_seconds(fit.overrun_ms)))
        if document.settings.target_language:
            room = budget_chars(document.project, line, line.window_ms)
            facts.append(tr("Characters: {count} of about {room}.", count=len(line.target_text), room=room))
        return " ".join(facts)

    def _spoken_edit(self, segment_id: int, text: str) -> EditSegments:
        return self._document.line_edit([SetText(id=segment_id, spoken_text=text.strip())])
