import pytest

from core.model.speech import speakable


@pytest.mark.parametrize(
    "text", ["", "...", "…", "♪ ♪", "(music)", "[ Both screaming !!! ]", "- [laughs] - (sighs)", "（笑）", "*coughs*"]
)
def test_a_cue_without_words_is_not_spoken(text):
    assert speakable(text) == ""


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("(sighs) Fine.", "Fine."),
        ("Fine. (door closes) Go on.", "Fine. Go on."),
        ("- [Ana] It was [applause] late.", "It was late."),
        ("♪ Happy birthday ♪", "Happy birthday"),
        (">> (Narrator): Long ago.", "Long ago."),
        ("そうです。（笑）", "そうです。"),
    ],
)
def test_descriptions_are_left_out(text, spoken):
    assert speakable(text) == spoken


@pytest.mark.parametrize(
    "text",
    [
        "The agency (NASA) agreed.",
        "It costs ten (or so).",
        "We left. (It was already dark.)",
        "That is *really* odd.",
        "2 * 3 * 4 is 24.",
        "-5 degrees",
        "...and then",
    ],
)
def test_asides_and_ordinary_marks_are_spoken(text):
    assert speakable(text) == text


def test_direction_marks_change_nothing_that_is_said():
    assert speakable("\u202b- (צוחק) שלום?\u202c \u200f") == "שלום?"
    assert speakable("\u200f(מוזיקה)\u200f") == ""
