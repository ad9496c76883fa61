"""When sources and messages were written, and the indexes that filters and moved files need."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        -- `dated_from` and `dated_until` bound the dates of a source's nodes. A document has one date, kept only here.
        -- `modified_at` is when a conversation's tool last changed it. `warning` tells what a reader left out.
        ALTER TABLE sources
            ADD dated_from timestamptz, ADD dated_until timestamptz, ADD modified_at timestamptz, ADD warning text;
        ALTER TABLE source_messages ADD created_at timestamptz;

        UPDATE sources SET dated_from = coalesce(created_at, updated_at), dated_until = coalesce(created_at, updated_at)
        WHERE created_at IS NOT NULL OR text IS NOT NULL;

        CREATE INDEX sources_dated ON sources (dated_until);
        CREATE INDEX sources_metadata ON sources USING gin ((metadata::jsonb) jsonb_path_ops) WITH (fastupdate = off);
        CREATE INDEX sources_unread ON sources (knowledge) WHERE error IS NOT NULL AND nodes = 0;
        CREATE INDEX nodes_passage ON nodes (passage_digest, knowledge);
    """)
