import pytest

from core.model.glossary import GlossaryEntry
from core.model.review import Voicing, reviewer
from tests.support.edits import edited
from tests.support.projects import project_value


def test_a_glossary_wording_may_lie_at_the_far_end_of_its_sentence():
    texts = {"We varnished": "Wir haben", "the old boat": "das alte Boot", "on Monday.": "am Montag lackiert."}
    project = project_value(3, glossary=(GlossaryEntry("varnished", "lackiert"),))
    project = edited(project, *(("set_text", key, *pair, None) for key, pair in enumerate(texts.items(), 1)))
    review = reviewer(project, lambda _: Voicing("empty"))
    assert not any("glossaryMissed" in review(line) for line in project.segments)


@pytest.mark.parametrize(
    ("first", "second", "translations", "missed"),
    [
        ("We have painted", "the shed.", ("Wir haben die Laube", "gestrichen."), []),
        ("The shed...", "...is painted.", ("Gestrichen ist", "die Laube."), []),
        ("We have painted", "the shed.", ("Wir haben die Hütte", "gestrichen."), [2]),
        ("We are done.", "The shed is dry.", ("Die Laube ist fertig.", "Sie ist trocken."), [2]),
    ],
)
def test_a_glossary_wording_may_lie_in_another_line_of_the_same_sentence(first, second, translations, missed):
    project = project_value(2, glossary=(GlossaryEntry("shed", "Laube"),))
    project = edited(
        project, ("set_text", 1, first, translations[0], None), ("set_text", 2, second, translations[1], None)
    )
    review = reviewer(project, lambda _: Voicing("empty"))
    assert [line.id for line in project.segments if "glossaryMissed" in review(line)] == missed
