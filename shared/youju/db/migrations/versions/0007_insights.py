"""Questions, ratings and curated answers."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.execute(r"""
        CREATE UNIQUE INDEX session_messages_id ON session_messages (id);

        -- Equal for questions that differ only in spaces, letter case and closing punctuation.
        CREATE FUNCTION wording(question text) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
        RETURN hashtextextended(rtrim(lower(regexp_replace(question, '\s+', '', 'g')), '?.!？。！'), 0);

        -- The questions of curated answers, as vectors. Rows count only while `fingerprint` is their source's.
        -- `applied` says that the gaps which the question answers have been closed.
        CREATE INDEX sources_curated ON sources (knowledge) WHERE metadata -> 'curated_questions' IS NOT NULL;
        CREATE TABLE curated_questions (
            key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            source bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
            fingerprint bytea NOT NULL,
            question text NOT NULL,
            wording bigint NOT NULL GENERATED ALWAYS AS (wording(question)) STORED,
            model text NOT NULL,
            embedding halfvec NOT NULL,
            applied boolean NOT NULL DEFAULT false
        );
        ALTER TABLE curated_questions ALTER embedding SET STORAGE MAIN, ALTER embedding SET STATISTICS 0;
        CREATE INDEX curated_questions_source ON curated_questions (source);

        -- `message` is the reply, and null where the client keeps no session. `knowledge` is null for all bases.
        -- A declined question has a `gap`, which it shares with those that mean the same. Its `model` is null until it
        -- has been compared with them.
        CREATE TABLE questions (
            key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            message uuid UNIQUE REFERENCES session_messages (id) ON DELETE CASCADE,
            asked_at timestamptz NOT NULL DEFAULT now(),
            wording bigint NOT NULL GENERATED ALWAYS AS (wording(question)) STORED,
            gap bigint,
            closed_by bigint REFERENCES curated_questions ON DELETE SET NULL,
            status text NOT NULL,
            knowledge text[] COLLATE "C",
            cited_knowledge text[] COLLATE "C" NOT NULL,
            cited_ids text[] COLLATE "C" NOT NULL,
            question text NOT NULL,
            url text,
            product_id text,
            model text,
            embedding halfvec
        );
        ALTER TABLE questions ALTER embedding SET STORAGE MAIN, ALTER embedding SET STATISTICS 0;

        -- The greetings among stored questions are told by the invitation that they got.
        INSERT INTO questions
            (message, asked_at, gap, status, knowledge, cited_knowledge, cited_ids, question, url, product_id)
        SELECT reply.id, asked.created_at, CASE WHEN reply.status <> 'answered' THEN wording(asked.content) END,
               reply.status,
               CASE WHEN jsonb_typeof(asked.request -> 'knowledge') = 'array'
                    THEN ARRAY(SELECT jsonb_array_elements_text(asked.request -> 'knowledge'))
                    ELSE (SELECT knowledge FROM api_keys WHERE id = sessions.key_id) END,
               ARRAY(SELECT cited ->> 'knowledge' FROM jsonb_array_elements(reply.citations) cited),
               ARRAY(SELECT cited ->> 'source_id' FROM jsonb_array_elements(reply.citations) cited),
               asked.content, asked.request #>> '{context,url}', asked.request #>> '{context,product_id}'
        FROM session_messages asked JOIN session_messages reply USING (session_id, exchange)
        JOIN sessions ON sessions.id = session_id
        WHERE asked.role = 'user' AND reply.role = 'assistant' AND reply.status IN ('answered', 'clarify', 'refused')
          AND NOT (reply.status = 'clarify' AND reply.content ~ '^(Happy to help\. What would|很乐意帮忙。想了解什么)')
        ORDER BY exchange;

        CREATE INDEX questions_asked_at ON questions (asked_at);
        CREATE INDEX questions_open ON questions (key) WHERE gap IS NOT NULL AND closed_by IS NULL;
        CREATE INDEX questions_wording ON questions (wording) WHERE gap IS NOT NULL;
        CREATE INDEX questions_gap ON questions (gap) WHERE gap IS NOT NULL;
        CREATE INDEX questions_closed_by ON questions (closed_by) WHERE closed_by IS NOT NULL;

        CREATE TABLE ratings (
            message uuid PRIMARY KEY REFERENCES session_messages (id) ON DELETE CASCADE,
            rating text NOT NULL CHECK (rating IN ('up', 'down')),
            comment text,
            rated_at timestamptz NOT NULL DEFAULT now()
        );
    """)
