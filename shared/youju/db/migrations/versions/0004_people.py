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
    "ALTER TABLE api_keys ADD COLUMN visitor_requests_per_minute bigint",
    # Unlogged, so that counting a request waits for no disk. A crash only opens the windows anew.
    """
    CREATE UNLOGGED TABLE visitor_windows (
        visitor bytea PRIMARY KEY,
        window_started_at timestamptz NOT NULL,
        window_requests bigint NOT NULL
    )
    """,
    "CREATE INDEX visitor_windows_by_age ON visitor_windows (window_started_at)",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
