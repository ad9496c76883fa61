"""The data that the stages share. None of it does any work."""
