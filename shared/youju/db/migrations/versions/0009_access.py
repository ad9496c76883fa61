"""Bases that start closed, sources that a person deleted, retries that keep their answer, and assistants."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.execute("""
        -- With sign-in on, members read a base that has no list of readers only if it is `for_all_members`.
        ALTER TABLE knowledge ADD for_all_members boolean NOT NULL DEFAULT true;
        ALTER TABLE knowledge ALTER for_all_members SET DEFAULT false;

        -- Has its one row from when sign-in is first turned on. The bases of that moment stay open.
        CREATE TABLE sign_in_start (singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton));
        INSERT INTO sign_in_start SELECT true FROM people LIMIT 1;

        -- Only what a person deleted, and not what a sync or an edit replaced.
        CREATE TABLE deleted_sources (
            knowledge text COLLATE "C" NOT NULL,
            id text COLLATE "C" NOT NULL,
            fingerprint bytea,
            deleted_at timestamptz NOT NULL DEFAULT clock_timestamp()
        );
        CREATE INDEX deleted_sources_id ON deleted_sources (knowledge, id);

        -- Of a question that is asked again, the `exchange` of its first attempt.
        ALTER TABLE session_messages ADD retry_of bigint;
        ALTER TABLE ratings ADD by_asker boolean NOT NULL DEFAULT true;

        CREATE TABLE assistants (
            name text COLLATE "C" PRIMARY KEY,
            title text NOT NULL,
            instructions text NOT NULL,
            knowledge text[] NOT NULL,
            model text,
            greeting text NOT NULL,
            suggestions text[] NOT NULL
        );
        -- By name and without a reference: a key whose assistant is deleted must stop working, not be set free.
        ALTER TABLE api_keys ADD assistant text;
        ALTER TABLE sessions ADD assistant text;
        ALTER TABLE questions ADD assistant text;
    """)
