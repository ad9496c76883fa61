"""The rows of a table that add up other rows, known by their arithmetic.

A row of data may equal a sum by chance: 10, 20, 30. So each match is weighed, in bits, by how unlikely it is as a
chance: by its digits, the number of rows and columns that agree, and the cells that the row lacks. Rows that lack the
same cells are judged together. A row with a date or a code of its own is data, like a payment that settles invoices.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from youju.tables import dates
from youju.tables.columns import Reading, shapes

_SURE_BITS = 5.0
_GAP_BITS, _ADDEND_BITS, _FACT_BITS, _FIGURE_BITS, _ON_TOP_BITS = 3.0, 1.5, 3.0, 2.0, 4.0
_USUALLY = 0.5
# How far back a total's first row is looked for, in groups, and the next total that looks like data, in rows.
_REACH = 500

Look = tuple[int, ...] | str
"""The columns that a row lacks, or else where it stands."""


@dataclass(frozen=True, slots=True)
class _Match:
    row: int
    look: Look
    bits: float
    columns: int

    def is_notable(self, step: int) -> bool:
        return self.bits > 0 if self.look == "end" else self.bits > 2 and step > 0


def find(columns: Sequence[list[str]], readings: Sequence[Reading], known: set[int]) -> tuple[set[int], set[int]]:
    """The rows that are totals, besides the `known` ones, and those that may be."""
    if all(one.kind != "number" for one in readings) or len(columns[0]) < 3:
        return set(), set()
    sheet = _Sheet(columns, readings)
    totals, doubts = set(known), set[int]()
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


class _Sheet:
    def __init__(self, columns: Sequence[list[str]], readings: Sequence[Reading]) -> None:
        self._cells, self._count = columns, len(columns[0])
        self._numeric = [at for at, one in enumerate(readings) if one.kind == "number"]
        self._figures = np.array([readings[at].values for at in self._numeric], dtype=float).T
        self._zeroed = np.nan_to_num(self._figures)
        # The largest step in which a column's figures come: 0.01 for cents, 50 for round prices.
        millionths = np.round(np.minimum(np.abs(self._zeroed[:: self._count // 1000 + 1]), 1e12) * 1e6).astype(np.int64)
        self._grain = np.maximum(np.gcd.reduce(millionths), 1) / 1e6
        self._rounding = np.array([grain / _significant(grain) for grain in self._grain])
        self._spread = np.array([np.std(column[column != 0]) if column.any() else 0 for column in self._zeroed.T])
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
        starts, at_starts, passed, last = [0], np.zeros_like(before), np.zeros_like(before[0]), 0
        marked, place = np.flatnonzero(self._apart[::step] | is_known), 0
        while place < self._count:
            row, match = int(order[place]), None
            look = self._look(row, place)
            if place and not is_known[place] and look not in refused:
                tried = (
                    [0, *range(max(1, len(starts) - _REACH), len(starts))] if look != "end" else [0, len(starts) - 1]
                )
                blocks = before[place] - passed - at_starts[tried]
                if found := self._best(row, look, step, blocks, [order[starts[at]] for at in tried]):
                    del starts[tried[found[0]] + 1 :]
                    passed = passed + before[place + 1] - before[place]
                    yield (match := found[1])
            if match or is_known[place] or self._apart[row]:
                at_starts[len(starts)] = before[place + 1] - passed
                starts.append(place + 1)
            last = place if match or is_known[place] else last
            place += 1
            if place - last > _REACH or (place < self._count - 1 and "middle" in refused):
                following = marked[np.searchsorted(marked, place) :][:1]
                place = int(following[0]) if len(following) else max(place, self._count - 1)

    def weak(self, matches: list[_Match], step: int) -> set[Look]:
        """The looks whose matches could all be chance, given how many rows of that look were tried."""
        groups: dict[Look, list[_Match]] = defaultdict(list)
        for match in matches:
            groups[match.look].append(match)
        weak = set()
        # The last row could not have matched if the totals before it were data.
        last = [match for match in matches[-1:] if match.row == (self._count - 1 if step > 0 else 0)]
        for look, group in groups.items():
            alike = 1 if look == "end" else int((self._gaps == self._gaps[group[0].row]).all(axis=1).sum())
            cost = math.log2(alike / len(group)) + _ON_TOP_BITS * (step < 0 and len(groups) == 1)
            is_alone = look == "middle" and sum(match.columns for match in group) < 2 and not last
            vouched = sum(match.bits for match in last if match.look != look)
            if is_alone or vouched + sum(match.bits - cost for match in group if match.bits) < _SURE_BITS:
                weak.add(look)
        return weak

    def look_alikes(self, totals: set[int]) -> set[int]:
        """Rows that are no sum, but lack what the totals lack, or end the table with its largest figure."""
        looks = {self._look(row, 0) for row in totals if self._apart[row]}
        rows = {row for row in np.flatnonzero(self._apart).tolist() if self._look(row, 0) in looks} if looks else set()
        if self._apart[-1] and (self._zeroed[-1] > 1.5 * np.abs(self._zeroed[:-1]).max(axis=0)).any():
            rows.add(self._count - 1)
        return {row for row in rows if self._zeroed[row].any() and self._facts(row, 1) in (0, 1)}

    def _look(self, row: int, place: int) -> Look:
        if self._apart[row]:
            return tuple(np.flatnonzero(self._gaps[row]).tolist())
        return "end" if place == self._count - 1 else "middle"

    def _best(
        self, row: int, look: Look, step: int, blocks: NDArray[np.float64], firsts: list[int]
    ) -> tuple[int, _Match] | None:
        """Of the blocks of rows that end here, each as its sums and counts, the one that the row fits best."""
        sums, counts, own = blocks[:, 0], blocks[:, 1], self._figures[row]
        is_apart = isinstance(look, tuple)
        # Rounded figures miss their rounded total by a little.
        slack = np.where(np.abs(own) >= 100 * self._rounding, self._rounding * np.sqrt(counts) * 0.75, 0)
        missed = np.abs(sums - own)
        is_exact = missed <= np.abs(own) * 1e-9 + self._grain / 100
        is_sum = (is_exact | (missed <= slack)) & (counts > (not is_apart))
        # A mean is looked for only at the table's foot, and over all of it.
        is_mean = np.zeros_like(is_sum)
        if is_apart and step > 0 and row >= self._count - 3:
            is_mean[0] = (counts[0] > 2) & (np.abs(sums[0] / np.maximum(counts[0], 1) - own) <= self._rounding * 0.51)
        fits = np.flatnonzero((is_sum | is_mean).any(axis=1))
        if not len(fits) or (facts := self._facts(row, step)) is None:
            return None
        digits = np.log2(np.maximum(np.abs(own) / np.where(is_exact, self._grain, 2 * slack + self._grain), 1))
        # A round figure has few digits to agree in, however fine its column is.
        significant = np.array([_significant(figure) for figure in np.nan_to_num(own)])
        digits = np.minimum(digits, np.log2(significant) + 3) * (is_exact | (significant > 10))
        weights = np.where(is_sum, (digits + _ADDEND_BITS * np.clip(counts - 2, 0, 6)) * (counts > 1), 0)
        bits = np.where(is_mean & ~is_sum, np.maximum(np.log2(self._spread / self._grain + 1) - 4, 0), weights).sum(
            axis=1
        )
        best = int(max(fits, key=lambda at: (bits[at], at)))
        agree = is_sum[best] | is_mean[best]
        # A figure that is no sum may be a rate or a mean, which lies among the figures above. Otherwise it is a fact.
        block = self._zeroed[firsts[best] : row : step][-_REACH:]
        others = (np.nan_to_num(own) != 0) & ~agree
        beyond = others & ((own < block.min(axis=0)) | (own > block.max(axis=0)))
        facts, gaps = facts + int(beyond.sum()), int(self._gaps[row].sum())
        if facts > 1 + min(gaps, 1) + (agree.sum() > 1) or (
            not bits[best] and (facts > 1 or others.sum() > agree.sum())
        ):
            return None
        against = _FACT_BITS * max(facts - 1, 0) + _FIGURE_BITS * (others & ~beyond).sum() + math.log2(len(blocks)) / 2
        # The total of a single row is a mere copy, which proves nothing but goes with others of its look.
        score = bits[best] and bits[best] + _GAP_BITS * min(gaps, 2) - against
        return best, _Match(row, look, float(score), int(agree.sum()))

    def _facts(self, row: int, step: int) -> int | None:
        """How many of the row's other cells say something new. None if one is a date or a code of its own."""
        facts = 0
        for at, cells in enumerate(self._cells):
            cell, neighbour = cells[row], cells[row - step]
            if at in self._numeric or not cell or cell == neighbour or (at and cell == self._cells[at - 1][row]):
                continue
            ours, theirs = shapes([cell, neighbour])
            if "9" in ours and (ours.replace("9", "") == theirs.replace("9", "") or _is_date(cell, neighbour)):
                return None
            facts += 1
        return facts


def _significant(figure: float) -> int:
    """125 for both 12,500 and 1.25."""
    return int(f"{abs(figure):.11e}".partition("e")[0].replace(".", "").rstrip("0") or 1)


def _is_date(*cells: str) -> bool:
    return len(dates.iso(cells, True) | dates.iso(cells, False)) == len(cells)


def _lacks(cells: list[str], reading: Reading) -> NDArray[np.bool_]:
    """Where a column is empty, or has words in place of its figure, date or code."""
    if reading.kind != "text":
        has_gaps = None in reading.values
        return np.array([value is None for value in reading.values]) if has_gaps else np.zeros(len(cells), bool)
    sample = shapes(cells[:: len(cells) // 200 + 1])
    is_codes = sum("9" in shape for shape in sample) >= _USUALLY * len(sample)
    kinds = shapes(cells) if is_codes else cells
    lacking = {kind for kind in set(kinds) if not any(map(str.isalnum, kind)) or (is_codes and "9" not in kind)}
    return np.array([kind in lacking for kind in kinds]) if lacking else np.zeros(len(cells), bool)
