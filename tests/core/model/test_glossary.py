import re

from hypothesis import given
from hypothesis import strategies as st

from core.model.glossary import phrase_pattern
from core.scripts import SPACED_LETTER

LETTERS = "abAİıΣς1 .+中文"


@given(st.lists(st.text(LETTERS, max_size=3).map(str.strip), max_size=6), st.text(LETTERS, max_size=20))
def test_phrases_are_found_as_a_regular_expression_would_find_them(phrases, text):
    edge = f"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"
    choices = "|".join(map(re.escape, sorted(filter(None, phrases), key=len, reverse=True))) or "(?!)"
    expected, pattern = re.compile(f"{edge}(?:{choices}){edge}", re.IGNORECASE), phrase_pattern(tuple(phrases))
    assert pattern.findall(text) == expected.findall(text)
    assert pattern.split(text) == expected.split(text)
    assert pattern.sub(lambda match: f"<{match[0]}>", text) == expected.sub(r"<\g<0>>", text)
