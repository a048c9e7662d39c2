"""The words and colours in which a card shows how far each language has come."""

from dataclasses import dataclass

from core.languages import language_name
from core.messages import mark, tr
from core.model.dub_state import DubState, StateName
from core.store.dub_states import States

_LOOKS: dict[StateName, tuple[str, str]] = {
    "outdated": (mark("Outdated"), "warning"),
    "untranslated": (mark("Untranslated"), "muted"),
    "translated": (mark("Translated"), "text"),
    "dubbed": (mark("Dubbed"), "accent"),
    "exported": (mark("Exported"), "success"),
}
_LACKS: dict[StateName, str] = {
    "outdated": mark("Outdated translations: {count}."),
    "untranslated": mark("Lines without a translation: {count}."),
    "translated": mark("Lines without a voice: {count}."),
}


@dataclass(frozen=True, slots=True)
class Chip:
    text: str
    colour: str


def state_chips(states: States, line_count: int) -> list[Chip]:
    """One for each state, the least finished first. They name their languages unless all are in one state."""
    groups = {name: [tag for tag, state in states.items() if tag and state.name == name] for name in _LOOKS}
    groups = {name: tags for name, tags in groups.items() if tags}
    chips = []
    for name, tags in groups.items():
        title, colour = _LOOKS[name]
        text, lacking = tr(title), sum(states[tag].lacking for tag in tags)
        if name == "untranslated" and lacking < line_count * len(tags):
            text = tr("Partly translated")
        chips.append(Chip(f"{', '.join(tags).upper()} · {text}" if len(groups) > 1 else text, colour))
    return chips


def state_lines(states: States) -> list[str]:
    """Each language's state in full, with the number of lines that hold it there."""

    def line(tag: str, state: DubState) -> str:
        lacks = tr(_LACKS[state.name], count=state.lacking) if state.lacking else ""
        return f"{language_name(tag)}: {tr(_LOOKS[state.name][0])}. {lacks}".strip()

    return [line(tag, state) for tag, state in states.items() if tag]
