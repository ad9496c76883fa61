"""Stored messages follow a base that is renamed."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute("""
        CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE ON session_messages
        WHEN (current_setting('youju.renaming', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_update()
    """)
