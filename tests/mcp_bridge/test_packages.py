"""An assistant's way to packages and clips."""

from pathlib import Path

from core.media.probe import probe


def test_stems_of_some_lines_are_listed_and_stay_inside_the_grant(studio, tmp_path):
    project, name = studio.project(lines=3, audioMode="duck").voiced(), studio.path(".flac")
    options = {"package": "stems", "segmentIds": [2], "loudness": -23}
    assert project.refusal("export_project", outputPath=str(tmp_path), **options)["code"] == "pathAccessRequired"
    files = project.process("export_project", outputPath=str(name), **options)["data"]["result"]["files"]
    paths = [Path(file["path"]) for file in files]
    assert [path.name for path in paths] == [f"{name.stem}.de.{stem}.flac" for stem in ("dub", "background")]
    assert [probe(path).duration_ms for path in paths] == [2500, 2500]
