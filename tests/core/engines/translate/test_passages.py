import pytest

from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.engines.translate.passages import in_whole_sentences, passages


def lines(text, wanted=None):
    parts = enumerate(text.split("|"))
    return tuple(SourceLine(at, part, wanted=wanted in (None, at), follows_on=True) for at, part in parts)


def translated(text, answers, wanted=None, languages=("de", "en"), **options):
    def translate(request):
        yield [Translation(line.id, answers[line.text]) for line in request.lines if line.wanted]

    batches = in_whole_sentences(TranslateRequest("any", *languages, lines(text, wanted), **options), translate)
    return [(one.id, one.text) for batch in batches for one in batch]


@pytest.mark.parametrize(
    ("language", "text", "sizes"),
    [
        ("en", "We left early|and we missed it.|Then it rained.", [2, 1]),
        ("en", "WE LEFT EARLY|AND WE MISSED IT.", [2]),
        ("en", "We flew to|Lisbon last night.", [2]),
        ("en", "Yesterday|I went home.", [2]),
        ("en", "I spoke to Dr.|Smith about it.", [2]),
        ("en", "I was chased...|...by dogs.", [2]),
        ("en", "I was thinking...|Never mind.", [1, 1]),
        ("en", "Storm hits the coast|Thousands lost power.", [1, 1]),
        ("en", "Where are you|- at home.", [1, 1]),
        ("en", "We left early|and we missed it", [2]),
        ("de", "Ich habe das alte|Fahrrad verkauft.", [2]),
        ("zh", "我昨天没有把自行车|卖给我的哥哥。", [2]),
        ("zh", "你好|今天天气很好|我们走吧", [1, 1, 1]),
        ("en", "so we went home|it was late and the|road was empty|nobody spoke", [1, 2, 1]),
    ],
)
def test_only_the_lines_of_one_sentence_are_joined(language, text, sizes):
    assert [len(one) for one in passages(lines(text), language)] == sizes


@pytest.mark.parametrize("line", ["and then we went to the", "we went on and on", "we went on,"])
def test_captions_without_a_stop_are_never_joined_without_bound(line):
    found = list(passages(lines("|".join([line] * 3000) + " end."), "en"))
    assert max(map(len, found)) <= 6
    assert [one.id for passage in found for one in passage] == list(range(3000))


SENTENCE = "Wir sind gestern sehr früh|mit dem alten Auto|nach Hause gefahren."
WHOLE = {SENTENCE.replace("|", " "): "We drove home very early in the old car that we had borrowed."}
SHARES = [(0, "We drove home very early"), (1, "in the old car"), (2, "that we had borrowed.")]


def test_a_sentence_is_shared_out_between_phrases():
    assert translated(SENTENCE, WHOLE) == SHARES


def test_one_line_gets_its_share_of_the_whole_and_the_others_get_nothing():
    assert translated(SENTENCE, WHOLE, wanted=1) == [SHARES[1]]


@pytest.mark.parametrize("whole", ["", "Certainly.", "Certainly !"])
def test_lines_are_translated_apart_when_the_whole_fails_or_has_too_few_words(whole):
    answers = {"Aber ja, ganz sicher.": whole, "Aber ja,": "Oh yes,", "ganz sicher.": "certainly."}
    assert translated("Aber ja,|ganz sicher.", answers) == [(0, "Oh yes,"), (1, "certainly.")]
    assert translated("Aber ja,|ganz sicher.", answers, wanted=1) == [(1, "certainly.")]


def test_no_term_is_divided():
    answers = {"Wir lesen Krieg und Frieden heute.": "We read War and Peace today."}
    parts = translated("Wir lesen Krieg|und Frieden heute.", answers, terms=("War and Peace",))
    assert sum("War and Peace" in text for _, text in parts) == 1
