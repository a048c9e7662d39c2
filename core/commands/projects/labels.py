"""The labels that History gives to edits of a project's languages, speakers and settings."""

from collections.abc import Iterator

from core.languages import language_name, language_word
from core.messages import mark, tr
from core.model.change import Change
from core.model.differences import differences
from core.model.languages import only_switches
from core.model.project import Project

_OF_SETTINGS = {
    "name": mark("Rename the project"),
    "sourceLanguage": mark("Change the spoken language"),
    "model": mark("Change the recogniser"),
    "translator": mark("Change the translator"),
    "speakerCount": mark("Change the number of speakers"),
    "audioTrack": mark("Change the audio track"),
    "audioMode": mark("Change the original sound"),
    "duckDb": mark("Change the original sound"),
    "background": mark("Change the music and effects"),
    "dubGainDb": mark("Change the dub's volume"),
    "notes": mark("Change the notes"),
    "glossary": mark("Change the glossary"),
    "terms": mark("Change the names to leave untranslated"),
    "captionStyle": mark("Change the caption style"),
}
_OF_PARTS = {
    "voice": (mark("Change the voice of {name}"), mark("Change the voices of {count} speakers")),
    "speed": (mark("Change the speed of {name}"), mark("Change the speeds of {count} speakers")),
    "pitchShift": (mark("Change the pitch of {name}"), mark("Change the pitches of {count} speakers")),
}
"""For one speaker and for several. A new voice may bring a new pitch, so the first of these that changed counts."""


def project_label(project: Project, change: Change) -> str:
    """Name what the person asked for, and not what followed from it, such as the voice that a new speaker is given."""
    added = [language for language, (old, _) in change.dubs.items() if old is None]
    removed = [language for language, (_, new) in change.dubs.items() if new is None and language]
    if added:
        return tr("Add {language}", language=language_word(added[0]))
    if removed:
        return tr("Remove {language}", language=language_word(removed[0]))
    if change.settings and only_switches(change):
        return tr("Switch to {language}", language=language_word(change.settings[1].target_language))
    found = differences(project, Change(change.settings, dubs=change.dubs))
    other = mark("Change the project's settings")
    settings = {_OF_SETTINGS.get(one.field.partition(".")[0], other) for one in found if one.field not in _OF_PARTS}
    speakers = list(_of_speakers(project, change))
    if settings:
        return tr(settings.pop()) if len(settings) == 1 and not speakers else tr(other)
    if speakers:
        return speakers[0] if len(speakers) == 1 else tr("Change {count} speakers", count=len(speakers))
    for field, (of_one, of_several) in _OF_PARTS.items():
        if names := {one.subject for one in found if one.field == field}:
            label = tr(of_one, name=names.pop()) if len(names) == 1 else tr(of_several, count=len(names))
            is_one_of_several = len(project.dubs) > 1 and len(change.dubs) == 1
            return f"{label} ({language_name(next(iter(change.dubs)))})" if is_one_of_several else label
    if len(kept := _with_voices_kept(project, change)) == 1:
        return tr("Keep the voice of {name}", name=kept.pop())
    return tr("Change a speaker's voice") if change.dubs else tr(other)


def _with_voices_kept(project: Project, change: Change) -> set[str]:
    """The speakers for whom the person has chosen the voice that casting had given them."""
    pairs = [(old, new) for old, new in change.dubs.values() if old and new]
    return {
        one.name
        for key, one in project.speakers.items()
        if any(new.part(key).voice_chosen and not old.part(key).voice_chosen for old, new in pairs)
    }


def _of_speakers(project: Project, change: Change) -> Iterator[str]:
    """One label for each speaker who is added, renamed, merged into another or removed."""
    heirs = {old.speaker_id: new.speaker_id for old, new in change.lines.values() if old and new}
    for key, (old, new) in change.speakers.items():
        if new and not old:
            yield tr("Add the speaker {name}", name=new.name)
        elif old and new and old.name != new.name:
            yield tr("Rename {name} to {new_name}", name=old.name, new_name=new.name)
        elif old and not new and key in heirs and (heir := project.speakers.get(heirs[key])):
            yield tr("Merge {name} into {other}", name=old.name, other=heir.name)
        elif old and not new:
            yield tr("Remove the speaker {name}", name=old.name)
