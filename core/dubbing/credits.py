"""What a dub's voices allow and require: the warning before it is made, and the credits to publish with it."""

from collections.abc import Iterable, Sequence

from core.engines.models import catalog
from core.engines.models.catalog import ModelInfo
from core.engines.models.folder import ModelFolder
from core.engines.voice.matching import cast_voices
from core.errors import Notice
from core.languages import language_name, language_word
from core.messages import tr
from core.model.project import Project
from core.store.recordings import ProjectRecordings


def licence_notice(
    voices: Iterable[str], language: str, models: ModelFolder, is_uncast: bool, may_install: bool = True
) -> Notice | None:
    """With `is_uncast`, more voices are still to be chosen: from the installed ones alone, unless `may_install`.

    A provider's terms are between it and its customer.
    """
    uncleared = [one for one in filter(None, map(catalog.find_model, voices)) if not _is_cleared(one.id, models)]
    if not (uncleared or is_uncast):
        return None
    natural = [one for one in catalog.voices_for(language) if not catalog.is_basic_voice(one.id)]
    usable = natural if may_install else [one for one in natural if models.is_installed(one.id)]
    if (usable or uncleared) and natural and not any(one.cleared for one in natural):
        message = tr(
            "No natural voice for {language} on this computer is cleared for commercial use. "
            "For commercial work, use a provider's voice or your own takes.",
            language=language_word(language),
        )
        return Notice("voiceLicence", message)
    if not uncleared:
        return _doubt_notice(usable, language)
    message = tr(
        "Not cleared for commercial use: {voices}. For commercial work, choose another voice.",
        voices="; ".join(f"{one.name} ({models.terms(one.id).licence})" for one in uncleared),
    )
    if any(one.cleared for one in uncleared):
        message += " " + tr("A newer version is cleared: remove the voice in Settings → Models, and install it again.")
    return Notice("voiceLicence", message)


def needs_credit(project: Project, models: ModelFolder) -> bool:
    speaking = {one.speaker_id for one in project.segments if not (one.keep_original or one.own_take)}
    return any(models.terms(project.dub.part(key).voice).credit for key in speaking)


def credits_text(dubs: Sequence[tuple[Project, ProjectRecordings]], models: ModelFolder, allowance: int | None) -> str:
    """Each voice that is heard in these dubs, with its licence and the recordings that it asks to be credited."""
    sections = []
    for project, recordings in dubs:
        utterances = filter(None, map(recordings.utterance, project.segments.rows(0, allowance)))
        entries = [_entry(voice, models) for voice in dict.fromkeys(one.voice for one in utterances)]
        heading = tr("Synthetic voices: {language}", language=language_name(project.language))
        sections.append("\n\n".join([heading, *(entries or [tr("None.")])]))
    return "\n\n\n".join(sections) + "\n"


def _doubt_notice(natural: Sequence[ModelInfo], language: str) -> Notice | None:
    """The speakers are not yet known, and a language may have cleared voices for only men or only women."""
    ids = [one.id for one in natural]
    likely = {cast_voices(ids, [hz], language)[0] for hz in catalog.TYPICAL_PITCH_HZ.values()} if ids else set()
    if not (names := [one.name for one in natural if one.id in likely and not one.cleared]):
        return None
    message = tr(
        "Some speakers may get a voice that is not cleared for commercial use, for want of another like theirs: "
        "{voices}. For commercial work, choose the voices yourself.",
        voices="; ".join(names),
    )
    return Notice("voiceLicence", message)


def _is_cleared(voice_id: str, models: ModelFolder) -> bool:
    return models.terms(voice_id).commercial == "cleared"


def _entry(voice_id: str, models: ModelFolder) -> str:
    model, terms = catalog.find_model(voice_id), models.terms(voice_id)
    lines = [f"{model.label} ({voice_id})" if model else voice_id, tr("Licence: {name}", name=terms.licence)]
    if model and terms.commercial != "cleared":
        lines.append(tr("Not cleared for commercial use."))
    if terms.credit:
        lines += [tr("The voice was trained on these recordings:"), *(f"- {one}" for one in terms.credit.splitlines())]
    return "\n".join(lines)
