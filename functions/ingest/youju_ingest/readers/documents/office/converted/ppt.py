"""PowerPoint 97 files with the text of hidden slides and their notes blanked, in place.

The record types and offsets are those of Microsoft's specification, [MS-PPT].
"""

import io
from collections.abc import Iterator
from struct import unpack_from
from typing import NamedTuple

_STREAM = "PowerPoint Document"
_SLIDE, _NOTES, _NOTES_FACTS, _LISTED_SLIDE, _SHOW_FACTS, _SLIDE_LIST, _DIRECTORY = (
    1006,
    1008,
    1009,
    1011,
    1017,
    4080,
    6002,
)
_BLANKS = {4000: b" \x00", 4008: b" "}
_IS_HIDDEN = 0x4
_HEADER_BYTES = 8


class _Record(NamedTuple):
    kind: int
    start: int
    end: int


def prepared(content: bytes) -> tuple[bytes, bool]:
    """The file, and whether it has a hidden slide."""
    import olefile

    container = io.BytesIO(content)
    with olefile.OleFileIO(container, write_mode=True) as streams:
        data = bytearray(streams.openstream(_STREAM).read())
        hidden = list(_hidden(data))
        for kind, start, end in hidden:
            if blank := _BLANKS.get(kind):
                data[start:end] = (blank * (end - start))[: end - start]
        streams.write_stream(_STREAM, bytes(data))
        return container.getvalue(), bool(hidden)


def _hidden(data: bytearray) -> Iterator[_Record]:
    """A slide's text lies in its own record, in its notes', and in the list of slides after the entries for both."""
    records = list(_within(data, 0, len(data)))
    pages = {
        one.start - _HEADER_BYTES: list(_within(data, one.start, one.end))
        for one in records
        if one.kind in (_SLIDE, _NOTES)
    }
    places = {number: place for one in records if one.kind == _DIRECTORY for number, place in _directory(data, one)}
    listed: dict[int, list[_Record]] = {}
    for listing in (one for one in records if one.kind == _SLIDE_LIST):
        entry: list[_Record] = []
        for one in _within(data, listing.start, listing.end):
            if one.kind == _LISTED_SLIDE:
                entry = listed.setdefault(places.get(_number(data, one.start), -1), [])
            entry.append(one)
    slides = {
        place
        for place, page in pages.items()
        if any(one.kind == _SHOW_FACTS and data[one.start + 10] & _IS_HIDDEN for one in page)
    }
    ids = {_number(data, listed[place][0].start + 12) for place in slides & listed.keys()}
    for place, page in pages.items():
        if place in slides or any(one.kind == _NOTES_FACTS and _number(data, one.start) in ids for one in page):
            yield from page + listed.get(place, [])


def _within(data: bytearray, at: int, end: int) -> Iterator[_Record]:
    while at + _HEADER_BYTES <= end:
        version, kind, length = unpack_from("<HHI", data, at)
        start, at = at + _HEADER_BYTES, min(end, at + _HEADER_BYTES + length)
        yield _Record(kind, start, at)
        if version & 0xF == 0xF:
            yield from _within(data, start, at)


def _directory(data: bytearray, record: _Record) -> Iterator[tuple[int, int]]:
    """The number and the offset of each object that one save wrote."""
    at = record.start
    while at < record.end:
        count, first = divmod(_number(data, at), 2**20)
        yield from enumerate(unpack_from(f"<{count}I", data, at + 4), first)
        at += 4 + 4 * count


def _number(data: bytearray, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")
