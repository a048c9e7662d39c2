"""Series, their episodes and voiceprints, and what the library shows of each language."""

from typing import Any

from alembic import op
from sqlalchemy import Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    def project() -> Column[Any]:
        return Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True)

    def series() -> Column[Any]:
        return Column("series_id", Text, ForeignKey("series.id", ondelete="CASCADE"), nullable=False, index=True)

    op.create_table("series", Column("id", Text, primary_key=True), Column("value", Text, nullable=False))
    op.create_table(
        "episodes",
        project(),
        series(),
        Column("recording", Text),
        Column("learnt_revision", Integer),
        Column("voiceprints", LargeBinary),
    )
    op.create_table(
        "voice_samples",
        Column("id", Integer, primary_key=True),
        series(),
        Column("member_id", Text, nullable=False),
        Column("recording", Text, nullable=False),
        Column("voiceprint", LargeBinary, nullable=False),
    )
    op.create_table(
        "exported_dubs",
        project(),
        Column("language", Text, primary_key=True),
        Column("revision", Integer, nullable=False),
        Column("content", Text, nullable=False),
        Column("exported_at", Float, nullable=False),
    )
    op.create_table(
        "dub_states", project(), Column("stamp", Text, nullable=False), Column("value", Text, nullable=False)
    )
    # Only an export that succeeded after its project's last change is known to be of the project as it stands.
    op.execute(
        """
        INSERT OR REPLACE INTO exported_dubs
        SELECT projects.id, language.value, projects.revision, '', jobs.created_at
        FROM projects
        JOIN jobs ON jobs.project_id = projects.id AND jobs.state = 'succeeded'
        JOIN json_each(jobs.value, '$.first_order.exports') AS export
        JOIN json_each(export.value, '$.languages') AS language
        WHERE projects.completed
          AND json_extract(jobs.value, '$.ended_at') >= projects.updated_at
          AND lower(substr(json_extract(export.value, '$.path'), -4)) NOT IN ('.srt', '.vtt', '.ass')
        """
    )
