import unicodedata

import av
import pytest

from core.errors import DubroomError
from core.media.plans import Cue
from core.media.subtitles import reading
from core.media.subtitles.embedded import read_track
from core.media.subtitles.reading import read_subtitles
from tests.support.captions import written

SRT = "1\n00:00:01,000 --> 00:00:02,500\n{}\n\n2\n00:00:03,000 --> 00:00:04,000\n42\n"
ASS = "[Script Info]\n[V4+ Styles]\nStyle: broken,,x\n[Events]\n"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=""):
        (tmp_path / "lines.srt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_subtitles(tmp_path / "lines.srt", encoding=encoding).cues

    return read


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("zählt", "\x1b[32mzählt\x1b[0m"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("1\n", "").replace("\n2\n", "\n"),
        lambda text: text.replace(",000", "").replace(",500", ".5"),
        lambda text: text.replace(" --> ", "->"),
        lambda text: f"A title\n\n{text}\x1a",
    ],
)
def test_files_as_people_save_them_read_alike(read, save):
    assert read(save(SRT.format("Größe\nzählt."))) == (Cue(1000, 2500, "Größe zählt."), Cue(3000, 4000, "42"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Mañana será otro día, ¿verdad? El niño está allí."),
        ("mac_roman", "Wir müssen über die Brücke, schön langsam."),
        ("cp1250", "Dnes večer půjdeme ještě k řece."),
        ("iso8859_2", "Dziękuję, że jesteś tutaj z nami."),
        ("cp1254", "Yarın sabah görüşürüz, değil mi?"),
        ("cp1251", "Сегодня мы поговорим о том, как это работает."),
        ("cp866", "Сегодня мы поговорим о том, как это работает."),
        ("koi8_u", "Їжак і єнот ідуть до лісу."),
        ("cp1255", "שלום, מה שלומך?"),
        ("cp932", "今日はいい天気ですね。"),
        ("iso2022_jp", "今日はいい天気ですね。"),
        ("gb18030", "今天的天气很好，我们出去走走吧。"),
    ],
)
def test_legacy_encodings_are_detected(read, encoding, text):
    assert read(SRT.format(text).encode(encoding))[0].text == text


def test_a_guess_from_a_few_letters_is_reported_and_can_be_overruled(tmp_path):
    path = tmp_path / "lines.srt"
    path.write_bytes(SRT.format("Да.").encode("koi8_r"))
    guessed, named = read_subtitles(path), read_subtitles(path, encoding="KOI8-R")
    assert guessed.warnings[0].code == "encodingGuessed" and guessed.cues[0].text in guessed.warnings[0].message
    assert (named.cues[0].text, named.warnings) == ("Да.", ())


def test_plain_ascii_may_have_a_terminals_colour_codes(read):
    assert read(SRT.format("\x1b[32mGo\x1b[0m \x1b[31mnow\x1b[0m."))[0].text == "Go now."


def test_a_named_encoding_never_garbles_utf_8(read):
    assert read(SRT.format("Größe"), "windows-1250")[0].text == "Größe"


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "unicode_escape", "undefined", "a\0b"])
def test_a_name_that_is_no_encoding_is_refused(read, name):
    with pytest.raises(DubroomError, match="subtitleEncoding names no encoding"):
        read(SRT, name)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("¿Dónde está el baño?".encode(), "Allí.".encode("cp1252")),
        ("Sí.".encode(), "Allí.".encode("cp1252")),
        ("Grüße aus Köln, schöne Träume für später.".encode("cp1252"), "Tschüs.".encode()),
        ("Grüße aus Köln, schöne Träume für später.".encode("cp1252"), "♪".encode()),
        ("Сегодня мы поговорим о том, как это работает.".encode("cp1251"), "Да.".encode()),
        ("今天的天气很好，我们出去走走吧。".encode("gbk") * 3, "你好。".encode()),
        (("오늘 날씨가 좋네요. " * 4).encode("euc_kr"), "어디 가세요?".encode()),
    ],
)
def test_a_file_in_two_encodings_is_refused_at_the_odd_line(read, first, second):
    with pytest.raises(DubroomError, match=r"Line 7 of lines\.srt is not .* text"):
        read(SRT.encode().replace(b"{}", first).replace(b"42", second))


def test_a_short_line_that_is_utf_8_by_accident_is_no_second_encoding(read):
    text = SRT.format("今天的天气很好，我们出去走走吧。").replace("42", "谁?")
    assert "谁".encode("gbk").decode() == "˭"
    assert read(text.encode("gbk"))[1].text == "谁?"


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@pytest.mark.parametrize("text", ["\u202bPython זה טוב?\u202c", "\u200fPython זה טוב?\u200f", "\u2067זה טוב!\u2069"])
def test_direction_marks_survive_import_and_export(read, format, text):
    cues = read(SRT.format(text))
    assert cues[0].text == text and read(written(cues, format)) == cues


def test_direction_marks_hide_no_times_and_make_no_cue(read):
    marked = "".join(f"\u200f{line}\n" for line in SRT.format("").splitlines())
    assert read(marked) == (Cue(3000, 4000, "42"),)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('{\\an8}<font color="red"><I>One</I></font><br>two', "One two"),
        ("Tom &amp; Jerry&nbsp;&lt;i&gt; R&D&copy", "Tom & Jerry <i> R&D&copy"),
        ("a < b, <John> and {braces}", "a < b, <John> and {braces}"),
        ("From 00:00:01,000 to 00:00:02,000", "From 00:00:01,000 to 00:00:02,000"),
        ("<ruby>今日<rt>きょう</rt></ruby>は\n晴れ", "今日は晴れ"),
    ],
)
def test_markup_is_resolved_and_text_is_kept(read, written, plain):
    assert read(SRT.format(written))[0].text == plain


def test_webvtt_voices_are_speakers_and_its_asides_are_not_speech(read):
    text = (
        "WEBVTT\n\nSTYLE\n::cue {}\n\nintro\n00:05.000 --> 00:07.000 align:start\n<v.loud Ana>Hi.</v>\n<v Ben>Ho.\n\n"
        "NOTE a remark\non two lines\n\nearlier one\n00:01.04 --> 00:06.000\n(music)\n\n00:08.000 --> 00:09.000\n"
    )
    assert read(text) == (Cue(1040, 6000, "(music)"), Cue(5000, 6000, "Hi.", "Ana"), Cue(6000, 7000, "Ho.", "Ben"))


def test_scrolling_captions_say_each_line_once(read):
    text = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nso<00:00:00.500><c> today</c>\n\n00:02.000 --> 00:02.010\n"
        "so today\n \n\n00:02.010 --> 00:04.000\nso today\nwe<00:00:03.000><c> cook</c>\n"
    )
    assert read(text) == (Cue(0, 2000, "so today"), Cue(2010, 4000, "we cook"))


@pytest.mark.parametrize("rows", [2, 3])
def test_rolling_captions_with_two_voices_in_a_cue_say_each_row_once(read, rows):
    said = [("Ana", "where did you go"), ("Ben", "down to the pier"), ("Ben", "and back"), ("Ana", "what did you see")]
    shown = (said[max(0, at + 1 - rows) : at + 1] for at in range(len(said)))
    bodies = ("\n".join(f"<v {name}>{row}" for name, row in screen) for screen in shown)
    text = "".join(f"00:0{2 * at}.000 --> 00:0{2 * at + 2}.000\n{body}\n\n" for at, body in enumerate(bodies))
    expected = (Cue(2000 * at, 2000 * at + 2000, row, name) for at, (name, row) in enumerate(said))
    assert read(f"WEBVTT\n\n{text}") == tuple(expected)


def test_ass_names_are_speakers_and_comments_drawings_and_layers_are_dropped(read):
    line = "{}: {},0:00:01.00,0:00:02.00,Default,Ana,0,0,0,,{}\n"
    events = [
        ("Dialogue", 0, r"{\i1}One,\Ntwo"),
        ("Dialogue", 1, r"{\bord4}One,\htwo"),
        ("Comment", 0, "No"),
        ("Dialogue", 0, r"{\p1}m 0 0 l 9 9{\p0}"),
    ]
    assert read(ASS + "".join(line.format(*event) for event in events)) == (Cue(1000, 2000, "One, two", "Ana"),)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "holds no subtitles"),
        ("Just prose.", "holds no subtitles"),
        (bytes(range(256)) * 20, "not text in a known encoding"),
        (SRT.replace("00:00:04,000", "soon"), "Line 6 of lines.srt"),
        (SRT.replace("00:00:04,000", "00:00:02,000"), "Line 6 of lines.srt"),
        (SRT[: SRT.index("3,000")], "Line 6 of lines.srt"),
        (ASS + "Dialogue: 0,later,0:00:02.00,Default,,0,0,0,,Hi\n", "Line 5 of lines.srt"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, reason):
    with pytest.raises(DubroomError, match=reason) as caught:
        read(content)
    assert caught.value.code == "subtitlesUnreadable"


def test_a_huge_file_and_a_missing_one_are_refused(tmp_path):
    with (tmp_path / "film.srt").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(DubroomError, match="at most 32 MB"):
        read_subtitles(tmp_path / "film.srt")
    with pytest.raises(DubroomError, match="can't be read"):
        read_subtitles(tmp_path / "gone.srt")


def test_embedded_text_is_read_and_pictures_are_refused(tmp_path):
    source, video = tmp_path / "lines.srt", tmp_path / "film.mkv"
    source.write_text(SRT.format("<i>Größe</i>\nzählt."), encoding="utf-8")
    with av.open(source) as lines, av.open(video, "w") as film:
        sound = film.add_stream("flac", rate=8000, layout="mono")
        track = film.add_stream_from_template(lines.streams.subtitles[0])
        frame = av.AudioFrame("s16", "mono", 40_000)
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        frame.sample_rate, frame.pts = 8000, 0
        film.mux([*sound.encode(frame), *sound.encode()])
        for packet in filter(lambda packet: packet.size, lines.demux()):
            packet.stream = track
            film.mux(packet)
    assert read_track(video, 0).cues == read_subtitles(source).cues
    with pytest.raises(DubroomError, match="no such subtitle track: it has 1") as refusal:
        read_track(video, 1)
    assert refusal.value.details["field"] == "embeddedSubtitles"
    (tmp_path / "disc.mkv").write_bytes(video.read_bytes().replace(b"S_TEXT/UTF8", b"S_HDMV/PGS\0"))
    with pytest.raises(DubroomError, match="holds pictures, not text"):
        read_track(tmp_path / "disc.mkv", 0)
