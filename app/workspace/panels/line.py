"""The selected line: what is wrong with it, how its recording fits, and how it is spoken."""

import html
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from app.timecode import format_seconds, format_speed
from app.widgets import Label, column, frame, restyle, row
from app.workspace.badges import PROBLEM_TONES
from app.workspace.document import Document
from app.workspace.fields import TextField
from app.workspace.line_actions import LineActions
from app.workspace.listening_back import VerdictNote
from app.workspace.panels.number_field import NumberField
from app.workspace.panels.tabs import MARGINS
from app.workspace.toolbar import passive, passive_button
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetComment, SetDelivery, SetText
from core.engines.voice.reading.words import spoken_words
from core.messages import mark, tr
from core.model import review
from core.model.approval import can_be_approved
from core.model.change import Change
from core.model.glossary import respeller
from core.model.limits import MAX_COMMENT_LENGTH, MAX_LINE_GAIN_DB, MAX_SPEED, MIN_SPEED
from core.model.pace import budget_chars
from core.model.segment import Author, Segment
from core.model.timing import LONGEST_EARLY_MS, early_ms, heard_speed

_AUTHORS: dict[Author, str] = {
    "engine": mark("Translated by an engine."),
    "person": mark("Translated by a person."),
    "assistant": mark("Translated by an assistant."),
}
_STALE: tuple[review.Problem, ...] = ("outdated", "translationFailed")
_MOST_WORDS_SHOWN = 120
_MOST_CHARACTERS_SHOWN = 600
_AUTOMATIC = 0.45
"""The speed field shows its lowest value, one step below the slowest speed, as Automatic."""


class LinePanel(QWidget):
    def __init__(self, document: Document, actions: LineActions) -> None:
        super().__init__()
        self._document, self._line_actions = document, actions
        self.title, self.facts, self.advice = Label(kind="strong"), Label(kind="muted", wrap=True), Label(wrap=True)
        self.earlier_source = Label(wrap=True)
        self.earlier_source.setTextFormat(Qt.TextFormat.RichText)
        self._notice = frame("", column(self.advice, self.earlier_source, spacing=4, margins=(10, 7)))
        self.spoken = TextField(document, tr("Spoken text"))
        self.spoken.setPlaceholderText(tr("What the voice says instead of the translation, if anything"))
        self.spoken.show_rows(2)
        self.spoken.finished.connect(actions.return_to_lines)
        self.reading = Label(kind="muted", wrap=True)
        self._line_id = 0
        self.speed = NumberField(document, tr("Speed"), (_AUTOMATIC, MAX_SPEED), 0.05, "×", self._speed_edit)
        self.speed.setSpecialValueText(tr("Automatic"))
        self.speed.start_from(1)
        limits = -MAX_LINE_GAIN_DB, MAX_LINE_GAIN_DB
        self.volume = NumberField(document, tr("Volume"), limits, 1, " dB", self._volume_edit)
        named = (part for one in (self.speed, self.volume) for part in (Label(one.accessibleName(), "muted"), one, 10))
        speech = column(Label(self.spoken.accessibleName(), "muted"), self.spoken, self.reading, spacing=3)
        self.comment = TextField(document, tr("Comment"), lambda text: len(text) - MAX_COMMENT_LENGTH)
        self.comment.setPlaceholderText(tr("For reviewers. It is never spoken or shown."))
        self.comment.show_rows(2)
        self.comment.finished.connect(actions.return_to_lines)
        remark = column(Label(self.comment.accessibleName(), "muted"), self.comment, spacing=3)
        self._speech = frame("", column(row(*named, None, spacing=5), speech, remark))
        self.approved = passive(QCheckBox(tr("Approved")))
        self.approved.setToolTip(tr("No job changes an approved line. An edit withdraws the approval."))
        self.approved.clicked.connect(actions.toggle_approval)
        self.keep = passive(QCheckBox(tr("Keep the original sound")))
        self.keep.clicked.connect(actions.toggle_original)
        self.take = passive_button(tr("New take"), actions.new_take)
        self.record = passive_button(tr("Record…"), actions.takes.record, icon_name="microphone")
        self.record.setToolTip(tr("Speak this line yourself"))
        self.import_take = passive_button(tr("Import…"), actions.takes.import_file)
        self.import_take.setToolTip(tr("Use a sound file for this line"))
        self.remove_take = passive_button(tr("Remove the take"), actions.takes.remove)
        self.remove_take.setToolTip(tr("Give the line its voice back"))
        self.confirm_take = passive_button(tr("Confirm the take"), actions.takes.confirm)
        self.verdict = VerdictNote(document)
        self.confirm_source = passive_button(tr("The source is right"), actions.confirm_source)
        self.confirm = passive_button("", actions.confirm)
        self.confirm.setToolTip(tr("The translation is still right for the new source text"))
        self.translate_again = passive_button(tr("Translate again"), actions.translate_again)
        self.confirm_all = passive_button("", actions.confirm_all)
        self.confirm_all.setToolTip(tr("Confirm all outdated translations"))
        self._outdated_count = 0
        remedies = row(self.confirm, self.translate_again, None, spacing=6)
        takes = row(self.record, self.import_take, self.take, self.remove_take, None, spacing=6)
        self._controls = frame("", column(takes, self.keep, self._speech))
        heading = column(row(self.title, None, self.approved), self.facts, spacing=2)
        parts = (
            heading,
            self._notice,
            self.verdict,
            remedies,
            row(self.confirm_all, self.confirm_source, self.confirm_take, None, spacing=6),
            self._controls,
        )
        self.setLayout(column(*parts, None, margins=MARGINS))
        document.states_changed.connect(self._count)
        document.changed.connect(self._follow)
        for signal in (document.selection_changed, document.changed, document.lines_restyled):
            signal.connect(self._show)
        self.verdict.refresh()
        self._count()
        self._show()

    def _follow(self, change: Change) -> None:
        if change.deleted_ids or change.settings:
            self._count()

    def _count(self) -> None:
        self._outdated_count = len(self._document.ids_with("outdated"))

    def _show(self) -> None:
        document, count = self._document, len(self._document.selection)
        line = document.shown.segments.get(document.current_id) if count == 1 else None
        state = document.states.get(line.id) if line else None
        problems = state.problems if state and line and not document.is_being_voiced(line.id) else ()
        self._controls.setVisible(bool(count))
        self._speech.setVisible(bool(line))
        self.keep.setChecked(self._line_actions.keeps_original())
        self.approved.setVisible(bool(count))
        self.approved.setEnabled(not line or line.approved or can_be_approved(line))
        self.approved.setChecked(self._line_actions.are_approved())
        self.confirm_source.setVisible("doubtful" in problems)
        self._show_problems(line, problems)
        self._show_takes()
        if line:
            self.title.setText(tr("Line {number}", number=document.project.segments.number(line.id)))
            self.facts.say(self._facts(line))
            self._show_delivery(line)
            self.spoken.bind(line.spoken_text, partial(self._spoken_edit, line.id), [line.id])
            self.comment.bind(line.comment, partial(self._comment_edit, line.id), [line.id])
        else:
            self.spoken.unbind()
            self.comment.unbind()
            self.title.setText(tr("{count} lines", count=count) if count else tr("No line is selected"))
            hint = tr("Click a line to see how it fits. Double-click its text to correct it, and press Space to play.")
            self.facts.say("" if count else hint)

    def _show_takes(self) -> None:
        takes = self._line_actions.takes
        for control, is_offered in (
            (self.record, takes.can_make()),
            (self.import_take, takes.can_make()),
            (self.take, self._line_actions.can_ask_for_new_take()),
            (self.remove_take, takes.can_remove()),
            (self.confirm_take, takes.can_confirm()),
        ):
            control.setVisible(is_offered)

    def _show_delivery(self, line: Segment) -> None:
        if line.id != self._line_id:
            self.speed.leave()
            self.volume.leave()
            self._line_id = line.id
        self.speed.show_value(line.speed or _AUTOMATIC)
        self.volume.show_value(line.gain_db)
        project = self._document.project
        text = review.text_to_speak(line, respeller(project.dub.glossary))
        said = text and spoken_words(text, project.language, project.dub.part(line.speaker_id).voice)
        is_news = said and said.split() != (line.spoken_text or line.target_text).split()
        self.reading.say(tr("The voice says: “{text}”", text=said[:_MOST_CHARACTERS_SHOWN]) if is_news else "")

    def _show_problems(self, line: Segment | None, problems: tuple[review.Problem, ...]) -> None:
        """With several lines selected, or none, only outdated and failed translations are shown."""
        document = self._document
        outdated, failed = (len(document.ids_with(one, among=document.selection)) for one in _STALE)
        if line:
            advice = [sentence for one in problems for sentence in _advice(one, line)]
        else:
            counts = (outdated, failed) if document.selection else (self._outdated_count, 0)
            problems = tuple(one for one, count in zip(_STALE, counts, strict=True) if count)
            advice = [f"{review.title(one)}: {count}" for one, count in zip(_STALE, counts, strict=True) if count]
        self._notice.setVisible(bool(problems))
        if problems:
            restyle(self._notice, "tone", PROBLEM_TONES[problems[0]])
            self.advice.setText("\n".join(advice))
        self.earlier_source.say(_earlier_source(line.translated_from, line.source_text) if line and outdated else "")
        self.confirm.setText(tr("Confirm") if line else tr("Confirm ({count})", count=outdated))
        self.confirm.setVisible(bool(outdated))
        self.translate_again.setVisible(bool(outdated or failed))
        self.confirm_all.setText(tr("Confirm all ({count})", count=self._outdated_count))
        self.confirm_all.setVisible(self._outdated_count > outdated and bool(outdated or not document.selection))

    def _facts(self, line: Segment) -> str:
        document, window = self._document, format_seconds(line.available_ms)
        delivery, fit = document.delivery(line), document.fit(line)
        facts = [tr("A window of {window}.", window=window)]
        if delivery:
            length, speed = format_seconds(delivery.duration_ms), format_speed(heard_speed(line, delivery))
            facts = [tr("{length} of speech in {window}, at {speed}.", length=length, window=window, speed=speed)]
        if review.heard_take(line):
            facts.insert(0, tr("Own take."))
        if line.overlap_ms:
            facts.append(tr("It goes on while the next line speaks."))
        if fit and (early := early_ms(line, fit)) > LONGEST_EARLY_MS:
            facts.append(tr("It ends {length} before the speaker.", length=format_seconds(early)))
        if fit and fit.overrun_ms:
            facts.append(tr("It runs over by {length}.", length=format_seconds(fit.overrun_ms)))
        if document.settings.target_language:
            room = budget_chars(document.project, line, line.available_ms)
            facts.append(tr("Characters: {count} of about {room}.", count=len(line.target_text), room=room))
        if line.has_words and line.author:
            facts.append(tr(_AUTHORS[line.author]))
        return " ".join(facts)

    def _spoken_edit(self, segment_id: int, text: str) -> EditSegments:
        return self._document.line_edit([SetText(id=segment_id, spoken_text=text.strip())])

    def _comment_edit(self, segment_id: int, text: str) -> EditSegments:
        return self._document.line_edit([SetComment(id=segment_id, comment=text)])

    def _speed_edit(self, speed: float) -> EditSegments:
        return self._document.line_edit([SetDelivery(id=self._line_id, speed=speed if speed >= MIN_SPEED else 0)])

    def _volume_edit(self, volume_db: float) -> EditSegments:
        return self._document.line_edit([SetDelivery(id=self._line_id, volume_db=volume_db)])


def _advice(problem: review.Problem, line: Segment) -> Iterator[str]:
    """The problem with its remedy, and then the words that it is about, if any."""
    if problem == "commented":
        yield tr("Comment: {text}", text=line.comment[:_MOST_CHARACTERS_SHOWN])
        return
    yield f"{review.title(problem)}. {review.remedy(problem, line)}"
    if problem == "doubtful" and line.doubts:
        yield tr("In doubt: {words}", words=", ".join(f"“{line.source_text[start:end]}”" for start, end in line.doubts))
    if problem == "takeOutdated" and line.take_text:
        yield tr("It was made for: “{text}”", text=line.take_text[:_MOST_CHARACTERS_SHOWN])


def _earlier_source(then: str, now: str) -> str:
    """The earlier source text as escaped HTML, with the words that have since changed in bold."""
    old, new = then.split(), now.split()
    blocks = SequenceMatcher(None, old[:_MOST_WORDS_SHOWN], new[: 2 * _MOST_WORDS_SHOWN], False).get_matching_blocks()
    kept = {position for block in blocks for position in range(block.a, block.a + block.size)}
    words = [
        word if at in kept else f"<b>{word}</b>" for at, word in enumerate(map(html.escape, old[:_MOST_WORDS_SHOWN]))
    ]
    shown = " ".join(words) + (" …" if len(old) > _MOST_WORDS_SHOWN else "")
    return tr("The source was: “{text}”", text=shown) if old else ""
