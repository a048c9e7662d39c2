from core.commands.projects.settings import AddSpeaker, EditProject, UpdateSpeaker
from tests.support.projects import add_project


def test_history_says_what_an_edit_of_speakers_or_settings_changed(library):
    project = add_project(library, 2)
    for edit, label in (
        ({"speakers": [{"op": "add", "name": "Ana"}]}, "Add the speaker Ana"),
        ({"speakers": [{"op": "update", "name": "Ana", "voice": "server:alto"}]}, "Change the voice of Ana"),
        ({"speakers": [{"op": "update", "name": "Ana", "speed": 1.2}]}, "Change the speed of Ana"),
        ({"speakers": [{"op": "update", "name": "Ana", "pitchShift": 2}]}, "Change the pitch of Ana"),
        ({"speakers": [{"op": "rename", "name": "Ana", "newName": "Eva"}]}, "Rename Ana to Eva"),
        ({"speakers": [{"op": "merge", "name": "Speaker 1", "into": "Eva"}]}, "Merge Speaker 1 into Eva"),
        ({"settings": {"audioMode": "replace"}}, "Change the original sound"),
        ({"settings": {"captionStyle": {"size": 6, "bold": True}}}, "Change the caption style"),
        ({"settings": {"name": "Other", "notes": "Formal."}}, "Change the project's settings"),
    ):
        library.bus.call(EditProject.model_validate({"projectId": project.id, **edit}))
        assert library.history.entries(project.id)[0].label == label


def test_choosing_the_voice_that_casting_gave_keeps_it(library):
    project = add_project(library, 2)
    library.bus.call(EditProject(project_id=project.id, speakers=[AddSpeaker(name="Ana")]))
    voice = library.projects.get(project.id).dub.part(2).voice
    library.bus.call(EditProject(project_id=project.id, speakers=[UpdateSpeaker(name="Ana", voice=voice)]))
    assert library.history.entries(project.id)[0].label == "Keep the voice of Ana"


def test_a_change_of_voice_names_its_language_if_the_project_has_several(library):
    project = add_project(library, 2)
    library.bus.call(EditProject.model_validate({"projectId": project.id, "settings": {"targetLanguage": "fr"}}))
    speakers = [UpdateSpeaker(name="Speaker 1", voice="server:alto")]
    library.bus.call(EditProject(project_id=project.id, speakers=speakers))
    assert library.history.entries(project.id)[0].label == "Change the voice of Speaker 1 (French)"
