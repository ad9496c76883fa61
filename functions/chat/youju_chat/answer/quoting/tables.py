"""The rows of a table that a question asks for, with their header."""

from collections.abc import Sequence

from youju.text.coverage import Coverage, is_chinese
from youju.text.sentences import cells

# A row must cover this much of what the table's header and heading leave open, or it is no surer than the others.
_TELLING_SHARE = 0.5
_PEER_SHARE = 0.8
_NEW_COVERAGE = 0.15
_WIDE_COLUMNS = 5
_LABELLED_ROWS = 3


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
