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
    """
    CREATE TABLE people (
        id text PRIMARY KEY,
        issuer text NOT NULL,
        email text,
        name text NOT NULL,
        groups text[] NOT NULL,
        signed_in_at timestamptz NOT NULL DEFAULT now()
    )
    """,
    # An ended sign-in stays until it would have expired, so that its attempt cannot be used again.
    """
    CREATE TABLE sign_ins (
        id text PRIMARY KEY,
        secret_hash bytea NOT NULL UNIQUE,
        attempt text NOT NULL UNIQUE,
        person_id text NOT NULL REFERENCES people,
        created_at timestamptz NOT NULL DEFAULT now(),
        expires_at timestamptz NOT NULL,
        ended_at timestamptz
    )
    """,
    # By name and without a reference: a base that is deleted and then written again must not come back open.
    "CREATE TABLE base_readers (name text PRIMARY KEY, readers text[] NOT NULL)",
    "ALTER TABLE api_keys ADD COLUMN person_id text REFERENCES people",
    "ALTER TABLE sessions ADD COLUMN person_id text REFERENCES people",
    "CREATE INDEX sessions_by_person ON sessions (person_id, updated_at, id) WHERE person_id IS NOT NULL",
    """
    ALTER TABLE token_usage ADD COLUMN person_id text REFERENCES people,
        DROP CONSTRAINT token_usage_day_key_id_model_key,
        ADD UNIQUE NULLS NOT DISTINCT (day, key_id, person_id, model)
    """,
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
