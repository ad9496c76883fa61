"""Connectors, and how far a sync has come with each item of a connector or of the bucket."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        -- `state` is that of the latest sync, and stays `running` if it was interrupted. `requested` asks for another.
        -- `bookmark` is what the last complete sync saw, such as a commit.
        CREATE TABLE connectors (
            id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
            knowledge integer NOT NULL REFERENCES knowledge ON DELETE CASCADE,
            name text COLLATE "C" NOT NULL,
            type text NOT NULL CHECK (type IN ('folder', 'git', 'site', 'history')),
            target text NOT NULL,
            include text[] NOT NULL,
            exclude text[] NOT NULL,
            branch text,
            base_url text,
            every_seconds integer,
            username text,
            token text,
            state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'ok', 'failed', 'cancelled')),
            requested boolean NOT NULL DEFAULT false,
            cancelling boolean NOT NULL DEFAULT false,
            error text,
            report json NOT NULL DEFAULT '{}',
            bookmark text,
            ended_at timestamptz,
            last_synced_at timestamptz,
            UNIQUE (knowledge, name)
        );

        -- An origin is an S3 object or a connector. `advanced` tells that unfinished work on it has made progress.
        ALTER TABLE objects RENAME TO origins;
        ALTER TABLE object_vectors RENAME TO origin_vectors;
        ALTER TABLE origins
            ADD connector uuid UNIQUE REFERENCES connectors ON DELETE CASCADE,
            ADD advanced boolean NOT NULL DEFAULT false;

        -- `position` counts the written records of `version`, as the readers of version `reader` give them.
        CREATE TABLE origin_items (
            origin text COLLATE "C" NOT NULL REFERENCES origins ON DELETE CASCADE,
            path text COLLATE "C" NOT NULL,
            version text NOT NULL,
            reader integer NOT NULL DEFAULT 0,
            position integer NOT NULL,
            sources integer NOT NULL,
            failed integer NOT NULL,
            error text,
            finished boolean NOT NULL,
            ids text[] NOT NULL DEFAULT '{}',
            notes json NOT NULL DEFAULT '{}',
            PRIMARY KEY (origin, path)
        );
        INSERT INTO origin_items (origin, path, version, position, sources, failed, error, finished)
        SELECT origin, regexp_replace(origin, '^s3://([^/]*/){3}', ''), version,
               position, sources, failed, error, finished
        FROM origins WHERE version IS NOT NULL;
        ALTER TABLE origins DROP version, DROP position, DROP sources, DROP failed, DROP error, DROP finished;
    """)
