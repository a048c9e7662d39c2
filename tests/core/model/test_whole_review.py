import random

from core.model.delivery import Delivery, Recording
from core.model.review import Voicing, reviewer
from core.model.terms import GlossaryEntry
from core.model.whole_review import problems_of
from tests.support.edits import edited
from tests.support.projects import project_value


def test_a_review_after_any_edit_equals_a_fresh_one():
    chance, seen = random.Random(1), set()
    project = project_value(30, glossary=(GlossaryEntry("boat", "Kahn"),))
    voicings = dict.fromkeys(project.transcript, Voicing("needsVoice"))
    for _ in range(200):
        key = chance.randint(1, 30)
        source = chance.choice(["the boat", "and then", "and so", "Stop."])
        target = chance.choice(["der Kahn", "das Boot", "das Boot", "und dann ging es immer weiter, " * 2])
        start_ms = key * 3000 - 3000 + chance.choice([0, 900])
        edit = chance.choice(
            [("set_text", key, source, target, None), ("retime", key, start_ms, start_ms + 2000, True)]
        )
        project = edited(project, edit)
        delivery = Delivery(Recording(chance.choice([400, 1900, 3000])), 1.0, ())
        voicings = voicings | {chance.randint(1, 30): Voicing("voiced", delivery)}
        rows = list(project.segments)
        fresh = list(map(reviewer(project, lambda row, voicings=voicings: voicings[row.id]), rows))
        assert problems_of(project, rows, voicings) == fresh
        seen.update(*fresh)
    assert {"glossaryMissed", "hardToRead", "tooFast"} <= seen
