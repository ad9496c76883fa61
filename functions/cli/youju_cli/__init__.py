"""The local front: commands, the server and the embedded PostgreSQL."""
