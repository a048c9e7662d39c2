"""Writing the dubbed file: each mix, beside the source's own picture, subtitles, chapters and tags."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

from av.stream import Disposition, Stream
from langcodes import Language

from core.errors import Code, DubroomError, Notice
from core.languages import base_language
from core.media.background import centre_is_empty
from core.media.editing.output import Output, Progress, Track, muxed_as
from core.media.editing.parts import all_of
from core.media.editing.picture import carry_main_picture
from core.media.editing.sound import carry_sound, sound_stream
from core.media.editing.subtitles import carry_subtitles, text_packet, text_stream
from core.media.encode import encode_sound
from core.media.formats import VIDEO_FORMATS, check_holds_dubs
from core.media.mixer import Mixer, prepare
from core.media.plans import ExportPlan, SubtitleTrack
from core.media.probe import MediaInfo, file_identity, probe
from core.media.subtitles import fit_cues
from core.messages import tr

_CODECS = {"webm": "opus", "ogg": "opus", "mp3": "mp3", "wav": "pcm_s16le", "flac": "flac"}
_BIT_RATES = {"aac": 80_000, "opus": 64_000}  # for each channel
# MOV stores a Macintosh language number, which FFmpeg finds only under its own spelling.
_MOV_LANGUAGES = {
    "cs": "ces",
    "fr": "fra",
    "ro": "ron",
    "sk": "slk",
    "nb": "nor",
    "sv": "sve",
    "hr": "hr ",
    "sr": "sr ",
}
_MEASURING_SHARE = 0.15  # of the progress, where the source has not been measured yet


def export(plan: ExportPlan, destination: Path, progress: Progress) -> tuple[Notice, ...]:
    """Write straight to `destination`, whatever its extension. After an error, what it holds is of no use."""
    check_holds_dubs(plan.format, len(plan.dubs))
    source = plan.dubs[0].mix.source
    identity, info = file_identity(source), probe(source)
    measured = 0.0

    def measuring(number: int, fraction: float) -> None:
        nonlocal measured
        progress(measured := (number + fraction) / len(plan.dubs) * _MEASURING_SHARE)

    mixers = [prepare(dub.mix, partial(measuring, number)) for number, dub in enumerate(plan.dubs)]
    duration_ms = max(mixer.duration_ms for mixer in mixers)
    with Output(destination, muxed_as(plan.format, info.picture)) as output:
        tracks = _tracks(output, plan, info, mixers)
        output.write(tracks, duration_ms / 1000, lambda done: progress(measured + (1 - measured) * done))
    if file_identity(source) != identity:
        message = tr("{name} changed during the export. Export again once it is finished.", name=source.name)
        raise DubroomError(Code.SOURCE_CHANGED, message)
    return tuple(dict.fromkeys(_notices(output, plan, info, duration_ms)))


def _tracks(output: Output, plan: ExportPlan, info: MediaInfo, mixers: Sequence[Mixer]) -> list[Track]:
    first = plan.dubs[0]
    parts = all_of(first.mix.source)
    is_video = plan.format in VIDEO_FORMATS
    tracks = [carry_main_picture(output, parts)] if is_video and info.picture else []
    for dub, mixer in zip(plan.dubs, mixers, strict=True):
        tracks.append(_dub(output, mixer, dub.language))
    output.container.streams.audio[0].disposition |= Disposition.default
    if not is_video:
        tracks += output.describe_as(parts)
        output.container.metadata["language"] = _language_tag(first.language, plan.format)
        return tracks
    if plan.keep_original_track and (original := info.audio_track(first.mix.audio_track)):
        tracks += carry_sound(output, parts, info.audio_tracks.index(original))
        for stream in output.container.streams.audio[len(plan.dubs) :]:
            stream.disposition = Disposition.original
            _tag(output, stream, plan.source_language)
    tracks += [_subtitles(output, track) for track in plan.subtitles if track.cues]
    return tracks + carry_subtitles(output, parts) + output.describe_as(parts)


def _dub(output: Output, mixer: Mixer, language: str) -> Track:
    codec, channels = _CODECS.get(output.format, "aac"), 1 if mixer.is_mono else 2
    stream = sound_stream(output, codec, channels, Mixer.RATE, channels * _BIT_RATES.get(codec, 0))
    if codec == "opus":
        stream.codec_context.options = {"compression_level": "5"}  # the default, 10, takes two thirds longer
    elif codec == "mp3":  # at a fixed bit rate, LAME turns the sound down by up to half a decibel
        stream.codec_context.options = {"flags": "+qscale", "global_quality": "2*QP2LAMBDA"}
    elif output.format == "wav":
        output.container.container_options["rf64"] = "auto"  # past 4 GB
    stream.disposition = Disposition.dub
    _tag(output, stream, language)
    return encode_sound(stream, (block[:, :channels] for block in mixer.blocks()))


def _subtitles(output: Output, track: SubtitleTrack) -> Track:
    stream = text_stream(output)
    _tag(output, stream, track.language)

    def packets() -> Track:
        start_ms = -1
        for cue in sorted(fit_cues(track.cues, track.language), key=lambda cue: cue.start_ms):
            start_ms = max(cue.start_ms, start_ms + 1)  # MP4 has no room for two cues that start together
            yield text_packet(stream, cue.text, Fraction(start_ms, 1000), Fraction(max(cue.end_ms, start_ms + 1), 1000))

    return packets()


def _tag(output: Output, stream: Stream, language: str) -> None:
    if language:
        stream.metadata["language"] = _language_tag(language, output.format)


def _language_tag(language: str, file_format: str) -> str:
    """ISO 639-2 has two codes for some languages. Matroska and MOV want `ger`, and the others `deu`."""
    base = base_language(language)
    if file_format == "mov" and base in _MOV_LANGUAGES:
        return _MOV_LANGUAGES[base]
    return Language.get(base, normalize=False).to_alpha3("B" if file_format in ("mkv", "webm", "mov") else "T")


def _notices(output: Output, plan: ExportPlan, info: MediaInfo, duration_ms: int) -> Iterator[Notice]:
    mixes = [dub.mix for dub in plan.dubs]
    if plan.format in VIDEO_FORMATS or not info.picture:  # whoever asks for the sound alone misses nothing else
        yield from output.notices
    if output.picture_encoded:
        message = tr(
            "{format} can't hold this picture as it is, so it was encoded again. To avoid that, export in the "
            "source's format.",
            format=plan.format.upper(),
        )
        yield Notice("pictureEncoded", message)
    original = info.audio_track(mixes[0].audio_track)
    if original and original.channels > 2 and any(mix.mode != "replace" for mix in mixes):
        yield Notice("surroundMixedDown", tr("The dubbed track is stereo. The source's sound was surround."))
    if any(mix.mode == "separate" and centre_is_empty(mix) for mix in mixes):
        message = tr(
            "The original voice is still heard, as it is not in the source's centre channel. Choose the audio mode "
            "duck or replace."
        )
        yield Notice("voiceNotSeparated", message)
    if len(info.audio_tracks) > 1:
        message = tr(
            "The source has {count} audio tracks. Only the one that was dubbed is in the export.",
            count=len(info.audio_tracks),
        )
        yield Notice("audioTracksLeftOut", message)
    if duration_ms > mixes[0].duration_ms:
        message = tr(
            "The last line runs {seconds} s past the end of the source, so the export is that much longer. Shorten "
            "the line to avoid it.",
            seconds=round((duration_ms - mixes[0].duration_ms) / 1000, 2),
        )
        yield Notice("longerThanSource", message)
