"""Keys, sessions and token usage."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STATEMENTS = (
    """
    CREATE TABLE api_keys (
        id text PRIMARY KEY,
        secret_hash bytea NOT NULL UNIQUE,
        name text NOT NULL,
        role text NOT NULL CHECK (role IN ('admin', 'chat')),
        knowledge text[],
        origins text[] NOT NULL,
        read_sources boolean NOT NULL,
        requests_per_minute bigint,
        daily_tokens bigint,
        window_started_at timestamptz NOT NULL DEFAULT '2000-01-01Z',
        window_requests bigint NOT NULL DEFAULT 0,
        created_at timestamptz NOT NULL DEFAULT now(),
        revoked_at timestamptz
    )
    """,
    """
    CREATE TABLE sessions (
        id uuid PRIMARY KEY,
        key_id text REFERENCES api_keys,
        title text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        updated_at timestamptz NOT NULL DEFAULT now()
    )
    """,
    "CREATE INDEX sessions_by_activity ON sessions (updated_at, id)",
    # A question and its answer share an `exchange` number, which keeps them together when requests overlap.
    "CREATE SEQUENCE exchange_numbers",
    """
    CREATE TABLE session_messages (
        session_id uuid NOT NULL REFERENCES sessions ON DELETE CASCADE,
        exchange bigint NOT NULL,
        role text NOT NULL CHECK (role IN ('user', 'assistant')),
        id uuid NOT NULL,
        content text NOT NULL,
        request jsonb,
        status text,
        model text,
        citations jsonb NOT NULL DEFAULT '[]',
        token_usage jsonb,
        error jsonb,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (session_id, exchange, role)
    )
    """,
    """
    CREATE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END
    $$
    """,
    "CREATE TRIGGER append_only BEFORE UPDATE ON session_messages EXECUTE FUNCTION refuse_update()",
    # Apart from the messages, so that deleting a session gives no budget back.
    """
    CREATE TABLE token_usage (
        day date NOT NULL,
        key_id text REFERENCES api_keys,
        model text NOT NULL,
        requests bigint NOT NULL,
        prompt_tokens bigint NOT NULL,
        completion_tokens bigint NOT NULL,
        UNIQUE NULLS NOT DISTINCT (day, key_id, model)
    )
    """,
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
