"""Knowledge bases, their sources, and the search index over them."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        -- One row. `generation` rises with each change of model; `complete` is false until all sources have followed.
        CREATE TABLE search_index (
            singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
            model text,
            dimension integer,
            generation integer NOT NULL DEFAULT 0,
            complete boolean NOT NULL DEFAULT true,
            gate_threshold double precision
        );
        INSERT INTO search_index DEFAULT VALUES;

        -- `length` is the number of terms in all of the base's nodes.
        CREATE TABLE knowledge (
            key integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            name text COLLATE "C" NOT NULL UNIQUE,
            sources integer NOT NULL DEFAULT 0,
            nodes bigint NOT NULL DEFAULT 0,
            length bigint NOT NULL DEFAULT 0
        ) WITH (fillfactor = 50);

        -- All that is needed to index a source again. `error` tells of the latest write, which left the rest as it was.
        -- `recipe` is the version of the chunker and tokenizer, and null where the nodes came ready-made.
        CREATE TABLE sources (
            key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            knowledge integer NOT NULL REFERENCES knowledge ON DELETE CASCADE,
            id text COLLATE "C" NOT NULL,
            kind text NOT NULL CHECK (kind IN ('document', 'conversation')),
            title text NOT NULL DEFAULT '',
            url text,
            project text,
            metadata json NOT NULL DEFAULT '{}',
            text text,
            syntax text,
            paged boolean,
            strategy text,
            pairing text,
            origin text COLLATE "C",
            fingerprint bytea,
            recipe integer,
            generation integer,
            nodes integer NOT NULL DEFAULT 0,
            error text,
            created_at timestamptz,
            updated_at timestamptz NOT NULL DEFAULT now(),
            UNIQUE (knowledge, id)
        );
        CREATE INDEX sources_origin ON sources (knowledge, origin) WHERE origin IS NOT NULL;

        CREATE TABLE source_messages (
            source bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
            position integer NOT NULL,
            turn_index integer NOT NULL,
            id text NOT NULL,
            role text NOT NULL CHECK (role IN ('user', 'assistant')),
            content text NOT NULL,
            PRIMARY KEY (source, turn_index, position)
        );

        -- `digest` covers the whole node, and `passage_digest` the text that was embedded.
        -- `lexemes` finds rows by term and by facet, and `weights` scores them.
        -- Rows stay in line, since a scan that follows TOAST pointers is several times slower.
        -- The HNSW index is made at the first write, which tells the dimension.
        CREATE TABLE nodes (
            source bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
            knowledge integer NOT NULL,
            length integer NOT NULL,
            embedding halfvec NOT NULL,
            weights sparsevec NOT NULL,
            lexemes tsvector NOT NULL,
            id text COLLATE "C" NOT NULL,
            digest bytea NOT NULL,
            passage_digest bytea NOT NULL,
            text text NOT NULL,
            metadata json NOT NULL,
            attributes json NOT NULL,
            PRIMARY KEY (id, knowledge)
        ) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.1);
        ALTER TABLE nodes
            ALTER embedding SET STORAGE MAIN, ALTER embedding SET STATISTICS 0,
            ALTER weights SET STORAGE MAIN, ALTER weights SET STATISTICS 0,
            ALTER lexemes SET STATISTICS 0, ALTER text SET STATISTICS 0;
        CREATE INDEX nodes_source ON nodes (source);
        CREATE INDEX nodes_knowledge ON nodes (knowledge);
        CREATE INDEX nodes_lexemes ON nodes USING gin (lexemes);

        -- How many nodes of a base hold a lexeme. Only a transaction that has updated the base's row changes these.
        CREATE TABLE frequencies (
            knowledge integer NOT NULL,
            nodes integer NOT NULL,
            lexeme text COLLATE "C" NOT NULL,
            PRIMARY KEY (lexeme, knowledge)
        ) WITH (fillfactor = 70);
    """)
