import shutil

from core.commands.segments.editing import Add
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
