"""The LLM that an admin connected in the page."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE connected_llm (
            singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
            base_url text NOT NULL,
            model text NOT NULL,
            encrypted_key text
        )
    """)
