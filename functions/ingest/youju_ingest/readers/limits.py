"""Limits on files. docs/formats.md lists them."""

import math

from youju_ingest.readers.errors import UnreadableError

MIB = 2**20

MAX_FILE_BYTES = 32 * 2**30
MAX_DOCUMENT_BYTES = 512 * MIB
MAX_TEXT_BYTES = 64 * MIB
MAX_SHEET_CELLS = 10_000_000
MAX_PICTURES = 500
MAX_HTML_DEPTH = 400
MAX_UNPACKED_BYTES = 32 * 2**30
MAX_ARCHIVE_FILES = 200_000
MAX_ARCHIVE_DEPTH = 3
# Text packs to about a tenth. Small archives are let off, since unpacking them is quick whatever they hold.
MAX_PACKING_RATIO = 500
ALWAYS_UNPACKED_BYTES = 128 * MIB


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UnreadableError(
            f"{what} is too large: {math.ceil(size / MIB):,} MiB, where the limit is {limit // MIB:,} MiB. Split it.",
            "too_large",
        )
