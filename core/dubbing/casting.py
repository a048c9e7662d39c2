"""Giving speakers their voices, and the warnings about a voice that won't sound right."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from core.engines.models import catalog
from core.engines.models.catalog import is_basic_voice
from core.engines.voice.matching import cast_voices
from core.errors import Code, DubroomError, Notice
from core.languages import language_word
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.project import DubSettings, Part, Project, Speaker

InstalledVoices = Callable[[str], list[str]]


def cast(project: Project, speakers: Sequence[Speaker], candidates: Sequence[str]) -> DubSettings:
    """The dub with these speakers in voices like their own, and unlike the other speakers' where there are enough."""
    dub, recast = project.dub, {speaker.id for speaker in speakers}
    taken = {part.voice for key, part in dub.parts.items() if key not in recast}
    free = [voice for voice in candidates if voice not in taken and not is_basic_voice(voice)] or candidates
    if not (free and speakers):
        return dub
    voices = zip(speakers, cast_voices(free, [speaker.pitch_hz for speaker in speakers]), strict=True)
    parts = {one.id: replace(dub.part(one.id), voice=voice, voice_chosen=False) for one, voice in voices}
    return replace(dub, parts=dub.parts | parts)


def with_voices(
    project: Project, change: Change, installed: InstalledVoices, named: str = "", *, anew: bool = False
) -> Change:
    """`change`, and a voice in every language for each speaker who has none: `named`, or an installed one.

    With `anew`, every speaker whose voice nobody chose is cast again.
    """
    after, dubs = change.apply(project), {}
    for seen in map(after.in_language, after.dubs):
        dub = seen.dub
        parts = ((speaker, dub.part(speaker.id)) for speaker in seen.speakers.values())
        needy = [speaker for speaker, part in parts if not part.voice or (anew and not part.voice_chosen)]
        # A language that was added after the voice was named has voices of its own by now.
        if named and (not dub.parts or any(part.voice == named for part in dub.parts.values())):
            given = {one.id: replace(dub.part(one.id), voice=named, voice_chosen=True) for one in needy}
            dubs[seen.language] = replace(dub, parts=dub.parts | given)
        elif needy and seen.language:
            dubs[seen.language] = cast(seen, needy, installed(seen.language))
    return combined(project, [change, change_to(after, dubs=dubs)])


def settings_for_a_new_language(project: Project) -> DubSettings:
    """A provider's translator and voices serve any language, so they carry over. The catalog's models don't."""

    def carries_over(engine_id: str) -> bool:
        return bool(engine_id) and catalog.find_model(engine_id) is None

    dub = project.dub
    parts = {key: Part(one.voice, voice_chosen=True) for key, one in dub.parts.items() if carries_over(one.voice)}
    return DubSettings(dub.translator if carries_over(dub.translator) else "", parts=parts)


def no_voice(language: str) -> DubroomError:
    message = tr(
        "No voice on this computer speaks {language}. Use a provider's voice.", language=language_word(language)
    )
    return DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="targetLanguage")


def basic_voice_notice(parts: Iterable[Part], language: str) -> Notice | None:
    if not any(is_basic_voice(part.voice) and not part.voice_chosen for part in parts):
        return None
    message = tr(
        "No natural voice for {language} is installed, so the dub sounds robotic. See Settings → Models.",
        language=language_word(language),
    )
    return Notice("basicVoice", message)


def foreign_voice_notice(voice: str, language: str) -> Notice | None:
    model = catalog.find_model(voice)
    if model is None or not language or model.serves(language):
        return None
    message = tr(
        "{voice} speaks {own}, so its {language} will be hard to understand. Choose another voice.",
        voice=voice,
        own=language_word(model.languages[0]),
        language=language_word(language),
    )
    return Notice("voiceLanguage", message)
