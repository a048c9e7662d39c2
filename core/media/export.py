"""Writing the dubbed file: each mix, beside the source's own picture, other sound, subtitles, chapters and tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from av.stream import Disposition, Stream
from langcodes import Language, tag_is_valid

from core.errors import Code, DubroomError, Notice
from core.languages import base_language
from core.media.channels import CHANNELS, layout_in, other_tracks
from core.media.editing.export_picture import delivered_picture
from core.media.editing.output import Output, Track, muxed_as
from core.media.editing.parts import SourcePart, all_of
from core.media.editing.picture import carry_main_picture
from core.media.editing.sound import carry_sound
from core.media.editing.sound_encoding import encode_sound, sound_stream
from core.media.editing.subtitles import carry_subtitles, text_packet, text_stream
from core.media.formats import MULTITRACK_FORMATS, VIDEO_FORMATS, check_holds_dubs
from core.media.input_file import file_identity
from core.media.mastering import Master
from core.media.mixer import Mixer, prepare
from core.media.plans import DubTrack, ExportPlan, Progress
from core.media.probe import AudioTrack, MediaInfo, probe
from core.messages import tr
from core.model.captions.track import CaptionTrack

_CODECS = {"webm": "opus", "ogg": "opus", "mp3": "mp3", "wav": "pcm_s16le", "flac": "flac"}
_BIT_RATES = {"aac": 80_000, "opus": 64_000}  # These are for each channel.
_LIMITED_OPUS_BIT_RATE = 96_000  # At the usual rate, its noise lifts the peaks of a loud mix over -1 dBTP.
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
_MEASURING_SHARE = 0.15  # Measuring the source, if that is still to do, takes this share of the progress.


def export(plan: ExportPlan, destination: Path, progress: Progress) -> tuple[Notice, ...]:
    """Write straight to `destination`, whatever its extension. After an error, what it holds is of no use.

    What the format can't hold of the sound is known beforehand, from `channels.losses`, and is not said again.
    """
    check_holds_dubs(plan.format, len(plan.dubs))
    source = plan.dubs[0].mix.source
    identity, info = file_identity(source), probe(source)
    measured = 0.0

    def measuring(number: int, fraction: float) -> None:
        nonlocal measured
        progress(measured := (number + fraction) / len(plan.dubs) * _MEASURING_SHARE)

    mixers = [prepare(dub.mix, partial(measuring, number)) for number, dub in enumerate(plan.dubs)]
    duration_ms = plan.span.end_ms - plan.span.start_ms if plan.span else max(mixer.duration_ms for mixer in mixers)
    with Output(destination, muxed_as(plan.format, info.picture)) as output:
        tracks = _tracks(output, plan, info, mixers)
        output.write(tracks, duration_ms / 1000, lambda done: progress(measured + (1 - measured) * done))
    if file_identity(source) != identity:
        message = tr("{name} changed during the export. Export again once it is finished.", name=source.name)
        raise DubroomError(Code.SOURCE_CHANGED, message)
    return tuple(dict.fromkeys(_notices(output, plan, info, mixers)))


def _tracks(output: Output, plan: ExportPlan, info: MediaInfo, mixers: Sequence[Mixer]) -> list[Track]:
    first = plan.dubs[0]
    parts = _parts(plan)
    is_video, is_cut = plan.format in VIDEO_FORMATS, not parts[0].whole
    tracks = [_picture(output, plan, parts, mixers)] if is_video and info.picture else []
    for dub, mixer in zip(plan.dubs, mixers, strict=True):
        tracks.append(_dub(output, plan, dub, mixer, info.audio_track(dub.mix.audio_track)))
    output.container.streams.audio[0].disposition |= Disposition.default
    if is_video and plan.keep_original_track and (original := info.audio_track(first.mix.audio_track)):
        tracks += carry_sound(output, parts, [each is original for each in info.audio_tracks].index(True), is_cut)
        for stream in output.container.streams.audio[len(plan.dubs) :]:
            stream.disposition = Disposition.original
            _tag(output, stream, plan.source_language)
    has_others = plan.wants_other_tracks and plan.format in MULTITRACK_FORMATS
    for number in other_tracks(info, first.mix.audio_track) if has_others else ():
        if (other := info.audio_tracks[number]).channels:
            tracks += carry_sound(output, parts, number, is_cut)
            _label_other(output, output.container.streams.audio[-1], other)
    if not is_video:
        tracks += output.describe_as(parts)
        output.container.metadata["language"] = _language_tag(first.language, plan.format)
        return tracks
    shown = (track.clipped(plan.span.start_ms, plan.span.end_ms) if plan.span else track for track in plan.subtitles)
    tracks += [_subtitles(output, track) for track in shown if track.captions]
    tracks += carry_subtitles(output, parts)
    if plan.burned:
        output.switch_subtitles_off()
    return tracks + output.describe_as(parts)


def _parts(plan: ExportPlan) -> Sequence[SourcePart]:
    mix, span = plan.dubs[0].mix, plan.span
    if not span or (span.start_ms, span.end_ms) == (0, mix.duration_ms):
        return all_of(mix.source)
    return [SourcePart(mix.source, Fraction(span.start_ms, 1000), Fraction(span.end_ms, 1000))]


def _picture(output: Output, plan: ExportPlan, parts: Sequence[SourcePart], mixers: Sequence[Mixer]) -> Track:
    if plan.picture_from:
        return carry_main_picture(output, all_of(plan.picture_from))
    if plan.burned and not plan.span:  # The captions of a dub that outlasts the source are shown over its last frame.
        parts = [replace(parts[0], end=Fraction(max(mixer.duration_ms for mixer in mixers), 1000))]
    return delivered_picture(output, parts, plan.crop, plan.burned)


def _dub(output: Output, plan: ExportPlan, dub: DubTrack, mixer: Mixer, original: AudioTrack | None) -> Track:
    codec, layout = _CODECS.get(output.format, "aac"), layout_in(output.format, mixer.layout)
    channels = len(CHANNELS[layout])
    bit_rate = _LIMITED_OPUS_BIT_RATE if codec == "opus" and dub.level else _BIT_RATES.get(codec, 0)
    stream = sound_stream(output, codec, channels, Mixer.RATE, channels * bit_rate)
    if layout == "5.1" and codec not in _BIT_RATES and original and "SL" in original.channel_names:
        stream.layout = "5.1(side)"  # AAC and Opus have only one 5.1 that players know.
    if codec == "opus":
        stream.codec_context.options = {"compression_level": "5"}  # The default, 10, takes two thirds longer.
    elif codec == "mp3":  # At a fixed bit rate, LAME turns the sound down by up to half a decibel.
        stream.codec_context.options = {"flags": "+qscale", "global_quality": "2*QP2LAMBDA"}
    elif output.format == "wav":
        output.container.container_options["rf64"] = "auto"  # A plain WAV file can't pass 4 GB.
    stream.disposition = Disposition.dub
    _tag(output, stream, dub.language)
    return encode_sound(stream, Master(dub.mix, mixer, layout, plan.span).blocks(plan.stem, dub.level))


def _label_other(output: Output, stream: Stream, track: AudioTrack) -> None:
    """Its language is spelt as this container wants it, unless the code is one that has a single spelling."""
    stream.disposition &= ~Disposition.default
    if tag_is_valid(track.language) and len(language := Language.get(track.language).language or "") == 2:
        _tag(output, stream, language)
    if output.has_edit_lists and track.title:
        # This is the only name of a track that an M4A gets, and the only one that some readers find in an MP4.
        stream.metadata["handler_name"] = track.title


def _subtitles(output: Output, track: CaptionTrack) -> Track:
    stream = text_stream(output)
    _tag(output, stream, track.language)
    return (
        text_packet(stream, caption.text, Fraction(caption.start_ms, 1000), Fraction(caption.end_ms, 1000))
        for caption in track.one_at_a_time()
    )


def _tag(output: Output, stream: Stream, language: str) -> None:
    if language:
        stream.metadata["language"] = _language_tag(language, output.format)


def _language_tag(language: str, file_format: str) -> str:
    """ISO 639-2 has two codes for some languages. Matroska and MOV want `ger`, and the others `deu`."""
    base = base_language(language)
    if file_format == "mov" and base in _MOV_LANGUAGES:
        return _MOV_LANGUAGES[base]
    return Language.get(base, normalize=False).to_alpha3("B" if file_format in ("mkv", "webm", "mov") else "T")


def _notices(output: Output, plan: ExportPlan, info: MediaInfo, mixers: Sequence[Mixer]) -> Iterator[Notice]:
    mixes, duration_ms = [dub.mix for dub in plan.dubs], max(mixer.duration_ms for mixer in mixers)
    # Whoever asks for the sound alone expects the other tracks to be left out.
    if plan.format in VIDEO_FORMATS or not info.picture:
        yield from output.notices
    if output.picture_encoded and not _parts(plan)[0].whole:
        message = tr(
            "This part of the picture can't be copied into {format}, so it was encoded again.",
            format=plan.format.upper(),
        )
        yield Notice("pictureEncoded", message)
    elif output.picture_encoded:
        message = tr(
            "{format} can't hold this picture as it is, so it was encoded again. To avoid that, export in the "
            "source's format.",
            format=plan.format.upper(),
        )
        yield Notice("pictureEncoded", message)
    if any(mixer.surround and mixer.surround.lowered_music for mixer in mixers):
        message = tr(
            "The original voice is not only in the centre channel, and could not be separated there. So the other "
            "channels that have it are lowered under the lines, with their music."
        )
        yield Notice("voiceNotSeparated", message)
    if not plan.span and duration_ms > mixes[0].duration_ms:
        message = tr(
            "The last line runs {seconds} s past the end of the source, so the export is that much longer. Shorten "
            "the line to avoid it.",
            seconds=round((duration_ms - mixes[0].duration_ms) / 1000, 2),
        )
        yield Notice("longerThanSource", message)
