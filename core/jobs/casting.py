"""Giving speakers their voices, and the warnings about a voice that won't sound right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from core.engines import catalog
from core.engines.catalog import is_basic_voice
from core.engines.providers.registry import is_remote
from core.engines.voice.matching import cast_voices
from core.errors import Notice
from core.languages import language_word, same_language
from core.messages import tr
from core.model.change import Change, change_to
from core.model.project import Project, Speaker

if TYPE_CHECKING:
    from core.library import Library


def installed_voices(library: Library, language: str) -> list[str]:
    return [voice.id for voice in catalog.voices_for(language) if library.models.is_installed(voice.id)]


def open_parts(library: Library, project: Project) -> list[Speaker]:
    """The speakers who got their voice by default, unless a natural one has already spoken for them."""
    voicing = library.recordings.of(project).voicing
    heard = {row.speaker_id for row in project.segments if voicing(row).state == "voiced"}
    speakers = project.speakers.values()
    return [one for one in speakers if not one.voice_chosen and (one.id not in heard or is_basic_voice(one.voice))]


def cast(project: Project, speakers: Sequence[Speaker], candidates: Sequence[str]) -> Change:
    """Give these speakers voices like their own, and unlike the other speakers' where there are enough."""
    recast = {speaker.id for speaker in speakers}
    taken = {speaker.voice for speaker in project.speakers.values() if speaker.id not in recast}
    free = [voice for voice in candidates if voice not in taken and not is_basic_voice(voice)] or candidates
    chosen = cast_voices(free, [one.pitch_hz for one in speakers]) if free and speakers else [""] * len(speakers)
    voiced = (replace(one, voice=voice, voice_chosen=False) for one, voice in zip(speakers, chosen, strict=True))
    return change_to(project, speakers={speaker.id: speaker for speaker in voiced})


def with_voices(library: Library, project: Project, change: Change, named: str = "", *, anew: bool = False) -> Change:
    """`change`, and an installed voice for each speaker whom it leaves without one for the target language.

    With `anew`, for every speaker whose voice nobody chose.
    """
    after = change.apply(project)
    language = after.settings.target_language
    moved = not same_language(language, project.settings.target_language)
    needy = [
        speaker
        for speaker in after.speakers.values()
        if not speaker.voice
        or (anew and not speaker.voice_chosen)
        or (moved and speaker.id not in change.speakers and not is_remote(speaker.voice))
    ]
    if named:
        voiced = {speaker.id: replace(speaker, voice=named, voice_chosen=True) for speaker in needy}
    else:
        candidates = installed_voices(library, language) if language and needy else []
        voiced = {key: new for key, (_, new) in cast(after, needy, candidates).speakers.items() if new}
    speakers = {key: new for key, (_, new) in change.speakers.items()} | voiced
    return replace(change, speakers=change_to(project, speakers=speakers).speakers)


def basic_voice_notice(speakers: Sequence[Speaker], language: str) -> tuple[Notice, ...]:
    if any(is_basic_voice(speaker.voice) and not speaker.voice_chosen for speaker in speakers):
        message = tr(
            "No natural voice for {language} is installed, so the dub sounds robotic. See Settings → Models.",
            language=language_word(language),
        )
        return (Notice("basicVoice", message),)
    return ()


def foreign_voice_notice(voice: str, language: str) -> Notice | None:
    model = catalog.find_model(voice)
    if model is None or model.serves(language):
        return None
    message = tr(
        "{voice} speaks {own}, so its {language} will be hard to understand. Choose another voice.",
        voice=voice,
        own=language_word(model.languages[0]),
        language=language_word(language),
    )
    return Notice("voiceLanguage", message)
