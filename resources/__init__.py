"""Files that ship with Dubroom: Help pages, icons, catalog data, translations and the sample video."""

from pathlib import Path

FOLDER = Path(__file__).parent
SAMPLE_VIDEO = FOLDER / "sample.mp4"
