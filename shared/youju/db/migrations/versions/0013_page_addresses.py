"""Stored page addresses lose their query, fragment and password, which may hold secrets."""

from alembic import op

revision = "0013"
down_revision = "0012"

_SECRETS = "'[?#].*|(?<=//)[^/?#]*@'"


def upgrade() -> None:
    op.execute(f"""
        UPDATE questions SET url = regexp_replace(url, {_SECRETS}, '', 'g') WHERE url ~ {_SECRETS};
        ALTER TABLE session_messages DISABLE TRIGGER USER;
        UPDATE session_messages SET request = jsonb_set(
            request, '{{context,url}}', to_jsonb(regexp_replace(request #>> '{{context,url}}', {_SECRETS}, '', 'g'))
        ) WHERE request #>> '{{context,url}}' ~ {_SECRETS};
        ALTER TABLE session_messages ENABLE TRIGGER USER;
    """)
