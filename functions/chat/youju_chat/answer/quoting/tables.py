"""The rows of a table that a question asks for, with their header."""

from collections import Counter
from collections.abc import Iterable, Sequence

from youju.text.coverage import Coverage, is_chinese
from youju.text.sentences import TABLE_RULE, cells
from youju_chat.answer.quoting.blocks import Quotable
from youju_chat.answer.tables import TableSummary, tables_of
from youju_chat.inquiry import Language
from youju_chat.types.hits import Hit

# A row must cover this much of what the table's header and heading leave open, or it is no surer than the others.
_TELLING_SHARE = 0.5
_PEER_SHARE = 0.8
_NEW_COVERAGE = 0.15
_WIDE_COLUMNS = 5
_LABELLED_ROWS = 3
_SOME_ROWS = {
    "zh": "（表格共 {total:,} 行，这里摘录了 {shown} 行，并非计数或合计）",
    "en": "({shown} of the table's {total:,} rows: an excerpt, not a count or a total.)",
}
_ALL_ROWS = {"zh": "（表格的全部 {total} 行）", "en": "(The whole table, {total} of {total} rows.)"}


def asked_rows(rows: Sequence[str], coverage: Coverage, given: str) -> list[int] | None:
    """None where words do not tell. `given` is what all the rows share, such as their header and heading."""
    shared = coverage.parts(given)
    covered = [{unit: share for unit, share in coverage.parts(row).items() if unit not in shared} for row in rows]
    scores = [sum(parts.values()) for parts in covered]
    best, left_open = max(scores, default=0.0), 1 - sum(coverage.weights[unit] for unit in shared)
    if not best or best < _TELLING_SHARE * left_open:
        return None
    chosen = [at for at, score in enumerate(scores) if score >= _PEER_SHARE * best]
    known = {unit for at in chosen for unit in covered[at]}
    for at in sorted(range(len(rows)), key=lambda at: -scores[at]):
        if sum(share for unit, share in covered[at].items() if unit not in known) >= _NEW_COVERAGE:
            chosen.append(at)
            known |= covered[at].keys()
    return sorted(chosen)


def render(header: str, rule: str, rows: Sequence[str], coverage: Coverage) -> str:
    """A few rows of a wide table are written out, each leading with the column that was asked for."""
    names = cells(header)
    asked = [coverage.of(name) for name in names]
    if len(names) < _WIDE_COLUMNS or len(rows) > _LABELLED_ROWS:
        return "\n".join([header, rule, *rows])
    colon, separator = ("：", "；") if is_chinese(header) else (": ", "; ")
    written = []
    for row in rows:
        pairs = [(asked[at], name, value) for at, (name, value) in enumerate(zip(names, cells(row), strict=False))]
        # A column whose value the question gives is how the row was picked, and not what was asked.
        wanted = [(share * (not coverage.of(value)), name, value) for share, name, value in pairs if value]
        parts = [
            (f"**{said}**" if share and "**" not in said else said)
            for share, name, value in sorted(wanted, key=lambda pair: -pair[0])
            for said in [f"{name}{colon}{value}" if name else value]
        ]
        written.append(separator.join(parts).replace("\\|", "|"))
    return "\n\n".join(written)


def rows_shown(hit: Hit, passage: str, quoted: Iterable[tuple[Quotable, str]], language: Language) -> str:
    """Says how much of each table a quotation is. `quoted` holds blocks of the passage, and what is shown of each."""
    shown = Counter[TableSummary]()
    for block, text in quoted:
        first_row = "".join(passage[block.body : block.end].splitlines()[2:3]).strip()
        if block.kind == "table" and (table := tables_of(hit).get(first_row)):
            rows = text[block.body - block.start :]
            shown[table] += rows.count("\n") - 1 if TABLE_RULE.search(rows) else rows.count("\n\n") + 1
    remarks = []
    for table, count in shown.items():
        total = table.rows if count < table.rows else table.stored_rows
        remarks.append((_SOME_ROWS if count < total else _ALL_ROWS)[language].format(shown=count, total=total))
    return " ".join(remarks)
