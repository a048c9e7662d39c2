import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.stream import Disposition

from core.errors import Code, DubroomError
from core.media.editing import sound_encoding
from core.media.export import export
from core.media.formats import SOUND_FORMATS, VIDEO_FORMATS
from core.media.plans import Cue, DubTrack, ExportPlan
from core.media.probe import probe
from core.media.subtitles.embedded import read_track
from core.model.captions.track import Caption, CaptionTrack
from tests.support.media import level_db, read_sound, silence, tone, tone_db, write_sound, write_video
from tests.support.mixes import clip, metered, mix_plan


def exported(mix, format, language="de", **options):
    """The file, under a name with no media extension, and the codes of the warnings."""
    path, steps = mix.source.with_name(f"{mix.source.stem}-{format}.part"), []
    notices = export(ExportPlan((DubTrack(language, mix),), format, "fr", **options), path, steps.append)
    assert steps == sorted(steps)
    assert steps[-1] == 1
    return path, [notice.code for notice in notices]


def track_of(language, cues):
    return CaptionTrack(language, tuple(Caption(cue.start_ms, cue.end_ms, (cue.text,)) for cue in cues))


def pictures(path):
    """Each packet's time and bytes."""
    with av.open(path) as container:
        zero = Fraction(container.start_time, av.time_base)
        packets = [packet for packet in container.demux(video=0) if packet.size]
        return [float(packet.pts * packet.time_base - zero) for packet in packets], [bytes(each) for each in packets]


def onset_ms(sound):
    return np.argmax(np.abs(sound) > 0.03) / 48


@pytest.mark.parametrize("format", VIDEO_FORMATS)
def test_the_picture_is_copied_and_everything_stays_in_sync(tmp_path, format):
    """The source starts at 10 s, and its sound starts late, loses 3 s of packets and ends early."""
    sound = np.concatenate([silence(4.5, 44100), tone(0.5, rate=44100)])
    name = "a.webm" if format == "webm" else "a.mkv"
    source = write_video(tmp_path / name, sound, rate=44100, seconds=8, start=10, sound_start=0.5, lost=(1, 4))
    path, notices = exported(mix_plan(source, [clip(tmp_path, tone(0.5, 900), 7000)]), format)
    (times, data), (source_times, source_data) = pictures(path), pictures(source)
    assert (data, notices) == (source_data, [])
    assert times == pytest.approx(source_times, abs=0.002)
    assert probe(path).duration_ms == pytest.approx(8000, abs=25)
    assert onset_ms(read_sound(path)) == pytest.approx(5000, abs=5)
    assert onset_ms(read_sound(path)[6 * 48000 :]) == pytest.approx(1000, abs=5)


def test_a_picture_that_the_format_cannot_hold_is_encoded(tmp_path):
    path, notices = exported(mix_plan(write_video(tmp_path / "a.mp4", tone(1))), "webm")
    assert (probe(path).picture.codec, len(pictures(path)[0]), notices) == ("vp9", 10, ["pictureEncoded"])


@pytest.mark.parametrize("format", ["mp4", "mov"])
def test_orientation_colour_chapters_and_tags_survive(tmp_path, format):
    def configure(container):
        video = container.streams[0]
        video.set_display_rotation(90, hflip=True)
        video.codec_context.sample_aspect_ratio = Fraction(4, 3)
        video.color_trc, video.color_primaries, video.colorspace = 18, 9, 9
        container.metadata["title"] = "视频"
        container.set_chapters(
            [
                {"id": n, "start": n, "end": n + 1, "time_base": Fraction(1), "metadata": {"title": f"SourcePart {n}"}}
                for n in range(2)
            ]
        )

    (tmp_path / "1. 23").mkdir()
    source = write_video(tmp_path / "1. 23" / "视频，测试 a.mp4", tone(2), configure=configure)
    path, _ = exported(mix_plan(source), format)
    assert probe(path).picture == probe(source).picture
    assert probe(path).picture.hdr
    assert probe(path).picture.mirrored
    with av.open(path) as container:
        assert container.metadata["title"] == "视频"
        chapters = [(each["start"] * each["time_base"], each["metadata"]["title"]) for each in container.chapters()]
    assert chapters == [(0, "SourcePart 0"), (1, "SourcePart 1")]


@pytest.mark.parametrize(("format", "german"), [("mp4", "deu"), ("mov", "ger"), ("mkv", "ger"), ("webm", "ger")])
def test_the_original_and_subtitles_become_tagged_tracks(tmp_path, format, german):
    source = write_video(tmp_path / "a.mp4", tone(3, 300), more_tracks=[tone(3, 700)])
    cues = (Cue(500, 1200, "Grüße <i> & 你好"), Cue(2000, 2900, "Zwei"))
    mix = mix_plan(source, [clip(tmp_path, tone(1, 1500), 1000)], mode="replace", track=1)
    path, notices = exported(mix, format, "de-AT", keep_original_track=True, subtitles=(track_of("de", cues),))
    dub, original, _other = probe(path).audio_tracks
    assert (dub.language, dub.default, original.language[:2], original.default) == (german, True, "fr", False)
    assert tone_db(read_sound(path), 1500) > -30 > -60 > tone_db(read_sound(path), 700)
    assert tone_db(read_sound(path, track=1), 700) == pytest.approx(-15, abs=0.5)
    assert set(notices) <= {"pictureEncoded"}
    assert [track.language for track in probe(path).subtitle_tracks] == [german]
    late_ms = round(1000 * pictures(path)[0][0])  # Matroska starts everything after the original's lead-in packet
    read = [Cue(cue.start_ms - late_ms, cue.end_ms - late_ms, cue.text) for cue in read_track(path, 0).cues]
    assert tuple(read) == cues
    assert onset_ms(read_sound(path)) - late_ms == pytest.approx(1000, abs=5)


@pytest.mark.parametrize("format", VIDEO_FORMATS)
def test_the_sources_own_subtitles_survive(tmp_path, format):
    cues = (Cue(200, 800, "Bonjour"),)
    plain = mix_plan(write_video(tmp_path / "a.mp4", tone(1)))
    source, _ = exported(plain, "mkv", subtitles=(track_of("es", cues),))
    path, _ = exported(mix_plan(source), format)
    assert tuple(read_track(path, 0).cues) == cues
    assert probe(path).subtitle_tracks[0].language == "spa"


@pytest.mark.parametrize("format", SOUND_FORMATS)
def test_the_dubbed_sound_can_be_exported_alone(tmp_path, format):
    path, notices = exported(
        mix_plan(write_video(tmp_path / "a.mp4", silence(2)), [clip(tmp_path, tone(1), 500)]), format
    )
    assert (probe(path).picture, probe(path).audio_track(None).channels, notices) == (None, 1, [])
    assert probe(path).duration_ms == pytest.approx(2000, abs=30)
    assert onset_ms(read_sound(path)) == pytest.approx(500, abs=3)


@pytest.mark.parametrize("format", ["mp4", "webm", "mp3"])
def test_the_encoded_file_peaks_under_minus_one(tmp_path, format):
    beats = np.clip(3 * tone(3, 80, 1) * tone(3, 2, 1) + tone(3, 5000, 0.3), -1, 1)
    source = write_sound(tmp_path / "a.wav", np.column_stack([beats, beats[::-1]]))
    path, _ = exported(mix_plan(source, [clip(tmp_path, tone(0.5), 2000)], [(2000, 2500)]), format)
    assert metered(read_sound(path, channels=2))[1] < -1


def test_aac_that_is_encoded_in_pieces_has_no_seams(tmp_path, monkeypatch):
    """Clicks make the encoder change its window shapes, which must agree where pieces meet."""
    sound = tone(4, 333)
    for place in np.random.default_rng(1).integers(0, len(sound) - 30, 40):
        sound[place : place + 30] += tone(30 / 48000, 6000, 0.4)
    mix = mix_plan(write_sound(tmp_path / "a.wav", sound))
    whole = read_sound(exported(mix, "m4a")[0]) - sound
    monkeypatch.setattr(sound_encoding, "_PIECE", 9 * 1024)
    pieced = read_sound(exported(mix, "m4a")[0]) - sound
    assert level_db(pieced) < level_db(whole) + 3 < -45
    assert np.abs(pieced).max() < 2 * np.abs(whole).max()


def test_aac_keeps_a_faint_difference_between_channels_that_are_nearly_alike(tmp_path):
    sound = np.column_stack([tone(3, 333) + side * tone(3, 2000, 0.001) for side in (1, -1)])
    left, right = read_sound(exported(mix_plan(write_sound(tmp_path / "a.wav", sound)), "m4a")[0], channels=2).T
    assert tone_db(left - right, 2000) == pytest.approx(tone_db(sound[:, 0] - sound[:, 1], 2000), abs=1)


def test_a_silent_film_gets_a_dub(tmp_path):
    mix = mix_plan(write_video(tmp_path / "a.mp4", seconds=2), [clip(tmp_path, tone(1), 500)])
    path, _ = exported(mix, "mp4", keep_original_track=True)
    assert len(probe(path).audio_tracks) == 1
    assert onset_ms(read_sound(path)) == pytest.approx(500, abs=3)


def test_a_last_line_that_runs_over_is_whole_and_reported(tmp_path):
    path, notices = exported(mix_plan(write_video(tmp_path / "a.mp4", tone(1)), [clip(tmp_path, tone(1), 600)]), "mp4")
    assert (probe(path).duration_ms, notices) == (1600, ["longerThanSource"])
    assert level_db(read_sound(path)[-2400:]) > -25


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("format", ["mp4", "mkv", "wav"])
def test_a_full_disk_is_named_and_leaves_no_thread(tmp_path, format):
    mix = mix_plan(write_video(tmp_path / "a.mp4", tone(6)))
    with pytest.raises(DubroomError, match="disk is full") as caught:
        export(ExportPlan((DubTrack("de", mix),), format, "fr"), Path("/dev/full"), lambda _: None)
    assert caught.value.code == Code.DISK_FULL
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("encode")]


def test_a_missing_recording_stops_the_export(tmp_path):
    line = clip(tmp_path, tone(1), 2000)
    line.path.unlink()
    with pytest.raises(DubroomError, match="recording is missing"):
        exported(mix_plan(write_video(tmp_path / "a.mp4", tone(3)), [line]), "mp4")


def test_a_source_that_changes_meanwhile_is_reported(tmp_path):
    source = write_video(tmp_path / "a.mp4", tone(1))

    def progress(fraction):
        if fraction == 1:
            write_video(source, tone(2))

    with pytest.raises(DubroomError, match="changed during the export"):
        export(ExportPlan((DubTrack("de", mix_plan(source)),), "mp4", "fr"), tmp_path / "out", progress)


def test_an_mp3_is_as_loud_as_the_mix(tmp_path):
    mix = mix_plan(write_sound(tmp_path / "a.wav", tone(2)))
    levels = [level_db(read_sound(exported(mix, format)[0])[24000:72000]) for format in ("mp3", "wav")]
    assert levels[0] == pytest.approx(levels[1], abs=0.1)


@pytest.mark.parametrize("format", [*VIDEO_FORMATS, "m4a"])
def test_each_language_is_a_tagged_track_and_the_first_is_the_default(tmp_path, format):
    source = write_video(tmp_path / "a.mp4", tone(2, 300))
    dubs = tuple(
        DubTrack(language, mix_plan(source, [clip(tmp_path, tone(1, hz), start_ms)], mode="replace"))
        for language, hz, start_ms in (("es", 900, 200), ("it", 1500, 1400), ("ja", 2100, 500))
    )
    steps = []
    notices = export(ExportPlan(dubs, format, "en", keep_original_track=True), path := tmp_path / "out", steps.append)
    tracks = [(track.language, track.default) for track in probe(path).audio_tracks]
    assert tracks == [("spa", True), ("ita", False), ("jpn", False), ("eng", False)][: 3 if format == "m4a" else 4]
    for number in range(len(tracks)):
        heard = [tone_db(read_sound(path, track=number), hz) > -45 for hz in (900, 1500, 2100, 300)]
        assert heard == [other == number for other in range(4)]
    with av.open(path) as container:
        flags = [stream.disposition for stream in container.streams.audio]
    assert [bool(each & Disposition.default) for each in flags] == [True] + [False] * (len(tracks) - 1)
    assert steps == sorted(steps)
    assert probe(path).duration_ms == pytest.approx(2400, abs=50)
    assert [notice.code for notice in notices].count("longerThanSource") == 1


@pytest.mark.parametrize("format", ["mp3", "wav", "flac", "ogg"])
def test_a_format_with_one_track_refuses_several_languages_before_any_work(tmp_path, format):
    mix = mix_plan(write_video(tmp_path / "a.mp4", tone(1)))
    plan = ExportPlan((DubTrack("de", mix), DubTrack("es", mix)), format, "fr")
    with pytest.raises(DubroomError, match=f"{format.upper()} holds one audio track.*M4A") as refusal:
        export(plan, tmp_path / "out", pytest.fail)
    assert refusal.value.code == Code.UNSUPPORTED_FORMAT
    assert not (tmp_path / "out").exists()
