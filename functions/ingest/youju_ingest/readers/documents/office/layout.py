"""The order in which people read boxes on a page, which is seldom the order in which they were drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean


@dataclass(frozen=True, slots=True)
class TextBox:
    text: str
    left: float
    top: float
    width: float
    height: float


def reading_order(boxes: list[TextBox]) -> list[str]:
    """Top to bottom and left to right, except that columns under their own headings are read one by one."""
    groups: list[list[list[TextBox]]] = []
    for band in _cut([box for box in boxes if box.text], _down):
        if groups and len(groups[-1]) < 50 and _continues(groups[-1], band):
            groups[-1].append(band)
        else:
            groups.append([band])
    return [box.text for bands in groups for part in _parts(bands) for box in part]


def _continues(bands: list[list[TextBox]], band: list[TextBox]) -> bool:
    above = [box for one in bands for box in one]
    return 1 < len(_cut(above, _across)) <= len(_cut(above + band, _across))


def _parts(bands: list[list[TextBox]]) -> list[list[TextBox]]:
    columns = _cut([box for band in bands for box in band], _across)
    # Headings are shorter than their texts, and stand either along the top or down the left.
    if len(bands) > 1 and len(columns) > 1 and _length(bands[0]) >= _length(columns[0]):
        columns = [column for band in bands for column in _cut(band, _across)]
    return [sorted(column, key=lambda box: (box.top, box.left)) for column in columns]


def _length(boxes: list[TextBox]) -> float:
    return mean(len(box.text) for box in boxes)


def _down(box: TextBox) -> tuple[float, float]:
    return box.top, box.height


def _across(box: TextBox) -> tuple[float, float]:
    return box.left, box.width


def _cut(boxes: list[TextBox], extent: Callable[[TextBox], tuple[float, float]]) -> list[list[TextBox]]:
    """Groups with a gap between them. Boxes are drawn larger than their text, so their edges may overlap."""
    groups: list[list[TextBox]] = []
    end = float("-inf")
    for box in sorted(boxes, key=extent):
        start, size = extent(box)
        if start + size * 0.1 > end:
            groups.append([])
        groups[-1].append(box)
        end = max(end, start + size * 0.9)
    return groups
