"""An export keeps a source's surround channels and its other audio tracks."""

import av
import numpy as np
import pytest
from av.stream import Disposition

from core.media.channels import losses
from core.media.export import export
from core.media.formats import MULTITRACK_FORMATS
from core.media.mixer import prepare
from core.media.plans import DubTrack, ExportPlan, Span
from core.media.probe import probe
from core.model.project import OwnBackground
from tests.support.media import level_db, read_channels, read_sound, silence, tone, tone_db, write_sound, write_video
from tests.support.mixes import clip, metered, mix_plan

HZ = (300, 400, 500, 60, 700, 800, 900, 1000)
"""What each channel of the source holds."""
DUB_HZ = 1500
LINE, AFTER = slice(24_000, 43_200), slice(79_200, 91_200)


def tones(channels, level=0.1):
    return np.column_stack([tone(2, hz, level) for hz in HZ[:channels]])


def dubbed(source, mode="duck", **options):
    return mix_plan(source, [clip(source.parent, tone(0.8, DUB_HZ), 300)], [(300, 1100)], mode, **options)


def exported(mix, format, languages=("de",), **options):
    path = mix.source.with_name(f"{format}-{options.get('stem')}.part")
    plan = ExportPlan(tuple(DubTrack(language, mix) for language in languages), format, "en", **options)
    return path, [notice.code for notice in export(plan, path, lambda _: None)]


def heard(sound):
    """The tones in each channel."""
    return [[hz for hz in (*HZ, DUB_HZ) if tone_db(channel, hz) > -55] for channel in sound.T]


@pytest.mark.parametrize("format", ["mp4", "mov", "mkv", "webm", "m4a", "ogg", "wav", "flac"])
@pytest.mark.parametrize(("layout", "channels"), [("5.1", 6), ("5.1(side)", 6), ("7.1", 8)])
def test_every_channel_keeps_its_place_and_the_dub_is_in_the_centre(tmp_path, format, layout, channels):
    source = write_sound(tmp_path / "a.wav", tones(channels), layout=layout)
    path, notices = exported(dubbed(source, "separate"), format)
    sound, written = read_channels(path)
    assert (written, notices) == (layout if format in ("wav", "flac") else layout[:3], [])
    assert heard(sound[LINE]) == [[DUB_HZ if hz == 500 else hz] for hz in HZ[:channels]]
    levels = [tone_db(channel, hz) for channel, hz in zip(sound[AFTER].T, HZ, strict=False)]
    assert levels == pytest.approx([-23] * channels, abs=0.6)


@pytest.mark.parametrize(("mode", "level"), [("duck", -41), ("auto", -23), ("replace", None)])
def test_each_mode_keeps_the_layout(tmp_path, mode, level):
    sound, layout = read_channels(exported(dubbed(write_sound(tmp_path / "a.wav", tones(6)), mode), "wav")[0])
    assert (layout, [DUB_HZ in each for each in heard(sound[LINE])]) == ("5.1", [False, False, True, *[False] * 3])
    assert tone_db(sound[LINE, 4], 700) == pytest.approx(level, abs=0.1) if level else not sound[:, 4].any()


@pytest.mark.parametrize(
    ("layout", "places"),
    [
        ("quad", [[300], [400], [], [], [500], [60]]),
        ("6.1", [[300], [400], [500], [60], [700], [700], [800], [900]]),
        ("7.1(wide)", [[300, 900], [400, 1000], [500], [60], [700], [800], [], []]),
    ],
)
def test_a_rarer_layout_goes_into_one_that_players_know(tmp_path, layout, places):
    source = write_sound(tmp_path / "a.wav", tones(av.AudioLayout(layout).nb_channels), layout=layout)
    assert heard(read_channels(exported(dubbed(source), "flac")[0])[0][AFTER]) == places
    assert bool(list(losses(probe(source), None, None, "flac", True))) == (layout == "7.1(wide)")


def test_the_preview_and_an_mp3_are_the_same_mix_in_stereo_and_as_loud(tmp_path):
    source = write_sound(tmp_path / "a.wav", tones(6) * [0, 0, 1, 0, 0, 0])
    mix = dubbed(source, "separate")
    preview, surround = np.concatenate(list(prepare(mix).blocks())), read_channels(exported(mix, "wav")[0])[0]
    assert np.abs(preview - surround[:, [2, 2]] * 0.7071).max() < 1e-3
    mp3, layout = read_channels(exported(mix, "mp3")[0])
    assert layout == "stereo"
    assert [metered(each)[0] for each in (surround, mp3)] == pytest.approx([metered(tones(3)[:, 2])[0]] * 2, abs=0.7)


def test_the_dub_matches_speech_that_is_not_in_the_centre(tmp_path):
    speech = np.column_stack([tone(2, 1000)] * 2)
    source = write_sound(tmp_path / "a.wav", np.pad(speech, ((0, 0), (0, 4))))
    sound, _ = read_channels(exported(dubbed(source, "replace"), "wav")[0])
    assert metered(sound[LINE.start - 4800 : LINE.stop + 4800])[0] == pytest.approx(metered(speech)[0], abs=0.5)


@pytest.mark.parametrize("format", ["mp4", "ogg"])
def test_loud_surround_sound_peaks_under_minus_one(tmp_path, format):
    source = write_sound(tmp_path / "a.wav", np.clip(3 * tones(6, 1) * tone(2, 2, 1)[:, None], -1, 1))
    assert metered(read_channels(exported(dubbed(source, dub_gain_db=10), format)[0])[0])[1] < -1


@pytest.mark.parametrize(("own", "source", "layout"), [(6, 2, "5.1"), (2, 6, "5.1"), (2, 1, "stereo")])
def test_a_persons_own_background_keeps_its_channels(tmp_path, own, source, layout):
    background = OwnBackground(str(write_sound(tmp_path / "own.wav", tones(own))))
    mix = dubbed(write_sound(tmp_path / "a.wav", np.column_stack([tone(2, 1000)] * source)), background=background)
    sound, written = read_channels(exported(mix, "flac", stem="background")[0])
    assert (written, heard(sound[LINE])[:own]) == (layout, [[hz] for hz in HZ[:own]])
    assert not sound[:, own:].any()


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_the_stems_add_up_to_the_mix(tmp_path, channels):
    mix = dubbed(write_sound(tmp_path / "a.wav", tones(channels)))
    whole, dub, under = (read_channels(exported(mix, "wav", stem=one)[0])[0] for one in ("mix", "dub", "background"))
    assert np.abs(dub + under - whole).max() < 1e-4
    assert {hz for each in heard(dub[LINE]) for hz in each} == {DUB_HZ}
    assert (DUB_HZ in heard(under[LINE])[channels // 3], level_db(under[AFTER]) > -24) == (False, True)


def with_other_tracks(path, **options):
    """A commentary that starts at 1 s, the default track, and a 5.1 track."""

    def configure(container):
        labels = (("fre", "Commentaire", 0), ("eng", "Main", Disposition.default), ("qaa", "视频", 0))
        for stream, (language, title, flags) in zip(container.streams.audio, labels, strict=True):
            stream.metadata.update(language=language, title=title)
            stream.disposition = Disposition(flags)

    commentary = np.concatenate([silence(1), tone(1, 900)])
    return write_video(path, commentary, more_tracks=[tone(2, 1000), tones(6)], configure=configure, **options)


def payloads(path, track):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=track) if packet.size]


@pytest.mark.parametrize("format", MULTITRACK_FORMATS)
@pytest.mark.parametrize("codec", ["aac", "flac"])
def test_other_tracks_follow_the_dubs_with_their_labels_and_in_sync(tmp_path, format, codec):
    source = with_other_tracks(tmp_path / "a.mkv", audio_codec=codec, start=10)
    path, notices = exported(dubbed(source, "replace"), format, ("es", "it"))
    tracks = probe(path).audio_tracks
    assert set(notices) <= {"pictureEncoded"}
    assert [(one.language[:2], one.channels) for one in tracks[:3]] == [("sp", 1), ("it", 1), ("fr", 1)]
    assert heard(read_channels(path, 3)[0][LINE]) == [[hz] for hz in HZ[:6]]

    def onset_ms(file, track):
        return np.argmax(np.abs(read_sound(file, track=track)) > 0.03) / 48

    assert onset_ms(path, 2) - onset_ms(path, 0) == pytest.approx(onset_ms(source, 0) - 300, abs=5)
    if format == "mkv" or (codec == "aac" and format != "webm"):
        assert payloads(path, 2) == payloads(source, 0)
    with av.open(path) as container:
        flags = [stream.disposition for stream in container.streams.audio]
        handlers = [stream.metadata.get("handler_name") for stream in container.streams.audio]
    assert [bool(each & Disposition.default) for each in flags] == [True, False, False, False]
    assert format == "m4a" or [one.title for one in tracks[2:]] == ["Commentaire", "视频"]
    assert format in ("mkv", "webm") or handlers[2:] == ["Commentaire", "视频"]


@pytest.mark.parametrize("format", ["mp4", "mkv"])
def test_every_track_of_a_clip_fades_at_its_edges(tmp_path, format):
    source = write_video(tmp_path / "a.mp4", tone(2, 1000), more_tracks=[tone(2, 900)])
    path, _ = exported(dubbed(source), format, keep_original_track=True, span=Span(1203, 1803))
    for track in (1, 2):
        sound = np.abs(read_sound(path, track=track))
        loud = np.flatnonzero(sound > 0.95 * np.quantile(sound, 0.95))
        heard = np.flatnonzero(sound > 0.1 * sound.max())
        assert (heard[-1] - heard[0]) / 48 == pytest.approx(600, abs=4)
        assert min(loud[0] - heard[0], heard[-1] - loud[-1]) / 48 > 4


def test_the_default_track_loses_its_flag_when_another_is_dubbed(tmp_path):
    path, _ = exported(dubbed(with_other_tracks(tmp_path / "a.mkv"), track=0), "mkv", keep_original_track=True)
    assert [one.title for one in probe(path).audio_tracks] == ["", "Commentaire", "Main", "视频"]
    with av.open(path) as container:
        flags = [stream.disposition for stream in container.streams.audio]
    assert [each & (Disposition.default | Disposition.dub) for each in flags[1:]] == [0, 0, 0]
    assert flags[0] == Disposition.default | Disposition.dub


@pytest.mark.parametrize(
    ("format", "codes"),
    [("mp3", ["surroundMixedDown", "audioTracksLeftOut"]), ("flac", ["audioTracksLeftOut"]), ("m4a", []), ("mp4", [])],
)
def test_what_a_format_cannot_hold_is_known_beforehand(tmp_path, format, codes):
    info = probe(with_other_tracks(tmp_path / "a.mkv"))
    assert [notice.code for notice in losses(info, 2, None, format, True)] == codes
