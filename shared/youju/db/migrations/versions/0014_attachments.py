"""Files that belong to one conversation."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("""
        -- Apart from `sources` and `nodes`, so that no search, list or report can come upon one.
        -- `session_id` is set by the first question that uses it. `chunks` and `vectors` are in step.
        CREATE TABLE attachments (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            key_id text,
            person_id text,
            session_id uuid REFERENCES sessions ON DELETE CASCADE,
            name text NOT NULL,
            text text NOT NULL,
            syntax text NOT NULL,
            paged boolean NOT NULL,
            created_at timestamptz,
            chunks json NOT NULL,
            vectors bytea[] NOT NULL,
            model text NOT NULL,
            uploaded_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX attachments_session ON attachments (session_id, uploaded_at);
        ALTER TABLE api_keys ADD attachments boolean NOT NULL DEFAULT false;
    """)
