"""Connectors and their syncs."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
