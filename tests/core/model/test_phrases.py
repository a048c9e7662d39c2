import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.model.phrases import share_out


@pytest.mark.parametrize(
    ("language", "share", "parts"),
    [
        ("es", 0.62, ["Pasaron los días más duros", "a través de las montañas"]),
        ("en", 0.5, ["When it was over,", "we all went home to bed"]),
        ("en", 0.45, ["She asked to see Dr. Lee", "and then she left"]),
        ("de", 0.6, ["Wir fahren morgen früh", "mit dem alten Zug"]),
        ("fr", 0.4, ["Tu viens demain ?", "Je ne sais pas encore"]),
    ],
)
def test_a_text_is_divided_between_its_phrases(language, share, parts):
    assert share_out(" ".join(parts), [share], language) == parts


def test_a_text_without_spaces_is_divided_at_its_punctuation():
    assert share_out("私は昨日、新しい車を買いました。", [0.45], "ja") == ["私は昨日、", "新しい車を買いました。"]


@given(st.lists(st.sampled_from(["the", "dog,", "and", "ran."]), max_size=30), st.lists(st.floats(0, 1), max_size=6))
def test_every_word_is_kept_and_no_part_is_needlessly_empty(words, shares):
    parts = share_out(" ".join(words), sorted(shares), "en")
    assert " ".join(parts).split() == words
    assert (len(parts), sum(map(bool, parts))) == (len(shares) + 1, min(len(words), len(shares) + 1))
