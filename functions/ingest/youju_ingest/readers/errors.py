"""Why a file gave no source. A message is a sentence for the user, naming the cause and the fix."""

ENCRYPTED = "The document is encrypted with a password. Save a copy without it."


class UnreadableError(Exception):
    """The file may hold text, but it cannot be read. It is reported as `failed`."""


class NothingToIndexError(Exception):
    """The file is sound, but holds nothing for a knowledge base. It is reported as `skipped`."""
