import pytest

from core.engines.translate.lengths import filled_out
from core.engines.translate.networks import Candidate

BEST = Candidate("We saw 2 storms.", -0.30)
FULLER = Candidate("We saw 2 storms of snow.", -0.34)
FULLEST = Candidate("We saw 2 storms of snow and of dust.", -0.38)


@pytest.mark.parametrize(("least_chars", "expected"), [(0, BEST), (26, FULLER), (90, FULLEST)])
def test_a_thin_translation_grows_only_as_far_as_its_line_needs(least_chars, expected):
    assert filled_out([[BEST, FULLER, FULLEST]], least_chars, "en") == [expected]


def test_length_is_never_bought_with_an_unlikely_wording_or_a_lost_number():
    others = [Candidate("We saw a great many storms.", -0.31), Candidate(FULLEST.text, -0.9)]
    assert filled_out([[BEST, *others]], 90, "en") == [BEST]
