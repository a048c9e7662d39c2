import pytest

from core.commands.defaults import DefaultsChoice
from core.commands.dubs.batches import QueueVideos
from core.commands.series.editing import ChangeSeries
from core.model.integrity import first_fault
from tests.support.episodes import write_episode
from tests.support.jobs import ended


@pytest.fixture
def series_id(library):
    defaults = DefaultsChoice(source_language="en", audio_mode="duck")
    return library.bus.call(ChangeSeries(name="Harbour", defaults=defaults)).data.series.id


@pytest.fixture
def add(library, tmp_path):
    """Queues episodes together, and gives their projects once every job has ended."""
    numbers = iter(range(1, 100))

    def added(series_id, *episodes, labels=None, **options):
        paths = [str(write_episode(tmp_path / f"{next(numbers)}.wav", *one, labels=labels)) for one in episodes]
        options = {"transcript_only": "languages" not in options, "installed_only": True} | options
        videos = library.bus.call(QueueVideos(paths=paths, series_id=series_id, **options)).data.videos
        assert [(one.error, ended(library, one.job_id).error) for one in videos] == [(None, None)] * len(videos)
        projects = [library.projects.get(one.project_id) for one in videos]
        assert not any(map(first_fault, projects))
        return projects

    return added
