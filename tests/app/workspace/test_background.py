import shutil

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from app.theme import theme
from app.workspace.badges import speaker_colour
from app.workspace.timeline.geometry import RULER_HEIGHT
from app.workspace.timeline.overview import Overview
from app.workspace.timeline.painting import TimelinePainter
from core.commands.segments.operations import Add
from core.media.waveform import Waveform
from tests.support.dubs import change_settings
from tests.support.jobs import edit
from tests.support.media import tone, write_wav


def test_the_open_project_is_separated_wherever_its_lines_go(open_editor, tmp_path):
    editor = open_editor(1, video=write_wav(tmp_path / "long.wav", tone(30)))
    library, changes = editor.library, []
    cache = library.recordings.cache(editor.id)
    editor.player.background_changed.connect(lambda: changes.append(pieces()))

    def pieces():
        return sorted(path.name for path in cache.glob("background-*/*.npz"))

    change_settings(library, editor.id, audio_mode="auto")
    editor.until(lambda: ["0.npz"] in changes)
    edit(library, editor.id, Add(start_ms=25000, end_ms=27000, source_text="More."))
    editor.until(lambda: ["0.npz", "2.npz"] in changes)
    shutil.rmtree(cache)
    editor.keys("Space", "K")
    editor.until(lambda: pieces() == ["0.npz", "2.npz"])
    assert not library.jobs.recent()


@pytest.mark.parametrize("voice_share", [0.1, 0.9])
def test_the_timeline_shows_both_voice_and_music_whichever_is_louder(editor, voice_share):
    powers = np.repeat(np.array([[voice_share], [1 - voice_share]], np.float32), 1000, axis=1)
    geometry = editor.timeline.view_geometry
    picture = QImage(geometry.width, geometry.height, QImage.Format.Format_ARGB32)
    with QPainter(picture) as painter:
        drawing = TimelinePainter(painter, editor.document, geometry, Overview(editor.document))
        drawing.draw(Waveform(np.full(9000, 200, np.uint8), powers), "", {})
    column = {picture.pixel(round(geometry.x_of(4300)), y) for y in range(RULER_HEIGHT, geometry.lanes_top)}
    assert column >= {speaker_colour(1).rgba(), theme.colour("outline").rgba()}
