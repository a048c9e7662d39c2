"""A served library with a granted folder and a connected assistant, and projects to try things on."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from core.commands.access import GrantPath
from core.commands.settings import ChangeSettings
from core.library import Library
from tests.support.assistant import Assistant, served_library
from tests.support.media import tone, write_video

STEP_MS = 3000
"""Line n is spoken for two seconds from (n - 1) * STEP_MS."""
WINDOW_MS = 2000
VOICE = "espeak:de"


def new_key():
    return uuid.uuid4().hex


def write_subtitles(path, texts):
    def stamp(ms):
        return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    cues = (
        f"{index + 1}\n{stamp(index * STEP_MS)} --> {stamp(index * STEP_MS + WINDOW_MS)}\n{text}\n"
        for index, text in enumerate(texts)
    )
    path.write_text("\n".join(cues), encoding="utf-8")
    return path


@dataclass
class Studio:
    folder: Path
    granted: Path
    library: Library
    assistant: Assistant
    video: Path
    """15 s with a tone, which holds five lines."""
    long_video: Path
    """20 minutes with no sound."""

    @classmethod
    @contextmanager
    def open(cls, root):
        folder, granted = root.resolve() / "library", root.resolve() / "videos"
        granted.mkdir(exist_ok=True)
        video, long_video = granted / "talk.mp4", granted / "lecture.mkv"
        if not video.exists():
            write_video(video, tone(15), fps=2)
            write_video(long_video, seconds=1200, size=(16, 16), fps=Fraction(1, 2))
        with served_library(folder) as library:
            library.bus.call(ChangeSettings(exports_folder=str(root / "exports")))
            library.bus.call(GrantPath(path=str(granted)))
            with Assistant(folder) as assistant:
                yield cls(folder, granted, library, assistant, video, long_video)

    def person(self, command):
        """What the window would send."""
        return self.library.bus.call(command).data

    def path(self, suffix):
        """A new name in the granted folder."""
        return self.granted / f"{new_key()}{suffix}"

    def choices(self, lines=4, translated=True, video=None, **choices):
        """English lines, into German with the voice that needs no model."""
        texts = [f"This is line {number}." for number in range(1, lines + 1)]
        subtitles = {"transcriptPath": str(write_subtitles(self.path(".srt"), texts))}
        if translated:
            texts = [f"Zeile {number}." for number in range(1, lines + 1)]
            subtitles["translationPath"] = str(write_subtitles(self.path(".srt"), texts))
        video = video or (self.video if lines <= 5 else self.long_video)
        return (
            {"videoPath": str(video), "sourceLanguage": "en", "targetLanguage": "de", "voice": VOICE}
            | subtitles
            | choices
        )

    def project(self, **choices):
        created = self.assistant.ok(
            "create_project", requestKey=new_key(), findSpeakers=False, **self.choices(**choices)
        )
        return ProjectUnderTest(self.assistant, created["projectId"])


@dataclass
class ProjectUnderTest:
    assistant: Assistant
    id: str

    def call(self, tool, /, **arguments):
        return self.assistant.call(tool, projectId=self.id, **arguments)

    def read(self):
        return self.assistant.ok("get_project", projectId=self.id)

    @property
    def revision(self):
        return self.call("get_project")["revision"]

    def segments(self, **arguments):
        return self.assistant.ok("list_segments", projectId=self.id, **arguments)["segments"]

    def segment(self, segment_id, **arguments):
        (segment,) = self.segments(filter={"ids": [segment_id]}, **arguments)
        return segment

    def column(self, field):
        return [segment[field] for segment in self.segments(fields=[field], limit=100)]

    def windows(self):
        return [(window["startMs"], window["endMs"]) for window in self.column("window")]

    def history(self):
        return self.assistant.ok("project_history", projectId=self.id, action="list")["entries"]

    def state(self):
        """Everything that a refusal must leave as it was."""
        return self.read(), self.segments(limit=100), self.history()

    def keyed(self, **arguments):
        """With the latest revision and a new key."""
        return {"projectId": self.id, "expectedRevision": self.revision, "requestKey": new_key(), **arguments}

    def do(self, tool, /, **arguments):
        return self.assistant.ok(tool, **self.keyed(**arguments))

    def refusal(self, tool, /, **arguments):
        before = self.state()
        error = self.assistant.refusal(tool, **self.keyed(**arguments))
        assert self.state() == before
        return error

    def edit(self, *operations):
        return self.do("edit_segments", operations=list(operations))

    def replay(self, action, **arguments):
        arguments |= {"projectId": self.id, "action": action, "expectedRevision": self.revision}
        return self.assistant.ok("project_history", **arguments)

    def process(self, tool, /, **arguments):
        """The last envelope of a job that must succeed."""
        reply = self.assistant.finish(self.do(tool, **arguments)["jobId"])
        assert reply["state"] == "succeeded", reply
        return reply

    def voiced(self):
        self.process("revoice_segments", missing=True)
        return self
