"""Members and their sign-ins, the readers of a base, limits that hold under load, and an answer's details."""

from alembic import op

revision = "0004"
down_revision = "0003"

_STATEMENTS = (
    "ALTER TABLE session_messages ADD COLUMN details jsonb NOT NULL DEFAULT '{}'",
    # Tokens set aside for a request under way. One whose process has died expires.
    """
    CREATE TABLE token_reservations (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        holder text NOT NULL,
        tokens bigint NOT NULL,
        expires_at timestamptz NOT NULL
    )
    """,
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
