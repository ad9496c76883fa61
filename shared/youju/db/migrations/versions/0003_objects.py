"""How far the worker has come with each S3 object."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        -- `position` counts the items of `version` that have been written, and `sources` those that were not skipped.
        CREATE TABLE objects (
            origin text COLLATE "C" PRIMARY KEY,
            holder uuid,
            held_until timestamptz,
            version text,
            position integer NOT NULL DEFAULT 0,
            sources integer NOT NULL DEFAULT 0,
            failed integer NOT NULL DEFAULT 0,
            error text,
            finished boolean NOT NULL DEFAULT false
        );

        -- Vectors made for an object that is not finished, so that the next invocation need not make them again.
        CREATE TABLE object_vectors (
            origin text COLLATE "C" NOT NULL REFERENCES objects ON DELETE CASCADE,
            digest bytea NOT NULL,
            vector bytea NOT NULL,
            PRIMARY KEY (origin, digest)
        );
    """)
