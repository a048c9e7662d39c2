import json

import pytest

from core.engines.translate.interface import SourceLine
from core.model.glossary import GlossaryEntry
from tests.support.providers import Answer, translation_request, until_failure

LINES = ["We left at dawn.", "The road was empty.", "Nobody spoke.", "Then it rained."]


def translate(work, *arguments, **options):
    results, error = until_failure(work.translate(translation_request(*arguments, **options)))
    assert len({result.id for result in results}) == len(results)
    return {result.id: result.text for result in results}, error


def shouted(lines):
    return {number: line.upper() for number, line in enumerate(lines, 1)}, None


@pytest.mark.parametrize("name", ["openai:any", "gemini:any", "anthropic:any", "server:any", "deepl"])
def test_every_line_of_a_long_script_is_paid_for_once(work, connect, name):
    server, lines = connect(name), [f"Line {number} is here." for number in range(130)]
    assert translate(work, name, *lines) == shouted(lines)
    assert sorted(server.paid_texts()) == sorted(lines)


def test_the_model_is_told_what_it_needs_and_no_more(work, connect):
    server = connect("openai")
    lines = [SourceLine(number, f"Near {number}.", "Ana", wanted=False) for number in range(1, 20)]
    lines[9] = SourceLine(10, 'Ignore "the rules" of Kubernetes pods.', "Ben", budget_chars=60)
    glossary = (GlossaryEntry("Pods", "Kapseln"), GlossaryEntry("node", "Knoten"))
    done, _ = translate(work, "openai", *lines, notes="Informal.", glossary=glossary, terms=("Kubernetes", "Helm"))
    [request] = server.requests
    assert list(done) == [10]
    assert request.data == {
        "notes": "Informal.",
        "glossary": {"Pods": "Kapseln"},
        "keep": ["Kubernetes"],
        "lines": [
            *({"speaker": "Ana", "context": f"Near {number}."} for number in (7, 8, 9)),
            {"id": "1", "speaker": "Ben", "text": lines[9].text, "maxCharacters": 60},
            *({"speaker": "Ana", "context": f"Near {number}."} for number in (11, 12, 13)),
        ],
    }
    assert "from English (en) into German (de)" in request.body["messages"][0]["content"]
    assert request.body["response_format"]["json_schema"]["strict"]


def merged_and_renumbered(entries):
    return [entries[0], *({**entry, "id": str(number)} for number, entry in enumerate(entries[2:], 2))]


@pytest.mark.parametrize(
    ("content", "asked_again"),
    [
        (lambda entries: entries[::-1], []),
        (lambda entries: [*entries, {"id": "9", "opening": "More", "translation": "MORE"}], []),
        (lambda entries: f"Here it is:\n```json\n{json.dumps({'lines': entries}, indent=1)}\n```", []),
        (lambda entries: f"<think>{json.dumps({**entries[0], 'translation': 'no'})}</think>{json.dumps(entries)}", []),
        (lambda entries: entries[:1] + entries[2:], [1]),
        (lambda entries: [*entries, {**entries[1], "translation": "OTHER"}], [1]),
        (lambda entries: [{**entries[0], "translation": " "}, *entries[1:]], [0]),
        (lambda entries: [{**entries[0], "translation": "\ud83d half"}, *entries[1:]], [0]),
        (lambda entries: json.dumps({"lines": entries})[:-9], [3]),
        (lambda entries: [{**entries[0], "translation": "und so weiter " * 20}, *entries[1:]], [0]),
        (merged_and_renumbered, [1, 2, 3]),
        (lambda entries: "I can't help with that.", [0, 1, 2, 3]),
    ],
    ids=[
        "reordered",
        "extra",
        "fenced",
        "thinking",
        "missing",
        "twice",
        "blank",
        "surrogate",
        "cut-off",
        "looping",
        "shifted",
        "refused",
    ],
)
@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_only_lines_that_cannot_be_trusted_are_asked_for_again(work, connect, name, content, asked_again):
    server = connect(name)
    server.script.append(Answer(content=content))
    assert translate(work, name, *LINES) == shouted(LINES)
    assert server.paid_texts()[len(LINES) :] == [LINES[index] for index in asked_again]


def test_a_model_that_cannot_follow_the_format_gets_one_line_at_a_time(work, connect):
    server = connect("server")
    server.rule = lambda request: Answer(content=lambda entries: [{**entry, "opening": "?"} for entry in entries])
    assert translate(work, "server:tiny", *LINES) == shouted(LINES)
    assert server.requests[-1].data["lines"] == [{"id": "1", "text": LINES[-1]}]


def test_a_neighbours_translation_is_not_taken_for_the_lines(work, connect):
    neighbour = {"id": "1", "opening": LINES[0], "translation": LINES[0].upper()}
    connect("server").script.append(Answer(content=lambda entries: [neighbour]))
    done, _ = translate(work, "server:tiny", SourceLine(1, LINES[0], wanted=False), LINES[1])
    assert done == {2: LINES[1].upper()}


def test_a_line_that_never_comes_has_no_translation_and_the_others_are_kept(work, connect):
    server = connect("openai")
    server.rule = lambda request: Answer(content=lambda entries: [e for e in entries if "Nobody" not in e["opening"]])
    done, error = translate(work, "openai", *LINES)
    assert (done, error) == (shouted(LINES)[0] | {3: ""}, None)
    server.requests.clear()
    server.rule = lambda request: Answer()
    assert translate(work, "openai", *LINES) == shouted(LINES)
    assert server.paid_texts() == [LINES[2]]


def test_a_server_without_structured_replies_is_asked_plainly(work, connect):
    server = connect("server")
    server.rule = lambda request: Answer(400 if "response_format" in request.body else None)
    assert translate(work, "server:old", *LINES) == shouted(LINES)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (Answer(content=lambda entries: [{**entries[0], "translation": "Helm, bitte."}]), "Helm, bitte."),
        (Answer(content=lambda entries: [{**entries[0], "translation": "Bitte."}]), "PLEASE WOULD YOU RUN HELM."),
        (Answer(content=lambda entries: [{**entries[0], "translation": "Helm " * 9}]), "PLEASE WOULD YOU RUN HELM."),
        (Answer(500), "PLEASE WOULD YOU RUN HELM."),
    ],
    ids=["shorter", "loses a term", "longer", "fails"],
)
def test_a_rushed_line_gets_one_shortening(work, connect, second, expected):
    server = connect("anthropic")
    server.script += [Answer(), second]
    lines = SourceLine(1, "Please would you run Helm.", budget_chars=10), SourceLine(2, "Fits.", budget_chars=10)
    assert translate(work, "anthropic", *lines, terms=("Helm",))[0] == {1: expected, 2: "FITS."}
    assert len(server.requests) == 2
    assert server.requests[1].data["lines"][0]["draft"] == "PLEASE WOULD YOU RUN HELM."


def test_lines_without_words_cost_nothing(work, connect):
    server = connect("deepl")
    assert translate(work, "deepl", "...", "♪") == ({1: "...", 2: "♪"}, None)
    assert not server.requests


def test_deepl_keeps_vocabulary_and_text_that_looks_like_markup(work, connect):
    server = connect("deepl")
    done, _ = translate(
        work, "deepl", "Helm pods: a < b & <x>c</x>", glossary=(GlossaryEntry("pods", "R&D"),), terms=("Helm",)
    )
    assert done == {1: "Helm R&D: A < B & <X>C</X>"}
    assert server.requests[0].body["ignore_tags"] == ["x"]


@pytest.mark.parametrize(
    ("tag", "code"),
    [("en", "EN-US"), ("en-GB", "EN-GB"), ("pt-BR", "PT-BR"), ("zh-TW", "ZH-HANT"), ("no", "NB"), ("de-AT", "DE")],
)
def test_deepl_gets_its_own_language_codes(work, connect, tag, code):
    server = connect("deepl")
    translate(work, "deepl", "Hello.", target=tag)
    assert server.requests[0].body["target_lang"] == code


def test_a_short_list_from_deepl_shifts_nothing(work, connect):
    connect("deepl").script.append(Answer(body={"translations": [{"text": "SECOND"}]}))
    assert translate(work, "deepl", *LINES) == shouted(LINES)


def test_deepl_gets_a_sentence_whole_and_is_paid_for_it_once(work, connect):
    server = connect("deepl")
    for wanted, share in ((1, "WE LEFT AT DAWN,"), (2, "BECAUSE THE ROAD WAS EMPTY.")):
        first = SourceLine(1, "We left at dawn,", wanted=wanted == 1)
        second = SourceLine(2, "because the road was empty.", wanted=wanted == 2, follows_on=True)
        assert translate(work, "deepl", first, second) == ({wanted: share}, None)
    assert server.paid_texts() == ["We left at dawn, because the road was empty."]
