"""Syncs that are held, sources that were deleted by hand, and encrypted tokens."""

from alembic import context, op
from sqlalchemy import text

from youju.encryption import encrypt
from youju.settings import Settings

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("""
        -- `accepting` lets the next sync make changes for which it would be held.
        -- `excluded_digests` has the SHA-256 of each excluded document's text, by which it is known when it moves.
        ALTER TABLE connectors
            DROP CONSTRAINT connectors_state_check,
            ADD CHECK (state IN ('running', 'ok', 'failed', 'cancelled', 'held')),
            ADD error_code text,
            ADD accepting boolean NOT NULL DEFAULT false,
            ADD excluded_sources text[] NOT NULL DEFAULT '{}',
            ADD excluded_digests jsonb NOT NULL DEFAULT '{}';
    """)
    connection = op.get_bind()
    for connector, token in connection.execute(text("SELECT id, token FROM connectors WHERE token IS NOT NULL")).all():
        encrypted = encrypt(context.config.attributes["settings"] or Settings.load(), token)
        update = text("UPDATE connectors SET token = :token WHERE id = :id")
        connection.execute(update, {"token": encrypted, "id": connector})
