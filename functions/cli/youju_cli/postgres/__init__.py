"""The embedded PostgreSQL: real binaries from conda-forge, run on demand from the user's data folder."""
