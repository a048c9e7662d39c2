"""Stand-ins for providers that clone voices, and a project whose speakers can be cloned.

ElevenLabs follows its Python SDK. The server follows vLLM-Omni's and SGLang-Omni's routes for uploaded voices.
"""

import re
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from core.commands.access import GrantPath
from core.commands.cloning import CloneVoice, ReadReference
from core.commands.providers import GiveConsent, SetProviderAddress, SetProviderKey
from core.engines.voice import espeak
from core.media.content_digest import content_digest
from core.media.samples import wav_bytes
from core.model.project import Speaker
from core.model.speech import Utterance
from tests.support.media import write_wav
from tests.support.projects import project_value
from tests.support.providers import KEY, Answer, MemoryKeyring, error_body, stand_in, using_keyring, wav_seconds

RATE = espeak.RATE
MODEL = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"


class _Cloner:
    def __init__(self, server):
        self.server = server
        self.voices = {}
        """The uploaded forms, by voice id."""
        self.after_upload = Answer()
        """Spoils the reply to an upload that has been carried out."""

    def __call__(self, request):
        try:
            return self.answer(request, request.body) or Answer()
        except (AssertionError, KeyError):
            return Answer(422)

    @property
    def samples(self):
        """Every file that has arrived, in any request."""
        return [value for one in self.server.requests for value in one.body.values() if isinstance(value, bytes)]

    def _uploaded(self, reply):
        answer, self.after_upload = self.after_upload, Answer()
        return answer if answer.status else replace(answer, body=reply)


class ElevenLabs(_Cloner):
    may_clone = True
    requires_verification = False
    refusal = None
    """The status and code with which an upload is turned away."""

    def answer(self, request, form):
        voice_id = request.path.rpartition("/")[2]
        match request.method, request.path:
            case "GET", "/v1/user/subscription":
                return Answer(body={"tier": "starter", "can_use_instant_voice_cloning": self.may_clone})
            case "POST", "/v1/voices/add":
                if self.refusal:
                    return self._refuse(*self.refusal)
                assert form["name"] and form["remove_background_noise"] in ("true", "false") and form["files"]
                self.voices[voice_id := f"Clone{len(self.samples)}"] = form
                return self._uploaded({"voice_id": voice_id, "requires_verification": self.requires_verification})
            case "GET", "/v2/voices":
                check = {"requires_verification": self.requires_verification, "is_verified": False}
                voices = [
                    {"voice_id": key, "name": one["name"], "description": one["description"]}
                    | {"category": "cloned", "voice_verification": check}
                    for key, one in self.voices.items()
                ]
                return Answer(body={"voices": voices, "has_more": False})
            case "DELETE", _ if self.voices.pop(voice_id, None):
                return Answer(body={"status": "ok"})
        return None if voice_id in self.voices else self._refuse(404, "voice_not_found")

    def _refuse(self, status, code):
        return Answer(status, error_body("elevenlabs", status, "Refused.", code))


class OwnServer(_Cloner):
    takes_any_name = False
    """It answers a voice that it doesn't have in its usual one."""
    ignores_samples = False
    """It stores a sample, but its model can't use one."""

    def answer(self, request, form):
        match request.method, request.path:
            case "GET", "/v1/models":
                return Answer(body={"data": [{"id": MODEL}]})
            case "GET", "/v1/audio/voices":
                uploaded = [{"name": name} for name in self.voices]
                return Answer(body={"voices": ["default", *self.voices], "uploaded_voices": uploaded})
            case "POST", "/v1/audio/voices":
                assert re.fullmatch(r"[A-Za-z0-9_.-]+", form["name"]) and form["consent"]
                assert len(form["audio_sample"]) <= 10 * 2**20 and 1 <= wav_seconds(form["audio_sample"]) <= 30
                self.voices[form["name"]] = form
                return self._uploaded({"success": True, "voice": {"name": form["name"]}})
            case "DELETE", path:
                return Answer(body={"success": True}) if self.voices.pop(path.split("/")[-1], None) else Answer(404)
            case "POST", "/v1/audio/speech":
                if form["model"] != MODEL:
                    return Answer(404)
                if not self.takes_any_name:
                    return None if form["voice"] in self.voices else Answer(400)
                is_cloned = form["voice"] in self.voices and not self.ignores_samples
                return Answer(body=wav_bytes(said(form["input"], 1 if is_cloned else 1.7), RATE))
        return Answer(404)


@contextmanager
def cloner(library, provider, consent=True):
    """A stand-in that the person has set up in this library."""
    with using_keyring(MemoryKeyring()), stand_in(provider) as server:
        server.rule = (ElevenLabs if provider == "elevenlabs" else OwnServer)(server)
        library.bus.call(SetProviderAddress(provider=provider, address=server.url))
        if provider == "elevenlabs":
            library.bus.call(SetProviderKey(provider=provider, key=KEY))
            if consent:
                library.bus.call(GiveConsent(provider=provider))
        yield server.rule


@cache
def said(text, pitch=1):
    """Another `pitch` makes another person of eSpeak NG's voice."""
    sound = espeak.espeak_sound(Utterance("", text, "en", "espeak:en"), text)
    return np.interp(np.arange(0, len(sound), pitch), np.arange(len(sound)), sound).astype(np.float32)


def write_talk(path, count=12, spoil=lambda number, sound: sound):
    """Two seconds of speech for each line of `project_value`. `spoil` may change a line's sound."""
    sound = np.zeros((3 * count + 3) * RATE, np.float32)
    for number in range(1, count + 1):
        speech = said(f"Take {number}, but keep the packet back to back.")[: 2 * RATE]
        speech = np.pad(speech * 0.5 / abs(speech).max(), (0, 2 * RATE - len(speech)))
        sound[(3 * number - 3) * RATE :][: 2 * RATE] = spoil(number, speech)
    write_wav(path, sound, RATE)
    return path


def add_talk(library, path, count=12, others=(12,), **options):
    """A project in German and French. Ana has every line but `others`, which are Ben's."""
    library.bus.call(GrantPath(path=str(path)))
    project = project_value(count, path.resolve(), also=("fr",), **options)
    source = replace(project.settings.source, has_picture=False, digest=content_digest(path))
    lines = {key: line._replace(speaker_id=2 if key in others else 1) for key, line in project.transcript.items()}
    dubs = {
        tag: replace(dub, settings=replace(dub.settings, parts=dict.fromkeys((1, 2), dub.settings.parts[1])))
        for tag, dub in project.dubs.items()
    }
    speakers = {1: Speaker(1, "Ana"), 2: Speaker(2, "Ben")}
    settings = replace(project.settings, source=source)
    project = replace(project, settings=settings, speakers=speakers, transcript=lines, dubs=dubs)
    library.projects.create(project)
    return project


def clone_command(library, project_id, stand, **changes):
    """What the dialog sends for Ana once the person has ticked the box."""
    project = library.projects.get(project_id)
    spans = library.bus.call(ReadReference(project=project, speaker_id=1)).data.chosen
    values = {"provider": stand.server.provider, "origin": stand.server.url, "has_permission": True}
    return CloneVoice(**{"project": project, "speaker_id": 1, "spans": spans} | values | changes)
