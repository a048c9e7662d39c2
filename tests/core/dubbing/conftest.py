import pytest

from tests.support.media import tone, write_video


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "video.mp4"
    write_video(path, tone(15))
    return path
