"""Loopback stand-ins for the providers, written from their API references, and a keyring that lives in memory.

A stand-in refuses what the real service documents as refused: a wrong key, a missing field, a value out of range. Its
error bodies quote the key and the address, as real ones can. It translates by shouting.
"""

import base64
import email
import io
import json
import os
import re
import threading
import time
import wave
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import keyring
import numpy as np
from keyring.backends import SecretService
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, CloseConnection, TextMessage

from core.engines.translate.interface import SourceLine, TranslateRequest
from core.engines.voice import espeak
from core.errors import DubroomError
from core.model.speech import Utterance
from tests.support.media import silence, write_wav

KEY = "sk-planted-0123456789abcdef"
RATE = 24_000


class MemoryKeyring(SecretService.Keyring):
    priority = -1  # never found by the library's own search

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        del self.secrets[service, username]


class PlantedKeyring(MemoryKeyring):
    """For another process, which PYTHON_KEYRING_BACKEND points here. It has `KEY` for the origin in PLANTED_ORIGIN."""

    def get_password(self, service, username):
        return f"{os.environ['PLANTED_ORIGIN']} {KEY}"


@contextmanager
def using_keyring(backend):
    before, keyring.core._keyring_backend = keyring.core._keyring_backend, backend
    try:
        yield backend
    finally:
        keyring.core._keyring_backend = before


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: dict
    time: float = field(default_factory=time.monotonic)
    served: bool = False
    """It was answered with work that a provider would bill."""
    method: str = "POST"

    @property
    def data(self):
        """What a language model was asked to translate."""
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def texts(self):
        if "messages" in self.body:
            return [line["text"] for line in self.data["lines"] if "id" in line]
        texts = self.body.get("text") or self.body["input"]
        return texts if isinstance(texts, list) else [texts]


@dataclass
class Answer:
    """How to answer one request. Whatever is left out is as usual."""

    status: int | None = None
    body: object = None
    headers: dict = field(default_factory=dict)
    wait: threading.Event | None = None
    cut: bool = False
    """The connection drops half-way through the body."""
    content: object = None
    """A function from a language model's usual entries to its entries or its raw text."""


def pcm(text):
    """A tone of 50 ms a character, with silence around it."""
    tone = 8000 * np.sin(np.arange(len(text) * RATE // 20) * 2 * np.pi * 220 / RATE)
    return np.pad(tone, RATE // 2).astype("<i2").tobytes()


def streamed_wav(text):
    """A streamed file's header can't know its length."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(pcm(text))
    whole = file.getvalue()
    return whole[:4] + b"\xff" * 4 + whole[8:40] + b"\xff" * 4 + whole[44:]


def wav_seconds(content):
    with wave.open(io.BytesIO(content)) as reader:
        return reader.getnframes() / reader.getframerate()


class StandIn(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, provider):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.provider = provider
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = None if provider.startswith("server") else KEY
        self.requests = []
        self.script = deque()
        """Answers for the next requests, in order."""
        self.rule = lambda request: Answer()
        """Answers the rest."""

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def paid_texts(self):
        return [text for request in self.requests if request.served for text in request.texts]


@contextmanager
def stand_in(provider):
    with StandIn(provider) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def error_body(provider, status, message, code=""):
    match provider:
        case "anthropic":
            kind = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
            return {"type": "error", "error": {"type": kind.get(status, "api_error"), "message": message}}
        case "deepl":
            return {"message": message}
        case "elevenlabs":
            return {"detail": {"code": code, "status": code, "message": message}}
        case "gemini":
            return [{"error": {"code": status, "message": message, "details": [{"reason": code}]}}]
    return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(url.path, dict(parse_qsl(url.query)), headers, self._body(), method=self.command)
        server.requests.append(request)
        if not self._has_key():
            status, code = {"deepl": (403, ""), "gemini": (400, "API_KEY_INVALID")}.get(
                server.provider, (401, "invalid_api_key")
            )
            return self._refuse(status, code)
        answer = server.script.popleft() if server.script else server.rule(request)
        if answer.status:
            return self._refuse(answer.status, answer=answer)
        if url.path == "/v1/realtime":
            return self._converse(request, answer)
        try:
            body = self._serve(request, answer) if answer.body is None else answer.body
        except (AssertionError, KeyError):
            return self._refuse(400)
        if body is None:
            return self._refuse(404)
        request.served = self.command == "POST"
        if answer.wait:
            answer.wait.wait(20)
        return self._send(200, body, answer)

    do_POST = do_DELETE = do_GET

    def _body(self):
        raw, kind = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers.get("Content-Type", "")
        if not kind.startswith("multipart"):
            return json.loads(raw or "{}")
        form = {}
        for part in email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + raw).get_payload():
            name, value = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
            value = value if part.get_filename() else value.decode()
            form[name] = [*form.get(name, []), value] if name.endswith("[]") else value
        return form

    def _has_key(self):
        header, scheme = {
            "anthropic": ("x-api-key", ""),
            "deepl": ("Authorization", "DeepL-Auth-Key "),
            "elevenlabs": ("xi-api-key", ""),
        }.get(self.server.provider, ("Authorization", "Bearer "))
        return self.server.key is None or self.headers[header] == scheme + self.server.key

    def _refuse(self, status, code="", answer=None):
        answer = answer or Answer()
        message = f"Refused at {self.server.url} with {dict(self.headers)}"
        self._send(status, answer.body or error_body(self.server.provider, status, message, code), answer)

    def _send(self, status, body, answer):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if answer.cut else content)
        self.close_connection = answer.cut

    def _serve(self, request, answer):
        body, provider = request.body, self.server.provider
        match provider, request.path.removeprefix("/v1beta/openai" if provider == "gemini" else "/v1"):
            case "deepl", "/v2/usage":
                return {"character_count": 12, "character_limit": 500_000}
            case "deepl", "/v2/translate":
                assert len(body["text"]) <= 50 and int(self.headers["Content-Length"]) <= 128 * 1024
                assert body["target_lang"] not in ("EN", "PT") and "-" not in body.get("source_lang", "")
                shouted = (re.sub(r"<x>.*?</x>|&\w+;|(\w)", _shout, text) for text in body["text"])
                return {"translations": [{"detected_source_language": "EN", "text": text} for text in shouted]}
            case "elevenlabs", "/v2/voices":
                assert int(request.query["page_size"]) <= 100
                more = "next_page_token" not in request.query
                voice = {"voice_id": "first", "name": "Calm"} if more else {"voice_id": "second", "name": "Bright"}
                return {"voices": [voice], "has_more": more, "next_page_token": "2" if more else None}
            case "elevenlabs", path if path.startswith("/text-to-speech/"):
                assert 0.7 <= body.get("voice_settings", {}).get("speed", 1) <= 1.2
                assert request.query["output_format"] == "wav_24000" and body["model_id"]
                return streamed_wav(body["text"])
            case "anthropic", "/messages":
                assert self.headers["anthropic-version"] and body["max_tokens"] and body["system"]
                assert "maxItems" not in json.dumps(body["output_config"]["format"]["schema"])
                blocks = [{"type": "thinking", "thinking": ""}, {"type": "text", "text": _content(request, answer)}]
                return {"type": "message", "role": "assistant", "content": blocks, "stop_reason": "end_turn"}
            case _, "/chat/completions":
                assert body["model"] and (provider != "openai" or not {"max_tokens", "temperature"} & body.keys())
                message = {"role": "assistant", "content": _content(request, answer)}
                return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
            case _, "/audio/speech":
                assert len(body["input"]) <= 4096 and 0.25 <= body["speed"] <= 4 and body["model"] and body["voice"]
                return streamed_wav(body["input"])
            case _, "/audio/transcriptions":
                return _transcription(body)
            case "server", "/audio/voices":
                return {"voices": ["af_bella"]}
            case _, "/models":
                prefix = "models/" if provider == "gemini" else ""
                names = ["talker"] if provider == "anthropic" else ["talker", "whisper-1", "text-embedding-3-small"]
                return {"data": [{"id": prefix + name} for name in names]}
        return None

    def _converse(self, request, answer):
        self.close_connection = True
        socket = WSConnection(ConnectionType.SERVER)
        socket.initiate_upgrade_connection([(n.encode(), v.encode()) for n, v in request.headers.items()], self.path)
        self.wfile.write(socket.send(AcceptConnection()))

        def send(kind, **fields):
            self.wfile.write(socket.send(TextMessage(json.dumps({"type": kind, **fields}))))

        def respond(text):
            request.body["input"], request.served = text, True
            if answer.wait:
                answer.wait.wait(20)
            if answer.body is not None:
                return self.wfile.write(socket.send(TextMessage(answer.body.decode())))
            sound = pcm(text)
            for start in range(0, len(sound), 48_000):
                send("response.output_audio.delta", delta=base64.b64encode(sound[start : start + 48_000]).decode())
                if answer.cut:
                    raise ConnectionAbortedError
            send("response.output_audio_transcript.done", transcript=answer.content or text)
            return send("response.done", response={"status": "completed", "status_details": None})

        send("session.created", session={})
        with suppress(ConnectionError):
            while received := self.rfile.read1():
                socket.receive_data(received)
                for event in socket.events():
                    if isinstance(event, CloseConnection):
                        return
                    message = json.loads(event.data) if isinstance(event, TextMessage) else {"type": ""}
                    if message["type"] == "response.create":
                        respond(json.loads(message["response"]["input"][0]["content"][0]["text"])["script"])
                    elif message["type"] == "session.update":
                        request.body |= message["session"]["audio"]["output"]
                        if request.body["voice"] in ("alloy", "marin") and 0.25 <= request.body["speed"] <= 1.5:
                            send("session.updated", session=message["session"])
                        else:
                            send("error", error={"type": "invalid_request_error", "code": "invalid_value"})


def _shout(match):
    return match[0].upper() if match[1] else match[0]


def _content(request, answer):
    entries = [
        {"id": line["id"], "opening": " ".join(line["text"].split()[:4]), "translation": line["text"].upper()}
        for line in request.data["lines"]
        if "id" in line
    ]
    content = answer.content(entries) if answer.content else entries
    return content if isinstance(content, str) else json.dumps({"lines": content})


def _transcription(form):
    assert len(form["file"]) <= 25_000_000
    text, seconds = "This is what was heard.", wav_seconds(form["file"])
    if form["model"] == "gpt-transcribe":
        assert form["response_format"] == "json" and "language" not in form
        return {"text": text, "languages": [{"code": "en"}]}
    if form["response_format"] == "json":
        return {"text": text}
    segment = {"id": 0, "start": 0.0, "end": seconds, "text": f" {text}", "avg_logprob": -0.2}
    return {"language": "english", "duration": seconds, "text": text, "segments": [segment]}


def translation_request(translator, *lines, target="de", **options):
    """Lines are texts, numbered from 1, or whole `SourceLine`s."""
    rows = [SourceLine(number, line) if isinstance(line, str) else line for number, line in enumerate(lines, 1)]
    return TranslateRequest(translator, "en", target, tuple(rows), **options)


def utterances(voice, *texts, **options):
    return [Utterance(f"{voice} {text}", text, "de", voice, **options) for text in texts]


def until_failure(results):
    """What an engine yields, and the error that ends it."""
    arrived = []
    try:
        for result in results:
            arrived += result if isinstance(result, list) else [result]
    except DubroomError as error:
        return arrived, error
    return arrived, None


def write_speech(path, sentences, pause_s=2):
    """A sound file in which each sentence follows a pause. Returns the sentences' spans in milliseconds."""
    parts, spans = [], []
    for text in sentences:
        sound = espeak.espeak_sound(Utterance("", text, "en", "espeak:en"), text)
        sound = sound[: np.flatnonzero(abs(sound) > 0.01)[-1]]
        parts += [silence(pause_s, espeak.RATE), sound]
        end = sum(map(len, parts))
        spans.append(((end - len(sound)) * 1000 // espeak.RATE, end * 1000 // espeak.RATE))
    write_wav(path, np.concatenate([*parts, silence(pause_s, espeak.RATE)]), espeak.RATE)
    return spans
