"""The videos that files and folders stand for, each with the subtitles that suit a dub of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import Field

from core.access.grants import access_required
from core.commands.base import Command, Context, Reply, Tool
from core.commands.fields import FilePath, Language
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.errors import DubroomError, Notice, invalid
from core.files import unicode_path
from core.fingerprint import fingerprint
from core.languages import normalise_language, same_language
from core.media.content_digest import content_digest
from core.media.folders import (
    SUBTITLE_SUFFIXES,
    MediaFile,
    given_subtitles,
    is_partial,
    listing,
    named_language,
    natural_order,
)
from core.media.probe import probe
from core.media.truncation import check_whole
from core.messages import tr
from core.store.projects import ProjectCard

MAX_VIDEOS = 500
_MOST_SUBTITLES = 50


@dataclass(frozen=True, slots=True)
class PickedVideo:
    path: Path
    subtitles: tuple[Path, ...] = ()
    """All that lie beside it and are named after it."""
    transcript: Path | None = None
    translation: Path | None = None
    translation_language: str = ""
    duration_ms: int = 0
    transcribed_in: frozenset[str] = frozenset()
    """The ids of the series in which it is already an episode with lines, and so would not be recognised again."""
    warnings: tuple[Notice, ...] = ()
    error: DubroomError | None = None
    """Why it can't be dubbed. A folder with no video is reported in the same way."""


class DescribeVideos(Command[list[PickedVideo]]):
    """What `QueueVideos` would make of these files and folders, in order. It grants nothing."""

    exclusive = False

    paths: list[str] = Field(min_length=1)
    languages: list[Language] = Field(default_factory=list)
    source_language: Language | None = None
    use_subtitles: bool = True

    def run(self, context: Context) -> Reply[list[PickedVideo]]:
        languages = [normalise_language(language) for language in self.languages]
        episodes = [card for card in context.library.projects.cards() if card.series_id]
        videos = []
        for picked in picked_videos(context, self.paths):
            video = (
                with_subtitles_chosen(picked, self.source_language or "", languages) if self.use_subtitles else picked
            )
            try:
                videos.append(video if video.error else _measured(video, episodes))
            except DubroomError as error:
                videos.append(replace(video, error=error))
        return Reply(videos)


class ListMedia(Command[Item]):
    """List a picked folder's media and subfolders or, with no path, the picked folders.

    Each video or sound comes with its subtitles. To dub them all, give the folder to edit_series.
    """

    tool = Tool("list_media", "List media", read_only=True)
    exclusive = False

    path: FilePath | None = None
    limit: Limit = 100
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Item]:
        grants = context.library.grants
        items: list[Item] = []
        if self.path is None:
            folders = [Path(grant.path) for grant in grants.all() if grant.is_folder]
        else:
            found = listing(_granted(context, self.path))
            folders = [folder for folder in found.folders if _may_read(context, folder)]
            items += (
                {
                    "path": str(one.path),
                    "kind": "sound" if one.is_sound else "video",
                    "subtitles": [path.name for path in one.subtitles[:_MOST_SUBTITLES] if _may_read(context, path)],
                    **({"dubOf": one.dub_of.name} if one.dub_of else {}),
                }
                for one in found.media
                if _may_read(context, one.path)
            )
        summary = tr("Media files: {media}. Folders: {folders}.", media=len(items), folders=len(folders))
        items += ({"path": str(folder), "kind": "folder"} for folder in folders)
        pager = Pager(self.cursor, int(fingerprint(items)[:8], 16), "media", self.path)
        page, cursor = pager.page(enumerate(items[pager.start :], pager.start), self.limit)
        if len(items) > len(folders):
            advice = tr("Dub them with edit_series, or one with prepare_translation.")
        elif folders:
            advice = tr("Call list_media with a folder's path.")
        else:
            advice = tr("Ask the user for a folder with request_access.")
        return Reply({"items": page, "nextCursor": cursor}, summary, next=more_advice(cursor) or advice)


def _measured(video: PickedVideo, episodes: Sequence[ProjectCard]) -> PickedVideo:
    check_whole(video.path)
    duration_ms = probe(video.path).duration_ms
    alike = (card for card in episodes if card.settings.source.duration_ms == duration_ms)
    same = (card for card in alike if card.settings.source.digest == content_digest(video.path))
    series_ids = (card.series_id for card in same if card.segment_count and not card.settings.unfinished)
    return replace(video, duration_ms=duration_ms, transcribed_in=frozenset(filter(None, series_ids)))


def picked_videos(context: Context, paths: Sequence[str], most: int = MAX_VIDEOS) -> list[PickedVideo]:
    """In natural order, each once. An assistant's paths must be granted."""
    found: dict[Path, MediaFile | DubroomError] = {}
    if context.actor.kind == "person":
        picks = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    else:
        picks = [_granted(context, path) for path in paths]
    subtitles = {path for path in picks if path.suffix.lower() in SUBTITLE_SUFFIXES}
    media_in = cache(_media_in)
    for path in (path for path in picks if path not in subtitles):
        try:
            files = _in_folder(path) if path.is_dir() else [media_in(path.parent).get(path) or MediaFile(path)]
            found |= {one.path: one for one in files}
        except DubroomError as error:
            found[path] = error
    if not found:
        raise invalid("paths", tr("Subtitles need their video. Drop or open the two together."))
    check_video_count(len(found), most)
    # Subtitles that were picked themselves may lie in another folder, unless they lie beside a video of their own.
    folders = {path.parent for path in subtitles}
    spoken_for = {one for folder in folders for media in media_in(folder).values() for one in media.subtitles}
    given = given_subtitles(list(found), sorted(subtitles - spoken_for))
    videos = []
    for path, media in sorted(found.items(), key=lambda item: natural_order(item[0])):
        try:
            if isinstance(media, DubroomError):
                raise media
            unicode_path(str(path))
            own = (*given.get(path, ()), *(one for one in media.subtitles if one in subtitles))
            own = own or tuple(one for one in media.subtitles if _may_read(context, one))
            videos.append(PickedVideo(path, own[:_MOST_SUBTITLES]))
        except DubroomError as error:
            videos.append(PickedVideo(Path(str(path).encode(errors="replace").decode()), error=error))
    return videos


def check_video_count(count: int, most: int) -> None:
    if count > most:
        message = tr(
            "These are {count} videos, and the most at once is {maximum}. Choose fewer.", count=count, maximum=most
        )
        raise invalid("paths", message, maximum=most)


def _in_folder(folder: Path) -> list[MediaFile]:
    """Beside videos, a sound file is most likely a stem, and a file that is named like a dub is one."""
    media = [one for one in listing(folder).media if not one.dub_of]
    if not media:
        message = tr(
            "{name} has no video or sound file directly in it. Choose the folder that holds them.", name=folder.name
        )
        raise invalid("paths", message)
    return [one for one in media if not one.is_sound] or media


def _media_in(folder: Path) -> dict[Path, MediaFile]:
    """It is empty for a folder that can't be listed, whose files may still be picked one by one."""
    with suppress(DubroomError):
        return {one.path: one for one in listing(folder).media}
    return {}


def with_subtitles_chosen(video: PickedVideo, source: str, targets: Sequence[str]) -> PickedVideo:
    """A file in a target language is a finished translation. The transcript is the one in the spoken language."""
    try:
        return _chosen(video, dict(_languages(video)), source, targets)
    except DubroomError as error:
        return replace(video, error=error)


def _chosen(video: PickedVideo, languages: dict[Path, str], source: str, targets: Sequence[str]) -> PickedVideo:
    finished = {}
    for target in targets:
        # A file with exactly the target's tag wins over one that only shares its base language.
        alike = sorted(
            (one for one in languages if _serves(languages[one], target)), key=lambda one: languages[one] != target
        )
        if alike and not (source and same_language(source, target)):
            finished[target] = alike[0]
    if source:
        spoken = [one for one in languages if same_language(languages[one], source)]
    else:
        others = [one for one in languages if not any(same_language(languages[one], target) for target in targets)]
        spoken = [one for one in others if not named_language(one, video.path)] or others
    warnings = []
    if not source and len({languages[one].partition("-")[0] for one in spoken}) > 1:
        message = tr(
            "It has subtitles in several languages, so its speech is recognised. Name the spoken language to use them."
        )
        warnings.append(Notice("subtitlesUnused", message))
        spoken = []
    transcript = spoken[0] if spoken else None
    if spoken_language := source or (languages[transcript] if transcript else ""):
        for path in {path for path in finished.values() if same_language(_language_of_text(path), spoken_language)}:
            finished = {target: one for target, one in finished.items() if one != path}
            message = tr("{name} is not used, because its text is still in the spoken language.", name=path.name)
            warnings.append(Notice("subtitlesUnused", message))
    # Without a transcript, finished lines can't be translated into the other languages.
    language = next(iter(finished), "") if transcript or len(targets) == 1 else ""
    if unused := [path.name for target, path in finished.items() if target != language]:
        message = tr(
            "These translations are not used: {names}. Import them into the project as corrections.",
            names=", ".join(unused),
        )
        warnings.append(Notice("subtitlesUnused", message))
    return replace(
        video,
        transcript=transcript,
        translation=finished.get(language),
        translation_language=language,
        warnings=tuple(warnings),
    )


def _languages(video: PickedVideo) -> Iterator[tuple[Path, str]]:
    """Each whole subtitle file with its language, from its name or else its text. The shortest name comes first."""
    for path in sorted(video.subtitles, key=lambda path: len(path.stem)):
        if not is_partial(path, video.path):
            named = named_language(path, video.path)
            # `hi` is the code of Hindi, and also the usual label of subtitles for the hearing impaired.
            yield path, _language_of_text(path) if named in ("", "hi") else named


def _language_of_text(path: Path) -> str:
    # deferred: most videos have no subtitles
    from core.media.subtitles.reading import language_of, read_subtitles

    return language_of(read_subtitles(path).shown)


def _serves(language: str, target: str) -> bool:
    """pt serves for pt-PT, and pt-BR for pt, but pt-BR doesn't for pt-PT."""
    return same_language(language, target) and (language == target or "-" not in language or "-" not in target)


def _granted(context: Context, path: str) -> Path:
    resolved = context.library.grants.resolve(path, "path")
    if not context.library.grants.covers(resolved):
        raise access_required("path")
    return resolved


def _may_read(context: Context, path: Path) -> bool:
    """A link in a granted folder may lead out of it. A name in an old encoding can't be put in a reply."""
    with suppress(DubroomError):
        return context.actor.kind == "person" or bool(_granted(context, unicode_path(str(path))))
    return False
