"""Cursor's databases, transcripts and exports."""
