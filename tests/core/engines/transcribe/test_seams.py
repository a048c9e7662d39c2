"""The edges of a stretch that is recognised on its own."""

from types import SimpleNamespace

from core.engines.transcribe.sentences import Word
from core.engines.transcribe.transcript import Transcript


def test_a_word_that_is_timed_past_its_lines_end_is_not_heard_again_in_the_next_stretch():
    words = [Word(0, 700, " Many", "en"), Word(900, 1300, " years.", "en"), Word(3000, 4000, " Then.", "en")]

    def heard(wanted):
        one_speaker = SimpleNamespace(label=list)
        return Transcript(one_speaker, [(1050, 2900)], wanted).add(words, 5000)[0]

    whole = heard((0, 5000))
    assert heard((0, whole[0].end_ms)) + heard((whole[0].end_ms, 5000)) == whole
