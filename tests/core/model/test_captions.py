"""The layout of captions: where they break, when they show, and which limits they keep."""

import random
from dataclasses import replace
from itertools import accumulate, pairwise

import pytest
import regex

from core.model.caption_style import PRESETS, CaptionStyle, Limits, limits_for
from core.model.captions import division
from core.model.captions.break_edits import edited_breaks
from core.model.captions.layout import Layout, readability_check
from core.model.captions.line_layout import Wording
from core.model.captions.readability import faults
from core.model.captions.track import Caption, CaptionTrack
from core.model.captions.words import Words
from core.model.captions.wrapping import wrap
from core.model.delivery import Recording, deliver
from core.model.phrases import phrase_breaks
from core.model.segment import Pause
from core.model.timing import timing
from core.scripts import without_direction_marks
from tests.support.captions import project_saying, said

HARBOUR = "We reached the harbour at dawn, but the boat had already left."
LONG = f"{HARBOUR} So we waited in the old station, hoping for the ferry to come back."
VERTICAL = 9 / 16


def shown(project, text="translated", recordings=None, **options):
    deliveries = (lambda line: deliver(line, recordings[line.id])) if recordings else None
    return [one[:3] for one in Layout(project, text, deliveries, **options).track().captions]


@pytest.mark.parametrize(
    ("language", "gap", "lines"),
    [
        ("en", " ", ["A short line."]),
        ("en", " ", ["We reached the harbour at dawn,", "but the boat had already left."]),
        ("en", " ", ["- Are you coming with us tonight?", "- Not if it rains."]),
        ("de", " ", ["Wir warteten den ganzen Abend", "auf die letzte Fähre des Tages."]),
        ("zh", "", ["我们天亮的时候到了港口，", "可是船已经开走了。"]),
        ("zh", "", ["宇航员今天早上更换了", "太阳能电池板的控制器。"]),
        ("ja", "", ["夜明けに港に着きましたが、", "ボートはもう出ていました。"]),
        ("ja", "", ["明日の午後から", "国際宇宙航空研究開発機構の", "記者会見が行われます。"]),
        ("th", " ", ["พวกเราเดินทางไปถึงท่าเรือตั้งแต่เช้ามืด", "แต่เรือออกไปแล้ว"]),
    ],
)
def test_lines_break_where_a_reader_would_pause(language, gap, lines):
    assert wrap(gap.join(lines), language, limits_for(CaptionStyle(), language).columns) == lines


def test_thai_with_no_space_breaks_between_words():
    words = ["พวก", "เรา", "เดิน", "ทาง", "ไป", "ถึง", "ท่า", "เรือ", "ตั้งแต่", "เช้า", "มืด"] * 4
    lines = wrap("".join(words), "th", 35)
    assert len(lines) > 2 and set(accumulate(map(len, lines))) <= set(accumulate(map(len, words)))


@pytest.mark.parametrize("cluster", ["👩‍👩‍👧‍👦", "🇩🇪", "e\u0301", "क्षि", "น้ำ", "👍🏽", "각"])
def test_a_run_too_long_for_a_line_is_divided_between_grapheme_clusters(cluster):
    lines = wrap(cluster * 70, "en", 42)
    assert len(lines) > 1 and all(set(regex.findall(r"\X", line)) == {cluster} for line in lines)


@pytest.mark.parametrize(("start", "end"), [("\u202b", "\u202c"), ("\u2067", "\u2069"), ("\u200f", "\u200f")])
def test_each_wrapped_line_keeps_the_direction(start, end):
    lines = ["הגענו לנמל מוקדם מאוד בבוקר,", "Titanic כבר הפליגה משם בלעדינו!"]
    marked = [f"{start}{line}{end}" for line in lines]
    assert wrap(f"{start}{' '.join(lines)}{end}", "he", 42) == marked
    assert wrap(" ".join(marked), "he", 42) == marked


def test_breaks_cost_what_they_do_everywhere_else():
    text = f"{LONG} Dr. Mary Smith paid 12 euros ! In the end, though, (she said) it was worth it."
    assert Words(text, "en").costs[:-1] == [one.cost for one in phrase_breaks(text, "en")]


def test_a_long_line_is_divided_at_its_sentences_and_pauses():
    pause = Pause(4000, 5200, len(HARBOUR) / len(LONG))
    assert shown(project_saying(said(0, 10_000, LONG, pauses=(pause,)))) == [
        (0, 4000, ("We reached the harbour at dawn,", "but the boat had already left.")),
        (5200, 10_000, ("So we waited in the old station,", "hoping for the ferry to come back.")),
    ]


def test_captions_follow_the_dubs_voice_through_its_rests():
    project = project_saying(said(1000, 12_000, LONG, pauses=(Pause(5000, 7000, 0.45),)))
    recording = Recording(8800, pauses=((3900, 4100),))
    delivery = deliver(line := project.segments.at(0), recording)
    first, second = shown(project, recordings={1: recording})
    assert sum(delivery.rests_ms) > 1000 and first[2][-1].endswith("left.")
    assert (first[0], first[1]) == (1000, 4900)
    assert second[:2] == (5100 + sum(delivery.rests_ms), timing(line, delivery.duration_ms).planned_end_ms)


def test_a_dub_that_outlasts_its_speaker_keeps_its_caption():
    project = project_saying(said(1000, 2000, "Good morning."))
    dub = project.dubs["en"]
    longer = dub.rows.changed({1: dub.rows.get(1)._replace(end_ms=4000)})
    project = replace(project, dubs={"en": replace(dub, rows=longer)})
    assert shown(project, recordings={1: Recording(2600)}) == [(1000, 3600, ("Good morning.",))]
    assert shown(project) == [(1000, 2000, ("Good morning.",))]


@pytest.mark.parametrize(
    ("text", "end_ms", "next_ms", "shown_until", "found"),
    [
        ("Yes.", 300, 5000, 834, set()),
        ("Yes.", 300, 600, 600, {"tooBrief"}),
        ("x" * 40, 1500, 5000, 2000, set()),
        ("x" * 40, 900, 5000, 1900, {"tooFast"}),
        ("x" * 40, 1500, 1600, 1600, {"tooFast"}),
    ],
)
def test_a_caption_takes_the_silence_that_it_needs_or_is_flagged(text, end_ms, next_ms, shown_until, found):
    project = project_saying(said(0, end_ms, text), said(next_ms, next_ms + 2000, "Next.", speaker=2))
    assert shown(project)[0][:2] == (0, shown_until)
    assert Layout(project, "translated").faults(line := project.segments.at(0)) == found
    assert readability_check(project, lambda _: None)(line, None) == bool(found)


def test_two_speakers_at_once_share_the_screen():
    project = project_saying(said(0, 4000, "I was only saying that"), said(2000, 5000, "No, you weren't!", speaker=2))
    layout = Layout(project, "translated")
    assert [one.speaker for one in layout.track().captions] == ["Speaker 1", "Speaker 2"]
    assert [one[:3] for one in layout.track().one_at_a_time()] == [
        (0, 2000, ("I was only saying that",)),
        (2000, 4000, ("- I was only saying that", "- No, you weren't!")),
        (4000, 5000, ("No, you weren't!",)),
    ]


def test_a_vertical_picture_and_a_large_style_have_shorter_lines():
    assert limits_for(PRESETS["plain"], "en") == limits_for(PRESETS["plain"], "en", 4 / 3) == Limits()
    assert limits_for(PRESETS["plain"], "en", VERTICAL)[:2] == (25, 3)
    assert limits_for(PRESETS["large"], "en", VERTICAL)[:2] == (19, 2)
    assert limits_for(PRESETS["plain"], "zh-Hant", VERTICAL)[:2] == (14, 3)
    assert limits_for(CaptionStyle(line_length=80, line_count=1), "en", 1)[:2] == (32, 1)
    captions = shown(project_saying(said(0, 9000, LONG)), aspect=VERTICAL)
    assert max(len(line) for *_, lines in captions for line in lines) <= 25


def test_a_bilingual_caption_has_its_share_of_the_source_text():
    source = "Wir kamen früh am Hafen an, aber das Boot war weg. Also warteten wir im alten Bahnhof auf die Fähre."
    first, second = Layout(project_saying(said(0, 9000, LONG, source=source)), "bilingual").track().captions
    assert first.second_lines == ("Wir kamen früh am Hafen an,", "aber das Boot war weg.")
    assert " ".join(second.second_lines) == "Also warteten wir im alten Bahnhof auf die Fähre."
    captions = Layout(project_saying(said(0, 9000, LONG, source="Kurz.")), "bilingual").track().captions
    assert [one.second_lines for one in captions] == [("Kurz.",)] * 2


def test_a_clip_has_its_own_times():
    track = CaptionTrack("en", tuple(Caption(start, start + 2000, ("Hi",)) for start in (0, 3000, 6000, 9000)))
    assert [one[:2] for one in track.clipped(2000, 7000).captions] == [(1000, 3000), (4000, 5000)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (HARBOUR, [("We reached", "the harbour"), ("at dawn, but the boat had already left.",)]),
        (HARBOUR.replace("harbour", "harbor,"), [("We reached", "the harbor,"), (HARBOUR[23:],)]),
        ("Something else entirely.", [("Something else entirely.",)]),
    ],
)
def test_moved_breaks_outlast_a_correction_but_not_a_new_text(text, lines):
    breaks = "We reached\nthe harbour\n\nat dawn, but the boat had already left."
    assert [one[2] for one in shown(project_saying(said(0, 6000, text, breaks=breaks)))] == lines


@pytest.mark.parametrize(
    ("marked", "edit", "result"),
    [
        ("one two| three\nfour five", "move", "one two\nthree four five"),
        ("one tw|o three\n\nfour five", "move", "one two\n\nthree four five"),
        ("one |two three", "move", "one\ntwo three"),
        ("one two| three\nfour five", "split", "one two\n\nthree four five"),
        ("one\ntwo\n\nthree|\n\nfour", "join", "one\ntwo\n\nthree four"),
        ("one two\n|three", "join", "one two three"),
        ("|alone", "split", "alone"),
    ],
)
def test_a_person_moves_adds_and_removes_breaks(marked, edit, result):
    now = marked.replace("|", "")
    assert edited_breaks(Wording(" ".join(now.split()), "en", Limits()), now, marked.split("|")[0], edit) == result


VOCABULARY = {
    "en": [*LONG.split(), "I", "3", "—", "-", "👩‍👩‍👧", "e\u0301te\u0301", "https://example.org/" + "long/" * 9, "\n"],
    "zh": ["我们", "天亮的时候", "到了港口，", "可是", "船已经开走了。", "「你好」", "GPS", " ", "……"],
    "ja": ["夜明けに", "港に", "着きましたが、", "ボートは", "もう", "出ていました。", "（笑）", "ちょっと"],
    "th": ["พวกเรา", "เดินทาง", "ไปถึง", "ท่าเรือ", "น้ำ", " ", "เช้าๆ"],
    "he": ["הגענו", "לנמל,", "מוקדם.", "\u200f", "Titanic", "\u202bמאוד\u202c", "\xa0", "\u0301"],
}


def random_case(seed):
    chance = random.Random(seed)
    language = chance.choice(list(VOCABULARY))
    lines, start_ms = [], 0

    def words(language):
        gap = " " if language in ("en", "he") else ""
        return gap.join(chance.choices(VOCABULARY[language], k=chance.choice([1, 2, 5, 12, 25])))

    for _ in range(chance.randint(1, 5)):
        length_ms = chance.choice([300, 900, 2500, 6000, 15_000])
        edges = sorted(chance.sample(range(start_ms + 1, start_ms + length_ms), 2 * chance.randint(0, 3)))
        spans = zip(edges[::2], edges[1::2], strict=True)
        pauses = tuple(Pause(*span, (span[0] - start_ms) / length_ms, chance.random() < 0.3) for span in spans)
        lines.append(
            said(start_ms, start_ms + length_ms, words(language), chance.randint(1, 2), words("en"), pauses=pauses)
        )
        start_ms += max(200, length_ms + chance.choice([-1500, -200, 0, 150, 3000]))
    recordings = {}
    for key in range(1, len(lines) + 1) if chance.random() < 0.6 else ():
        length_ms = chance.choice([400, 2000, 9000])
        recordings[key] = Recording(length_ms, pauses=chance.choice([(), ((length_ms // 3, length_ms // 2),)]))
    style = replace(chance.choice(list(PRESETS.values())), line_count=chance.choice([None, None, 1, 4]))
    project = project_saying(*lines, language=language, caption_style=style)
    return project, lambda line: deliver(line, recordings[line.id]) if recordings else None, chance


def bare(texts):
    return "".join(without_direction_marks("".join(texts)).split())


def test_no_word_is_lost_and_no_speaker_overlaps_themselves():
    for seed in range(150):
        project, deliveries, chance = random_case(seed)
        text, aspect = chance.choice(["translated", "bilingual"]), chance.choice([16 / 9, 1, VERTICAL])
        layout = Layout(project, text, deliveries, aspect)
        for line in project.segments:
            captions = layout.of(line)
            assert bare(row for one in captions for row in one.lines) == bare(
                line.target_text.strip() or line.source_text
            ), seed
            assert all(one.start_ms < one.end_ms for one in captions), seed
            if text == "bilingual" and captions and captions[0].second_lines:
                seconds = [one.second_lines for one in captions]
                parts = [lines for before, lines in pairwise([None, *seconds]) if lines is not before]
                assert bare(row for lines in parts for row in lines) == bare(line.source_text), seed
        track = layout.track()
        for speaker in project.speakers.values():
            own = [one for one in track.captions if one.speaker in (speaker.name, "")]
            assert all(one.end_ms <= other.start_ms for one, other in pairwise(own)), seed
        preview = Layout(project, text, deliveries, aspect)
        for one in track.one_at_a_time():
            assert preview.at(one.start_ms).text == one.text, seed


def test_limits_are_kept_or_review_says_so():
    for seed in range(150, 300):
        project, deliveries, _ = random_case(seed)
        layout, is_hard = Layout(project, "translated", deliveries), readability_check(project, deliveries)
        for line in (line for line in project.segments if line.target_text.strip()):
            limits = layout.wording(line).limits
            found = {fault for one in layout.of(line) for fault in faults(one, limits)}
            assert is_hard(line, deliveries(line)) == bool(found), seed
            assert not found & {"lineTooLong", "tooManyLines"}, seed


def test_a_line_of_many_short_words_is_divided_without_trying_every_start(monkeypatch):
    tried, wrapped = [], division.wrapped
    monkeypatch.setattr(division, "wrapped", lambda *run: tried.append(run) or wrapped(*run))
    captions = shown(project_saying(said(0, 60_000, "a " * 500)), aspect=VERTICAL)
    assert sum(line.count("a") for *_, lines in captions for line in lines) == 500
    assert len(tried) < 60 * len(captions)
