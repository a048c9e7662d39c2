"""The command line's grammar. Standard library only, so that help and usage errors are instant."""

import argparse
import math
from contextlib import suppress

from core import __version__

_MAX_OFFSET_SECONDS = 86_400
_MAX_TIME_SECONDS = 30 * 86_400
_QUIETEST_LUFS, _LOUDEST_LUFS = -50, -5


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="dubroom",
        usage="dubroom [FILE...] | dubroom COMMAND ... | dubroom --mcp",
        description="Transcribe, translate and dub videos on your own computer. With no command, opens the editor.",
        epilog="dubroom --mcp serves an AI assistant: Settings, MCP in the editor has the text that sets one up.",
    )
    root.add_argument("--version", action="version", version=f"Dubroom {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="dubroom")

    dub = commands.add_parser("dub", help="dub videos into other languages")
    dub.add_argument("videos", nargs="+", metavar="VIDEO")
    dub.add_argument(
        "--to",
        dest="targets",
        type=_languages,
        action="extend",
        required=True,
        metavar="LANG",
        help="such as en or pt-BR, or several from one transcript: de,fr",
    )
    _add_shared(dub, "a video, sound or subtitle file, or a folder (default: NAME.LANG.EXT beside the video)")
    dub.add_argument("--translator", default="", metavar="ID", help="default: the best for the two languages")
    dub.add_argument("--glossary", metavar="FILE", help="an XLSX, CSV or TSV file with a column for each language")
    dub.add_argument(
        "--series",
        metavar="FILE",
        help="a series file (JSON): returning speakers keep their names and voices. It is made if missing, and written "
        "back with new speakers and their voiceprints",
    )
    dub.add_argument("--voice", default="", metavar="ID", help="default: a voice like each speaker's")
    dub.add_argument(
        "--audio",
        choices=("auto", "separate", "duck", "replace"),
        help="the original sound: remove its voices (separate), lower it under the dub (duck) or leave it out "
        "(replace). The default, auto, is separate where that can be had, and otherwise duck",
    )
    dub.add_argument(
        "--background", metavar="FILE", help="your own music-and-effects track, heard in place of the original sound"
    )
    dub.add_argument(
        "--background-offset",
        type=_offset_ms,
        metavar="SECONDS",
        help="when FILE starts in the video, or negative if before it; needed if their lengths differ",
    )
    dub.add_argument(
        "--stem",
        choices=("mix", "dub", "background"),
        default="mix",
        help="what the exported sound holds: everything (default), the dub alone or the background alone",
    )
    given = "a subtitle file, or track:N for the video's own track N"
    dub.add_argument("--transcript", metavar="SUBS", help=f"source lines, instead of recognition: {given}")
    dub.add_argument("--translation", metavar="SUBS", help="finished lines, alone or with --transcript")
    dub.add_argument(
        "--subtitle-offset", type=_offset_ms, metavar="SECONDS", help="move SUBS later, or earlier if negative: -1.5"
    )
    dub.add_argument(
        "--subtitle-encoding", metavar="NAME", help="of SUBS that are not UTF-8, such as cp1250 (default: detected)"
    )
    dub.add_argument("--keep-original", action="store_true", help="keep the original sound as a second track")
    dub.add_argument(
        "--subtitles",
        choices=("none", "source", "translated", "both"),
        help="soft subtitle tracks to add; with a subtitle file as OUT, 'both' makes it bilingual",
    )
    _add_export(dub)
    dub.add_argument("--check", action="store_true", help="listen back to the dub, and report lines that are misread")
    dub.add_argument("--save-project", metavar="FILE", help="also write a project file, which the editor opens")

    transcribe = commands.add_parser("transcribe", help="write down what is said, and by whom")
    transcribe.add_argument("videos", nargs=1, metavar="VIDEO")
    transcribe.set_defaults(targets=[], save_project=None, series=None)
    _add_shared(transcribe, "an .srt, .vtt or .ass file (default: print the lines)")

    models = commands.add_parser("models", help="list, install or remove models and voices")
    actions = models.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="show the catalog, and what is installed")
    listing.add_argument("--installed", action="store_true", help="only what is installed")
    listing.add_argument("--language", metavar="LANG", help="only what serves this language")
    listing.add_argument("--json", action="store_true", help="print one JSON object a model")
    install = actions.add_parser("install", help="download models, or repair them")
    install.add_argument("ids", nargs="*", metavar="ID")
    install.add_argument("--from", dest="path", metavar="PATH", help="install a folder, archive or file instead")
    actions.add_parser("remove", help="delete a model").add_argument("id", metavar="ID")
    return root


def _add_export(dub: argparse.ArgumentParser) -> None:
    dub.add_argument(
        "--package",
        choices=("each", "multitrack", "youtube", "stems"),
        help="for all the languages: a file each; one video with audio and subtitle tracks; sound of exactly the "
        "video's length, and captions; or the dub and the background apart. OUT is a folder, or NAME.EXT",
    )
    dub.add_argument(
        "--loudness",
        type=_loudness,
        metavar="LUFS",
        help="of the whole mix: such as -14, -16 or -23, or 'original' (default: the voices match the original's, "
        "but are no quieter than -23)",
    )
    dub.add_argument(
        "--burn-subtitles", choices=("source", "translated", "both"), help="draw captions into the picture"
    )
    dub.add_argument(
        "--caption-style", choices=("plain", "boxed", "large", "bilingual"), help="of burned captions and ASS files"
    )
    dub.add_argument("--start", type=_time_ms, metavar="SECONDS", help="export only from here")
    dub.add_argument("--end", type=_time_ms, metavar="SECONDS", help="export only up to here")
    dub.add_argument("--aspect", choices=("9:16", "1:1", "4:5"), help="crop the picture to this shape")
    dub.add_argument(
        "--crop-position", type=float, metavar="P", help="from 0, left or top, to 1, right or bottom (default: 0.5)"
    )
    dub.add_argument("--credits", action="store_true", help="also write the voices' credits, to OUT.credits.txt")


def parse(arguments: list[str]) -> argparse.Namespace:
    grammar = parser()
    options = grammar.parse_args(arguments)
    if options.command == "dub" and len(options.videos) > 1:
        for name in ("transcript", "translation"):
            if getattr(options, name) and track_number(getattr(options, name)) is None:
                grammar.error(f"--{name} names one video's subtitles, so give one video")
        if options.background:
            grammar.error("--background names one video's music and effects, so give one video")
        if options.save_project:
            grammar.error("--save-project writes one video's project, so give one video")
    if options.command == "dub" and None not in (track_number(options.transcript), track_number(options.translation)):
        grammar.error("only one of --transcript and --translation can be a track")
    if getattr(options, "subtitle_offset", None) is not None and not (options.transcript or options.translation):
        grammar.error("--subtitle-offset moves subtitles, so give --transcript or --translation too")
    if getattr(options, "background_offset", None) is not None and not options.background:
        grammar.error("--background-offset moves a music-and-effects track, so give --background too")
    if getattr(options, "end", None) is not None and options.end <= (options.start or 0):
        grammar.error("--end must be later than --start")
    if getattr(options, "crop_position", None) is not None and not (options.aspect and 0 <= options.crop_position <= 1):
        grammar.error("--crop-position places a crop: give a number from 0 to 1, and --aspect too")
    if getattr(options, "action", "") == "install" and (len(options.ids) > 1 if options.path else not options.ids):
        grammar.error("give the IDs to download, or --from PATH with at most one ID")
    return options


def track_number(subtitles: str | None) -> int | None:
    prefix, _, number = (subtitles or "").partition(":")
    return int(number) if prefix == "track" and number.isdecimal() else None


def _languages(text: str) -> list[str]:
    languages = [item.strip() for item in text.split(",")]
    if not all(languages):
        raise argparse.ArgumentTypeError("a language is missing. Put a comma, and no space, between them: de,fr")
    return languages


def _loudness(text: str) -> float | str:
    with suppress(ValueError):
        if _QUIETEST_LUFS <= (lufs := float(text.replace("\N{MINUS SIGN}", "-"))) <= _LOUDEST_LUFS:
            return lufs
    if text != "original":
        raise argparse.ArgumentTypeError(
            f"{text!r} is no loudness. Give LUFS from {_QUIETEST_LUFS} to {_LOUDEST_LUFS}, like -16, or 'original'"
        )
    return text


def _time_ms(text: str) -> int:
    with suppress(ValueError, OverflowError):
        if 0 <= (time_ms := round(float(text) * 1000)) <= _MAX_TIME_SECONDS * 1000:
            return time_ms
    raise argparse.ArgumentTypeError(f"{text!r} is not a time in the video. Write it in seconds, like 90 or 12.5")


def _offset_ms(text: str) -> int:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if math.isnan(seconds):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds. Write it like 2 or -1.5")
    if abs(seconds) > _MAX_OFFSET_SECONDS:
        raise argparse.ArgumentTypeError(f"{text} seconds is more than a day. Give the offset in seconds, like -1.5")
    return round(seconds * 1000)


def _add_shared(command: argparse.ArgumentParser, output_help: str) -> None:
    command.add_argument("-o", "--output", metavar="OUT", help=output_help)
    command.add_argument("--from", dest="source", metavar="LANG", help="default: detected")
    command.add_argument("--model", default="", metavar="ID", help="the recogniser (default: whisper-small)")
    command.add_argument("--speakers", type=int, metavar="N", help="how many people speak (default: detected)")
    command.add_argument("--audio-track", type=int, metavar="N", help="counted from 0 (default: the default track)")
    command.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    command.add_argument(
        "--installed-only", action="store_true", help="download nothing, and use the best models that are installed"
    )
    command.add_argument("--json", action="store_true", help="print one JSON object for each video and language")
