"""CSV and TSV, with whichever separator the saving program chose."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from youju.sources import Document
from youju.text.outline import unwrapped
from youju_ingest.readers.documents.sheets import regions
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File
from youju_ingest.readers.limits import MAX_TEXT_BYTES

_SUFFIXES = {".csv", ".tsv", ".tab"}
_SEPARATORS = "\t;,|，"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_TEXT_FORMULA = re.compile(r'="(.*)"')


def recognises(file: File, head: str) -> bool:
    """Under another name, a table must be regular and have a header of short names, as prose does not."""
    if file.suffix in _SUFFIXES:
        return True
    separator = _separator(head)
    rows = _sample(head, separator)
    if file.suffix == ".md" or separator not in "\t;," or len(rows) < 3 or _regularity(rows) < 0.95:
        return False
    header = next(row for row in rows if len(row) > 1)
    spaced = separator != "\t" and f"{separator} " in head.lstrip().partition("\n")[0]
    return not spaced and all(re.fullmatch(r"[^\d\s#][^.。!?]{0,40}", name) for name in header)


def read(file: File) -> Document:
    text = unwrapped(file.text())
    if declared := _DECLARATION.match(text):
        text = text[declared.end() :]
    rows = _rows(text, declared[1] if declared else _separator(text[:100_000]))
    # Spreadsheets write ="007" to keep the zeros.
    grid = ([_TEXT_FORMULA.sub(r"\1", cell) if cell.startswith('="') else cell for cell in row] for row in rows)
    return Document(file.id, regions.render(grid), file.name.stem)


def _rows(text: str, separator: str) -> list[list[str]]:
    csv.field_size_limit(MAX_TEXT_BYTES)
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    last_sound_line = 0
    try:
        for row in reader:
            rows.append(row)
            last_sound_line = reader.line_num
    except csv.Error as error:
        if separator == "\t":
            return [line.split("\t") for line in text.split("\n")]
        if "end of data" in str(error) or _spans_lines(text, last_sound_line):
            raise UnreadableError(
                f"The quotation mark opened on line {last_sound_line + 1} is never closed: "
                "the file is truncated, or the mark must be doubled."
            ) from None
        return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    return rows


def _spans_lines(text: str, index: int) -> bool:
    """Whether forgiving a stray quotation mark on this line would swallow the rows after it."""
    return text.split("\n", index + 1)[index].count('"') % 2 == 1


def _separator(text: str) -> str:
    """The one that splits the most lines into the same number of cells."""

    def fit(separator: str) -> tuple[float, int]:
        rows = _sample(text, separator)
        # Full-width commas are far more often punctuation.
        return _regularity(rows) - 0.4 * (separator == "，"), max(map(len, rows), default=0)

    best = max(_SEPARATORS, key=fit)
    return best if fit(best)[0] > (0.55 if best == "，" else 0) else ","


def _sample(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [row for row in islice(reader, 100) if "".join(row).strip()]


def _regularity(rows: list[list[str]]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0
