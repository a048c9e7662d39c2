"""A change to a series reaches its episodes, apart from what each has made its own."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.commands.defaults import DefaultsChoice
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import EditProject, GlossaryItem, SettingsPatch, UpdateSpeaker
from core.commands.segments.approval import ApproveLines
from core.commands.series.assistant import EditSeries
from core.commands.series.editing import ChangeSeries
from core.commands.series.patch import CastChange, GlossaryChange
from core.dubbing.series.following import SeriesChange
from core.errors import DubroomError
from core.model.change import change_to, with_rows
from core.model.defaults import Defaults
from core.model.glossary import GlossaryEntry
from core.model.project import Part, Speaker
from core.model.series import new_series
from core.model.transcript import TimedLine, with_transcript
from tests.support.projects import project_value


def glossary(**wordings):
    return [GlossaryItem(source=source.replace("_", " "), target=target) for source, target in wordings.items()]


@pytest.fixture
def season(library):
    """Two episodes of the Doctor's, in which an engine wrote lines 1 to 3, and a person has approved line 3."""
    doctor = CastChange(name="Doctor", language="de", voice="espeak:de")
    series = library.bus.call(ChangeSeries(name="Harbour", languages=["de"], cast=[doctor])).data.series
    projects = []
    for _ in range(2):
        project = project_value(4, audio_mode="auto")
        by_engine = (one._replace(author="engine", approved=one.id == 3) for one in project.segments if one.id < 4)
        project = with_rows(project, by_engine).apply(project)
        projects.append(replace(project, speakers={1: Speaker(1, "Doctor", member_id=series.cast[0].id)}))
        library.projects.create(projects[-1])
        library.series.enrol(project.id, series.id)
    return series.id, *projects


def test_a_preview_names_the_lines_and_applying_it_is_one_undo_step_in_each(library, season):
    series_id, first, second = season
    wordings = glossary(Line_1="Satz 1", Line_2="Zeile 2", Line_3="Satz 3", Line_4="Satz 4")
    change = ChangeSeries(
        series_id=series_id, glossaries=[GlossaryChange(language="de", entries=wordings)], notes="Du."
    )
    preview = library.bus.call(change.model_copy(update={"preview": True})).data
    expected = [(1, "translation"), (3, "wording"), (4, "wording")]
    assert [[(line.id, line.reason) for line in one.lines] for one in preview.episodes] == [expected] * 2
    assert (library.projects.get(first.id), library.series.get(series_id).notes) == (first, "")

    applied = library.bus.call(change).data
    assert [one.lines for one in applied.episodes] == [one.lines for one in preview.episodes]
    assert [len(library.history.entries(one.id)) for one in (first, second)] == [1, 1]
    library.bus.call(ProjectHistory(project_id=first.id, action="undo"))
    assert replace(library.projects.get(first.id), revision=first.revision) == first
    after = library.projects.get(second.id)
    assert (after.settings.notes, len(after.dub.glossary), after.segments.get(3).approved) == ("Du.", 4, True)


def test_a_pronunciation_that_withdraws_an_approval_says_so_first(library, season):
    respelled = GlossaryChange(language="de", entries=[GlossaryItem(source="Line", target="Zeile", say_as="Zaile")])
    reply = library.bus.call(EditSeries(series_id=season[0], glossaries=[respelled], preview=True))
    assert [one["lineCounts"]["approval"] for one in reply.data["changedEpisodes"]] == [1, 1]
    assert [notice.code for notice in reply.warnings] == ["approvalWithdrawn"]


def test_an_episodes_own_values_survive(library, season):
    series_id, first, second = season
    for project in (first, second):  # An approved line would keep its speaker's voice.
        library.bus.call(ApproveLines(project_id=project.id, ids=[3], approved=False))

    def change_series(word, duck_db, **cast):
        entries = [GlossaryChange(language="de", entries=glossary(ship=word, sea=word))]
        values = {"notes": word, "defaults": DefaultsChoice(duck_db=duck_db), "glossaries": entries}
        library.bus.call(ChangeSeries(series_id=series_id, cast=[CastChange(name="Doctor", **cast)], **values))

    change_series("Alt", -10)
    own = SettingsPatch(notes="Alt\nMine", duck_db=-5, glossary=glossary(ship="Kahn", sea="Alt", wind="Wind"))
    voice = UpdateSpeaker(name="Doctor", voice="espeak:nl")
    library.bus.call(EditProject(project_id=first.id, settings=own, speakers=[voice]))
    change_series("Neu", -20, new_name="Captain", language="de", voice="espeak:sv", speed=1.2)

    def state(project):
        project = library.projects.get(project.id)
        words, part = [entry.target for entry in project.dub.glossary], project.dub.part(1)
        return project.settings.notes, project.settings.duck_db, words, project.speakers[1].name, part.voice, part.speed

    assert state(first) == ("Neu\nMine", -5, ["Kahn", "Neu", "Wind"], "Captain", "espeak:nl", 1.2)
    assert state(second) == ("Neu", -20, ["Neu", "Neu"], "Captain", "espeak:sv", 1.2)


def test_a_new_language_comes_with_its_glossary_and_voices_and_a_dropped_one_stays(library, season):
    series_id, first, second = season
    doctor = CastChange(name="Doctor", language="fr", voice="espeak:fr", pitch_shift=-2)
    french = [GlossaryChange(language="fr", entries=glossary(ship="navire"))]
    library.bus.call(ChangeSeries(series_id=series_id, cast=[doctor], glossaries=french))
    library.bus.call(EditProject(project_id=first.id, settings=SettingsPatch(target_language="fr")))
    library.bus.call(ChangeSeries(series_id=series_id, languages=["fr"]))
    for project, current in ((first, "fr"), (second, "de")):
        project = library.projects.get(project.id)
        dub = project.in_language("fr").dub
        assert (project.language, project.languages) == (current, ["de", "fr"])
        assert (dub.glossary[0].target, dub.part(1).voice, dub.part(1).pitch_shift) == ("navire", "espeak:fr", -2)


@pytest.mark.parametrize(
    ("cast", "words"),
    [
        ([CastChange(name="Nurse"), CastChange(name="Doctor", new_name="nurse")], "would share a name"),
        ([CastChange(name="Nobody", remove=True)], "Nobody in the series"),
        ([CastChange(name="Doctor", voice="espeak:de")], "language is required"),
        ([CastChange(name="Doctor", language="de", voice="nonsense")], "names nothing"),
    ],
)
def test_a_refused_change_changes_nothing(library, season, cast, words):
    before = library.series.get(season[0])
    with pytest.raises(DubroomError, match=words):
        library.bus.call(ChangeSeries(series_id=before.id, notes="New", cast=cast))
    assert (library.series.get(before.id), library.projects.get(season[1].id)) == (before, season[1])


GLOSSARIES = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("xyz"))


@given(GLOSSARIES, GLOSSARIES, GLOSSARIES)
def test_each_glossary_entry_follows_unless_the_episode_changed_it(old, own, new):
    def entries(wordings):
        return tuple(GlossaryEntry(*pair) for pair in wordings.items())

    project, series = project_value(1, glossary=entries(own)), new_series("Harbour")
    sides = (replace(series, glossaries={"de": entries(one)}) for one in (old, new))
    after = SeriesChange(*sides, Defaults(), lambda language: []).of(project).apply(project)
    merged = {entry.source: entry.target for entry in after.dub.glossary}
    for key in "abcd":
        assert merged.get(key) == (new if own.get(key) == old.get(key) else own).get(key)


def test_transcribing_again_gives_names_and_voices_to_whoever_spoke_then():
    project = project_value(4)
    lines = {key: project.transcript[key]._replace(speaker_id=2) for key in (2, 3, 4)}
    dub = replace(project.dub, parts={1: Part("host's"), 2: Part("doctor's")})
    speakers = {1: Speaker(1, "Host"), 2: Speaker(2, "Doctor")}
    project = change_to(project, speakers=speakers, lines=lines, dubs={"de": dub}).apply(project)
    # A jingle is heard first this time, and the Doctor's last line as somebody else's.
    spans = [(2100, 2900, 0), (3000, 8000, 1), (9000, 11000, 2), (0, 2000, 3)]
    timed = [TimedLine(start, end, "Words.", speaker=number) for start, end, number in sorted(spans)]
    after = with_transcript(project, timed, "en").apply(project)
    heard = [(after.speakers[one.speaker_id].name, after.dub.part(one.speaker_id).voice) for one in after.segments]
    assert heard == [("Host", "host's"), ("Speaker 1", ""), ("Doctor", "doctor's"), ("Speaker 2", "")]
