import random
from dataclasses import replace

from core.model.change import change_to
from core.model.delivery import Delivery, Recording
from core.model.glossary import GlossaryEntry
from core.model.review import Voicing, reviewer
from core.model.whole_review import reviewed_lines
from tests.support.edits import edited
from tests.support.projects import project_value

WORDINGS = [("boat", "Kahn"), ("Boat", "Boot"), ("boat house", "das"), ("and then", "weiter"), ("a boat", "der")]
ENTRIES = [GlossaryEntry(*pair) for pair in WORDINGS]


def test_a_review_after_any_edit_equals_a_fresh_one():
    chance, seen, gone = random.Random(1), set(), {}
    project = project_value(30, glossary=(GlossaryEntry("boat", "Kahn"),))
    voicings = dict.fromkeys(project.transcript, Voicing("needsVoice"))

    def voicing(segment):
        return voicings[segment.id]

    for _ in range(400):
        key = chance.choice(list(project.transcript))
        source = chance.choice(["the boat", "a boat house", "and then", "and so", "Stop."])
        target = chance.choice(["der Kahn", "das Boot", "das Boot", "und dann ging es immer weiter, " * 2])
        start_ms = key * 3000 - 3000 + chance.choice([0, 900])
        edit = chance.choice(
            [("set_text", key, source, target, None), ("retime", key, start_ms, start_ms + 2000, True)]
        )
        project = edited(project, edit)
        if chance.random() < 0.4:
            glossary = tuple(chance.sample(ENTRIES, chance.randint(0, 3)))
            project = change_to(project, dubs={"de": replace(project.dub, glossary=glossary)}).apply(project)
        if chance.random() < 0.4:
            key = chance.randint(1, 30)
            line, row = gone.pop(key, (None, None))
            if not line:
                gone[key] = project.transcript[key], project.segments.get(key).row
            project = change_to(project, lines={key: line}, rows={"de": {key: row}}).apply(project)
        delivery = Delivery(Recording(chance.choice([400, 1900, 3000])), 1.0, ())
        voicings[chance.randint(1, 30)] = Voicing("voiced", delivery)
        fresh = list(map(reviewer(project, voicing), project.segments))
        assert [list(line.problems) for line in reviewed_lines(project, voicing)] == fresh
        seen.update(*fresh)
    assert {"glossaryMissed", "hardToRead", "tooFast"} <= seen


def test_a_phrase_is_missed_whatever_its_capitals_are():
    project = project_value(1, glossary=(GlossaryEntry("İzmir", "Smyrna"),))
    project = edited(project, ("set_text", 1, "In IZMIR.", "Dort.", None))
    assert "glossaryMissed" in reviewer(project, lambda _: Voicing("needsVoice"))(project.segments.get(1))
