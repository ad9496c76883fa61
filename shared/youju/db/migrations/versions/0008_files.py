"""The files that sources came from, and their pictures."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("""
        -- One row for equal content, by its SHA-256. It lies in the bucket at `object`, or else in `file_parts`.
        CREATE TABLE files (
            digest text COLLATE "C" PRIMARY KEY,
            size bigint NOT NULL,
            object text
        );
        CREATE TABLE file_parts (
            digest text COLLATE "C" NOT NULL REFERENCES files ON DELETE CASCADE,
            position integer NOT NULL,
            content bytea NOT NULL,
            PRIMARY KEY (digest, position)
        );
        ALTER TABLE file_parts ALTER content SET STORAGE EXTERNAL;

        -- A source's original and its pictures. A file stays for as long as a source has it.
        CREATE TABLE source_files (
            source bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
            digest text COLLATE "C" NOT NULL REFERENCES files,
            PRIMARY KEY (source, digest)
        );
        CREATE INDEX source_files_digest ON source_files (digest);

        -- Objects whose files have gone, until the bucket has deleted them too.
        CREATE TABLE discarded_objects (object text PRIMARY KEY);

        -- `original` is {digest, name, has_pages}. With `admins_only`, it holds something that the text leaves out.
        -- `pictures` is [[digest, alt, start, end]], and `scanned_lines` is {page: [[text, left, top, right, bottom]]}.
        -- `file_digest` is that of the outermost file, such as the zip that the source was in.
        ALTER TABLE sources
            ADD original jsonb,
            ADD admins_only boolean NOT NULL DEFAULT false,
            ADD pictures jsonb,
            ADD scanned_lines jsonb,
            ADD file_digest text,
            ADD error_code text;
    """)
