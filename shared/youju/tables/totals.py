"""The rows of a table that add up other rows, known by their arithmetic.

A row of data may equal a sum by chance: 10, 20, 30. So each match is weighed, in bits, by how unlikely it is as a
chance: by its digits, the number of rows and columns that agree, and the cells that the row lacks. Rows that lack the
same cells are judged together. A row with a date or a code of its own is data, like a payment that settles invoices,
unless it ends the table: a statement dates its total.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from youju.tables import dates
from youju.tables.columns import TypedColumn, Value, shapes

_SURE_BITS = 5.0
_GAP_BITS, _ADDEND_BITS, _FACT_BITS, _FIGURE_BITS, _ON_TOP_BITS = 3.0, 1.5, 3.0, 2.0, 4.0
_USUALLY = 0.5
# How far back a total's first row is looked for, in groups, and the next total that looks like data, in rows.
_REACH = 200
_FOOT, _MOST_STATISTICS = 3, 6
_MANY_BITS = 14.0

Figures = NDArray[np.float64]
Flags = NDArray[np.bool_]
Look = tuple[int, ...] | str
"""The columns that a row lacks, or "middle" if none. The last row is judged apart, as "end"."""


@dataclass(frozen=True, slots=True)
class _Match:
    row: int
    look: Look
    bits: float
    columns: int

    def is_notable(self, step: int) -> bool:
        return self.bits > 0 if self.look == "end" else self.bits > 2 and step > 0


def find(columns: Sequence[list[str]], readings: Sequence[TypedColumn], known: set[int]) -> tuple[set[int], set[int]]:
    """The rows that are totals, besides the `known` ones, and those that may be."""
    if all(one.kind != "number" or _is_serial(one.values) for one in readings) or len(columns[0]) < 2:
        return set(), set()
    sheet = _TotalsFinder(columns, readings)
    totals, doubts = known | sheet.statistics(known), set[int]()
    # Totals stand below their rows, or above them.
    for step in (1, -1):
        refused: set[Look] = set()
        while True:
            matches = list(sheet.matches(step, totals, refused))
            if not (weak := sheet.weak(matches, step)):
                break
            doubts |= {match.row for match in matches if match.look in weak and match.is_notable(step)}
            refused |= weak
        totals |= {match.row for match in matches}
    return totals - known, (doubts | sheet.look_alikes(totals)) - totals


class _TotalsFinder:
    def __init__(self, columns: Sequence[list[str]], readings: Sequence[TypedColumn]) -> None:
        self._cells, self._count = columns, len(columns[0])
        self._serials = {at for at, one in enumerate(readings) if one.kind == "number" and _is_serial(one.values)}
        self._numeric = [at for at, one in enumerate(readings) if one.kind == "number" and at not in self._serials]
        self._figures = np.array([readings[at].values for at in self._numeric], dtype=float).T
        self._zeroed = np.nan_to_num(self._figures)
        # The largest step in which a column's figures come: 0.01 for cents, 50 for round prices.
        millionths = np.round(np.minimum(np.abs(self._zeroed[:: self._count // 1000 + 1]), 1e12) * 1e6).astype(np.int64)
        self._grain = np.maximum(np.gcd.reduce(millionths), 1) / 1e6
        self._rounding = np.array([grain / _significant(grain) for grain in self._grain])
        given = [column[column != 0][:1000] if column.any() else np.ones(1) for column in self._zeroed.T]
        self._spread = np.array([np.std(column) for column in given])
        self._usual = np.array([np.median(np.abs(column)) for column in given])
        lacks = np.array([_lacks(cells, reading) for cells, reading in zip(columns, readings, strict=True)]).T
        self._gaps = lacks & (lacks.mean(axis=0) <= 1 - _USUALLY)
        self._apart = self._gaps.any(axis=1)

    def matches(self, step: int, totals: set[int], refused: set[Look]) -> Iterator[_Match]:
        """Each row that equals the sum of the data since the table's start, or since an earlier group's end."""
        order = np.arange(self._count)[::step]
        is_known = np.isin(order, list(totals))
        figures = np.where(is_known[:, None], 0, self._zeroed[::step])
        # Of the rows before each place: their sums, and how many of them add something.
        before = np.zeros((self._count + 1, 2, len(self._numeric)))
        np.cumsum(np.stack([figures, figures != 0], axis=1), axis=0, out=before[1:])
        starts, at_starts, passed = [0], np.zeros_like(before), np.zeros_like(before[0])
        apart, known, last, misses = self._apart[::step].tolist(), is_known.tolist(), 0, 0
        marked = np.flatnonzero(self._apart[::step] | is_known | (np.arange(self._count) >= self._count - _FOOT))
        place = -1
        while place < self._count - 1:
            # Where totals have not turned up for long, only rows that stand apart are tried, and then only the foot.
            if place - last < _REACH:
                place += 1
            elif misses <= _REACH:
                place = int(marked[np.searchsorted(marked, place + 1)])
            else:
                place = max(place + 1, self._count - _FOOT)
            row, match = int(order[place]), None
            if place and not known[place] and (look := self._look(row, place)) not in refused:
                tried = [
                    0,
                    *range(max(1, len(starts) - (1 if look == "end" and not apart[place] else _REACH)), len(starts)),
                ]
                blocks = before[place] - passed - at_starts[tried]
                if found := self._best(row, look, step, blocks, lambda at: order[starts[tried[at]]]):  # noqa: B023
                    del starts[tried[found[0]] + 1 :]
                    passed = passed + before[place + 1] - before[place]
                    yield (match := found[1])
            if match or known[place] or apart[place]:
                at_starts[len(starts)] = before[place + 1] - passed
                starts.append(place + 1)
                last, misses = (place, 0) if known[place] or (match and match.bits > _SURE_BITS) else (last, misses + 1)

    def statistics(self, known: set[int]) -> set[int]:
        """Closing rows of which one is the sum of the rest, and the others its mean, median, extremes or count."""
        rows = [row for row in range(self._count) if row not in known] if known else range(self._count)
        for length in range(min(_MOST_STATISTICS, len(rows) - 3), 1, -1):
            foot = self._figures[list(rows[-length:])]
            # A sum outweighs each of its rows, which spares most tables the arithmetic.
            if not (np.nan_to_num(foot) > self._zeroed[rows[: min(len(rows) - length, _REACH)]].max(axis=0)).any():
                continue
            data = np.ma.masked_invalid(self._figures[np.asarray(rows[:-length])])
            each = (data.sum(0), data.mean(0), _medians(data), data.max(0), data.min(0), data.count(0))
            fits = np.array([np.abs(foot - np.ma.filled(one, np.nan)) <= self._rounding * 0.51 for one in each])
            kinds = (fits | np.isnan(foot)).all(axis=2) & fits.any(axis=2)
            if kinds.any(axis=0).all() and kinds[0].sum() == 1 and kinds[1].any():
                return set(rows[-length:])
        return set()

    def weak(self, matches: list[_Match], step: int) -> set[Look]:
        """The looks whose matches could be chance, given how many rows were tried."""
        groups: dict[Look, list[_Match]] = defaultdict(list)
        for match in matches:
            groups[match.look].append(match)
        # The last row could not have matched if the totals before it were data.
        last = groups.get("end", [])
        weak = set()
        for look, group in groups.items():
            gaps = self._gaps[group[0].row]
            if look == "end" and tuple(np.flatnonzero(gaps).tolist()) in groups:
                continue  # It stands with the others like it. If they fall, it is judged alone.
            alike = int((self._gaps == gaps).all(axis=1).sum())
            tried = 1 if look == "end" else alike if look == "middle" else int(self._apart.sum())
            cost = math.log2(tried / len(group)) + _ON_TOP_BITS * (step < 0 and len(groups) == 1)
            # Missing cells tell only where the data hardly ever lacks them.
            matched = sum((self._gaps[one.row] == gaps).all() for one in matches)
            is_telling = matched >= alike / 2 and (look == "end" or len(matches) >= self._apart.sum() / 2)
            scores = [one.bits - cost + _GAP_BITS * min(gaps.sum(), 2) * is_telling for one in group if one.bits]
            score = sum(scores) / (1 if is_telling or look == "middle" else len(group))
            if scores and max(one.bits for one in group) > 0:
                score += sum(match.bits for match in last if match.look != look)
            if score < _SURE_BITS or (look == "middle" and sum(match.columns for match in group) < 2 and not last):
                weak.add(look)
        return weak

    def look_alikes(self, totals: set[int]) -> set[int]:
        """Rows that are no sum, but lack what the totals lack, or end the table with a far larger figure."""
        looks = {self._look(row, 0) for row in totals if self._apart[row]}
        rows = {row for row in np.flatnonzero(self._apart).tolist() if self._look(row, 0) in looks} if looks else set()
        if self._apart[-1] and (self._zeroed[-1] > 1.5 * np.abs(self._zeroed[:-1]).max(axis=0)).any():
            rows.add(self._count - 1)
        # A total may be mistyped, or leave out a row that is part of another.
        above, last = self._zeroed[:-1], self._zeroed[-1]
        missed = above.sum(axis=0) - last
        is_near = (np.abs(missed) <= np.abs(last) / 50) | np.isclose(above, missed).any(axis=0)
        if self._count > 3 and (is_near & (last > 1.5 * above.max(axis=0))).any():
            rows.add(self._count - 1)
        return {row for row in rows if self._zeroed[row].any() and self._facts(row, 1) in (0, 1)}

    def _look(self, row: int, place: int) -> Look:
        if place == self._count - 1:
            return "end"
        return tuple(np.flatnonzero(self._gaps[row]).tolist()) or "middle"

    def _best(
        self, row: int, look: Look, step: int, blocks: Figures, first_row: Callable[[int], int]
    ) -> tuple[int, _Match] | None:
        """Of the blocks of rows that end here, each as its sums and counts, the one that the row fits best."""
        own, gaps = self._zeroed[row], int(self._gaps[row].sum())
        facts = self._facts(row, step)
        if facts is None or not (weighed := self._agreement(row, step, blocks[:, 0], blocks[:, 1])):
            return None
        best = int(max(np.flatnonzero(weighed[0].any(axis=1)), key=lambda at: (weighed[1][at], at)))
        agree, bits = weighed[0][best], weighed[1][best]
        # A figure that is no sum may be a rate or a mean, which lies among the figures above. Otherwise it is a fact.
        block, others = self._zeroed[first_row(best) : row : step][-_REACH:], (own != 0) & ~agree
        beyond = others & ((own < block.min(axis=0)) | (own > block.max(axis=0)))
        facts += int(beyond.sum())
        if facts > 1 + min(gaps, 1) + (agree.sum() > 1 or blocks[best, 1].max() > (2 if bits > _MANY_BITS else 4)):
            return (best, _Match(row, look, 1, 1)) if look == "end" and bits > _SURE_BITS else None
        if not bits:
            # The total of a single row is a mere copy. In a longer table it only goes with others of its look.
            is_copy = facts < 2 and others.sum() <= agree.sum()
            return (best, _Match(row, look, 1 if gaps > 1 and self._count == 2 else 0, 1)) if is_copy else None
        rivals = (np.abs(blocks[:, 0]) <= 2 * np.abs(own))[:, agree].any(axis=1).sum()
        against = _FACT_BITS * max(facts - 1, 0) + _FIGURE_BITS * (others & ~beyond).sum() + math.log2(max(rivals, 1))
        return best, _Match(row, look, float(bits - against) or -1, int(agree.sum()))

    def _agreement(self, row: int, step: int, sums: Figures, counts: Figures) -> tuple[Flags, Figures] | None:
        """For each block, the columns in which the row sums it up, and what that weighs. None if there are none."""
        own, gaps = self._figures[row], self._gaps[row].sum()
        size, missed = np.abs(own), np.abs(sums - own)
        is_exact = missed <= size * 1e-9 + self._grain / 100
        # Rounded figures miss their rounded total by a little.
        slack = np.where(size >= 100 * self._rounding, self._rounding * np.sqrt(counts) * 0.75, 0)
        is_rounded = ~is_exact & (missed <= slack)
        # A typed total goes stale when a row is edited.
        is_stale = (gaps > 1) & (counts > 4) & (missed <= size / 10)
        is_sum = (is_exact | is_rounded | is_stale) & (counts > (not gaps))
        # A mean is looked for only at the table's foot, and over all of it.
        is_mean = np.zeros_like(is_sum)
        if gaps and step > 0 and row >= self._count - _FOOT:
            is_mean[0] = (counts[0] > 2) & (np.abs(sums[0] / np.maximum(counts[0], 1) - own) <= self._rounding * 0.51)
        if not (is_sum | is_mean).any():
            return None
        size = np.nan_to_num(size)
        # A round figure has few digits to agree in, however fine its column is.
        significant = np.array([_significant(figure) for figure in size])
        digits = np.log2(np.clip(size / (self._grain + 2 * slack * is_rounded), 1, 8 * significant))
        digits *= is_exact | (is_rounded & (significant > 10))
        # Data is seldom as large as many rows together, unless these cancel out.
        rarity = np.minimum(_ADDEND_BITS * np.clip(counts - 2, 0, 6), 3 * np.log2(np.maximum(size / self._usual, 1)))
        of_means = np.maximum(np.log2(self._spread / self._grain + 1) - 4, 0) * is_mean
        return is_sum | is_mean, np.where(is_sum, (digits + rarity) * (counts > 1), of_means).sum(axis=1)

    def _facts(self, row: int, step: int) -> int | None:
        """How many of the row's other cells say something new. None if one is a date or a code of its own."""
        facts, has_label = 0, False
        for at, cells in enumerate(self._cells):
            cell, neighbour = cells[row], cells[row - step]
            if at in self._numeric or not cell or cell == neighbour or (at and cell == self._cells[at - 1][row]):
                continue
            if self._gaps[row, at]:  # Words in place of dates or codes are one label, however many they are.
                has_label = True
                continue
            ours, theirs = shapes([cell, neighbour])
            # People number a total's row too.
            is_key = "9" in ours and at not in self._serials
            is_date = is_key and _is_date(cell, neighbour)
            if is_date and (row < self._count - 1 or step < 0):
                return None
            if is_key and not is_date and ours.replace("9", "") == theirs.replace("9", ""):
                return None
            facts += 1
        return facts + has_label


def _is_serial(values: Sequence[Value]) -> bool:
    """Whether a column counts its rows, or names months or years. Its 1, 2, 3 is no sum."""
    steps = np.diff([value for value in values[:200] if isinstance(value, float)])
    return len(steps) > 1 and bool(np.mean(steps == 1) > 0.85)


def _medians(data: "np.ma.MaskedArray") -> Figures:
    return np.array([np.median(column.compressed()) if column.count() else np.nan for column in data.T])


def _significant(figure: float) -> int:
    """125 for both 12,500 and 1.25."""
    return int(f"{abs(figure):.11e}".partition("e")[0].replace(".", "").rstrip("0") or 1)


def _is_date(*cells: str) -> bool:
    return len(dates.iso(cells, True) | dates.iso(cells, False)) == len(cells)


def _lacks(cells: list[str], reading: TypedColumn) -> Flags:
    """Where a column is empty, or has words in place of its figure, date or code."""
    if reading.kind == "date":
        # A month among days is a label.
        lengths = np.array([len(str(value or "")) for value in reading.values])
        return lengths < (len("2026-01-05") if np.median(lengths) >= len("2026-01-05") else 1)
    if reading.kind != "text":
        return np.frombuffer(bytes(map(operator.is_, reading.values, repeat(None))), dtype=bool)
    sample = shapes(cells[:: len(cells) // 200 + 1])
    is_codes = sum("9" in shape for shape in sample) >= _USUALLY * len(sample)
    kinds = shapes(cells) if is_codes else cells
    lacking = {kind for kind in set(kinds) if not any(map(str.isalnum, kind)) or (is_codes and "9" not in kind)}
    return np.frombuffer(bytes(map(lacking.__contains__, kinds)), dtype=bool)
