"""Which lines a job takes for one sentence, with Firefox's real model."""

from dataclasses import replace

import pytest

from core.commands.dubs.processing import DubProject
from core.model.project import Dub, DubSettings, Part, Speaker
from core.model.segment import DubRow, DubRows, Line
from tests.support.jobs import succeeded, targets
from tests.support.models import real_models
from tests.support.projects import project_value


def dubbed(library, *, pause_ms=100, speaker=1, written=""):
    real_models("firefox-en-pt")
    first = Line(1, 0, 2000, 1, "My brother bought a red")
    second = Line(2, 2000 + pause_ms, 4000 + pause_ms, speaker, "bicycle in the market.")
    own = {"target_text": written, "translated_from": first.source_text, "author": "person"} if written else {}
    rows = DubRows([DubRow(*first[:3], **own), DubRow(*second[:3])])
    settings = DubSettings(parts=dict.fromkeys((1, 2), Part("espeak:pt", voice_chosen=True)))
    project = replace(
        project_value(target_language="pt"),
        speakers={key: Speaker(key, f"Speaker {key}") for key in (1, 2)},
        transcript={1: first, 2: second},
        dubs={"pt": Dub(settings, rows)},
    )
    library.projects.create(project)
    succeeded(library, DubProject(project_id=project.id))
    return targets(library, project.id, "pt")


def test_a_sentence_in_two_lines_is_translated_whole_by_default(library):
    assert " ".join(dubbed(library)) == "Meu irmão comprou uma bicicleta vermelha no mercado."


def test_a_line_that_a_person_wrote_stays_while_the_other_gets_its_share(library):
    written, share = dubbed(library, written="O meu mano comprou")
    assert written == "O meu mano comprou"
    assert share and "Meu irmão comprou uma bicicleta vermelha no mercado.".endswith(share)


@pytest.mark.parametrize("apart", [{"speaker": 2}, {"pause_ms": 5000}])
def test_another_speaker_or_a_long_pause_keeps_lines_apart(library, apart):
    assert "bicicleta vermelha" not in " ".join(dubbed(library, **apart))
