"""Giving speakers their voices, and the warnings about a voice that won't sound right."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice

from core.engines.models import catalog
from core.engines.models.catalog import is_basic_voice
from core.engines.voice.matching import Pace, cast_voices, person_of
from core.engines.voice.shifts import semitones, spaced_shifts
from core.errors import Code, DubroomError, Notice
from core.languages import language_word
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.delivery import speaking_ms
from core.model.pace import spoken_ms
from core.model.project import DubSettings, Part, Project, Speaker
from core.model.segment import SpeakerId
from core.model.speech import speakable

InstalledVoices = Callable[[str], list[str]]

_MOST_SPACED = 5
_LEAST_TIMED_MS = 2000
_MOST_TIMED_LINES = 2000
_QUICKEST, _SLOWEST = 0.75, 1.3


def cast(
    project: Project, speakers: Sequence[Speaker], candidates: Sequence[str], recorded: Collection[SpeakerId] = ()
) -> DubSettings:
    """The dub with these speakers in voices like their own, and unlike the other speakers'.

    A speaker in `recorded` who keeps their voice keeps its shift too, and with it their recordings.
    """
    dub, recast = project.dub, {speaker.id for speaker in speakers}
    if not (candidates and speakers):
        return dub
    taken = [part.voice for key, part in dub.parts.items() if key not in recast]
    taken += (part.voice for part in dub.reserved)
    pitches_hz = [speaker.pitch_hz for speaker in speakers]
    voices = cast_voices(candidates, pitches_hz, project.language, taken, _paces(project, speakers))
    parts = {
        one.id: replace(dub.part(one.id), voice=voice, voice_chosen=False, provisional=True)
        for one, voice in zip(speakers, voices, strict=True)
    }
    settled = {key for key in recast.intersection(recorded) if parts[key].voice == dub.part(key).voice}
    return with_shifts(project, replace(dub, parts=dub.parts | parts), recast - settled)


def _paces(project: Project, speakers: Sequence[Speaker]) -> list[Pace | None]:
    """Unknown for a speaker who says too little. A cue's times are loose, so no pace is taken to be extreme."""
    taken_ms, usual_ms = Counter[SpeakerId](), Counter[SpeakerId]()
    for line in islice(project.transcript.values(), _MOST_TIMED_LINES):
        if expected_ms := spoken_ms(speakable(line.source_text), line.language or project.settings.source_language):
            taken_ms[line.speaker_id] += speaking_ms(line)
            usual_ms[line.speaker_id] += expected_ms
    return [
        Pace(min(max(own_ms / usual_ms[one.id], _QUICKEST), _SLOWEST), own_ms / max(taken_ms.values()))
        if (own_ms := taken_ms[one.id]) >= _LEAST_TIMED_MS
        else None
        for one in speakers
    ]


def with_shifts(project: Project, dub: DubSettings, speaker_ids: Collection[SpeakerId]) -> DubSettings:
    """The dub with a new shift for each of these speakers whose shift nobody has set.

    A voice that was cast moves towards its speaker's pitch. One that somebody chose moves only to stay apart from
    another speaker who has it. A provider's doesn't move, since it may be a clone of the speaker.
    """
    open_ids = [key for key in project.speakers if key in speaker_ids and not dub.part(key).shift_chosen]
    shifts = dict.fromkeys(open_ids, 0.0)
    aims: dict[str, list[tuple[float, float, SpeakerId]]] = {}
    for key in open_ids:
        part, pitch_hz = dub.part(key), project.speakers[key].pitch_hz
        if model := catalog.find_model(part.voice):
            aim = 0.0 if part.voice_chosen else semitones(model.pitch_hz, pitch_hz)
            aims.setdefault(person_of(part.voice), []).append((aim, pitch_hz or 0.0, key))
    for person, sharers in aims.items():
        others = [key for key in project.speakers if key not in shifts and person_of(dub.part(key).voice) == person]
        other_hz = project.speakers[others[0]].pitch_hz if others else None
        sharers.sort()
        # Where either way is as good, the higher speaker gets the higher voice.
        wanted = [aim + semitones(other_hz, pitch_hz) / 100 for aim, pitch_hz, _ in sharers]
        taken = [dub.part(key).pitch_shift for key in others]
        # Absent cast members count only while there is room, since those who are heard together must differ most.
        absent = [part.pitch_shift for part in dub.reserved if person_of(part.voice) == person]
        spaced = spaced_shifts(wanted, taken + absent[: max(_MOST_SPACED - len(wanted) - len(taken), 0)])
        shifts.update(zip((key for _, _, key in sharers), spaced, strict=True))
    moved = {key: shift for key, shift in shifts.items() if shift != dub.part(key).pitch_shift}
    return replace(dub, parts=dub.parts | {key: replace(dub.part(key), pitch_shift=moved[key]) for key in moved})


def shift_with(project: Project, speaker_id: SpeakerId, voice: str) -> float:
    """The shift that the speaker would have if somebody chose this voice for them."""
    dub, part = project.dub, project.dub.part(speaker_id)
    chosen = replace(dub, parts=dub.parts | {speaker_id: replace(part, voice=voice, voice_chosen=True)})
    return with_shifts(project, chosen, [] if voice == part.voice else [speaker_id]).part(speaker_id).pitch_shift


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
            given = {
                one.id: replace(dub.part(one.id), voice=named, voice_chosen=True, provisional=False) for one in needy
            }
            dubs[seen.language] = with_shifts(seen, replace(dub, parts=dub.parts | given), given)
        elif needy and seen.language:
            dubs[seen.language] = cast(seen, needy, installed(seen.language))
    return combined(project, [change, change_to(after, dubs=dubs)])


def settings_for_a_new_language(project: Project) -> DubSettings:
    """A provider's translator and voices serve any language, so they carry over. The catalog's models don't."""

    def carries_over(engine_id: str) -> bool:
        return bool(engine_id) and catalog.find_model(engine_id) is None

    dub = project.dub
    parts = {
        key: Part(one.voice, voice_chosen=True, pitch_shift=one.pitch_shift, shift_chosen=one.shift_chosen)
        for key, one in dub.parts.items()
        if carries_over(one.voice)
    }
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
