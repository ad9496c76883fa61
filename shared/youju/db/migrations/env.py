"""Alembic's entry point. `youju.db.migrate` supplies the connection and owns its transaction."""

from alembic import context

# The version table has a name of its own, so that Youju can share a database with another Alembic project.
context.configure(connection=context.config.attributes["connection"], version_table="youju_version")
context.run_migrations()
