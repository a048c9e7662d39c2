"""Which channels a dubbed track has, and what a format can't hold of a source's sound. No heavy import."""

from collections.abc import Iterator
from typing import Literal

from core.errors import Notice
from core.media.formats import MULTITRACK_FORMATS
from core.media.plans import SoundFormat, VideoFormat
from core.media.probe import AudioTrack, MediaInfo
from core.messages import tr

ChannelLayout = Literal["mono", "stereo", "5.1", "7.1"]
CHANNELS: dict[ChannelLayout, tuple[str, ...]] = {
    "mono": ("FC",),
    "stereo": ("FL", "FR"),
    "5.1": ("FL", "FR", "FC", "LFE", "BL", "BR"),
    "7.1": ("FL", "FR", "FC", "LFE", "BL", "BR", "SL", "SR"),
}
"""The four layouts that every player knows, from the narrowest to the widest, with FFmpeg's channel names."""
SURROUND: tuple[ChannelLayout, ...] = ("5.1", "7.1")
_PLACED = {*CHANNELS["7.1"], "BC"}
"""The channels that keep their place. A back centre goes to both back channels."""


def layout_for(*tracks: AudioTrack | None) -> ChannelLayout:
    """The narrowest layout with room for each of the tracks. A source with no sound gets stereo."""
    return max((_layout(track) for track in tracks if track), key=list(CHANNELS).index, default="stereo")


def layout_in(file_format: str, layout: ChannelLayout) -> ChannelLayout:
    return "stereo" if file_format == "mp3" and layout in SURROUND else layout


def other_tracks(info: MediaInfo, dubbed: int | None) -> list[int]:
    """The numbers of the source's audio tracks other than the one that is dubbed."""
    return [number for number, track in enumerate(info.audio_tracks) if track is not info.audio_track(dubbed)]


def losses(
    info: MediaInfo,
    dubbed: int | None,
    background: MediaInfo | None,
    file_format: VideoFormat | SoundFormat,
    wants_other_tracks: bool,
) -> Iterator[Notice]:
    """What an export will lack of the source's sound, and of a person's own `background`."""
    tracks = [track for track in (info.audio_track(dubbed), background and background.audio_track(None)) if track]
    layout, name = layout_for(*tracks), file_format.upper()
    if layout_in(file_format, layout) != layout:
        message = tr(
            "{format} holds two channels, so the surround sound is mixed down to stereo. Any other format keeps it.",
            format=name,
        )
        yield Notice("surroundMixedDown", message)
    elif any(track.channels > 2 and not _PLACED.issuperset(track.channel_names) for track in tracks):
        message = tr("The dubbed track is {layout}. The source's other channels are mixed into it.", layout=layout)
        yield Notice("surroundMixedDown", message)
    others = [info.audio_tracks[number] for number in other_tracks(info, dubbed) if wants_other_tracks]
    if others and file_format not in MULTITRACK_FORMATS:
        message = tr(
            "{format} holds one audio track, so the source's others are left out. M4A and the video formats keep them.",
            format=name,
        )
        yield Notice("audioTracksLeftOut", message)
    elif not all(track.channels for track in others):
        message = tr("An audio track of the source is in an unknown format, so it is left out.")
        yield Notice("audioTracksLeftOut", message)


def _layout(track: AudioTrack) -> ChannelLayout:
    """Channels that have no places, such as ambisonics or a recorder's sixteen inputs, are mixed to stereo."""
    if track.channels == 1:
        return "mono"
    if track.channels <= 2 or "FL" not in track.channel_names:
        return "stereo"
    return "5.1" if track.channels <= 6 else "7.1"
