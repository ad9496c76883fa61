"""WebVTT and SRT as speech: whole sentences, by speaker, with the time about once a minute."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import unescape
from itertools import pairwise, zip_longest

from youju.sources import Document
from youju_ingest.readers.files import File

_TIMING = re.compile(r"(?m)^[ \t]*(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:]\d+)?[ \t]*-->[ \t]*\d.*\n?")
_OPENING = re.compile(r"\s*(?:WEBVTT\b|\d+[ \t]*\n[\d:,.]+ *-->)")
_NEXT_NUMBER = re.compile(r"\n\d+[ \t]*\n\Z")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>\n]+)>")
_NAME = re.compile(r"(?=\D)([^:：.!?。！？，<>]{1,40})(?:: +|：)")
_MARKUP = re.compile(r"<rt>[^<]*|</?(?:[biucsv]|font|lang|ruby|rt)\b[^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’」)）]?\Z")
_STAMP_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Utterance:
    seconds: int
    speaker: str
    text: str


def recognises(file: File, head: str) -> bool:
    return (file.suffix in (".vtt", ".srt") and bool(_TIMING.search(head))) or bool(_OPENING.match(head))


def read(file: File) -> Document:
    text = file.text()
    lines = list(_lines(text))
    if _WORD_TIME.search(text):  # Automatic captions roll, and show each line again above the next.
        lines = lines[:1] + [line for before, line in pairwise(lines) if before.text != line.text]
    # Where Chinese has no punctuation, the end of a cue is all that marks a pause.
    gap = "" if "。" in text else " "
    return Document(file.id, "".join(_spoken(_named(lines), gap)).strip(), file.name.stem, syntax="plain")


def _lines(text: str) -> Iterator[_Utterance]:
    """A cue's words run to a blank line. What follows is a note, or the next cue's name."""
    timings = list(_TIMING.finditer(text))
    for timing, following in zip_longest(timings, timings[1:]):
        seconds = int(timing[1] or 0) * 3600 + int(timing[2]) * 60 + int(timing[3])
        cue = f"\n{text[timing.end() : following.start() if following else None]}"
        if following:
            cue = _NEXT_NUMBER.sub("", cue)
        parts = _VOICE.split(cue.partition("\n\n")[0])
        for speaker, words in zip(["", *parts[1::2]], parts[::2], strict=True):
            for line in unescape(_MARKUP.sub("", words)).split("\n"):
                if line.strip():
                    yield _Utterance(seconds, unescape(speaker).strip(), " ".join(line.split()))


def _named(lines: list[_Utterance]) -> list[_Utterance]:
    """Zoom and others write the speaker's name at the start of every cue."""
    names = [_NAME.match(line.text) for line in lines]
    if 2 * sum(map(bool, names)) <= len(lines) or any(line.speaker for line in lines):
        return lines
    named, speaker = [], ""
    for line, name in zip(lines, names, strict=True):
        speaker = name[1].strip() if name else speaker
        named.append(replace(line, speaker=speaker, text=line.text[name.end() if name else 0 :]))
    return named


def _spoken(lines: list[_Utterance], chinese_gap: str) -> Iterator[str]:
    """A paragraph ends with its speaker, or after a minute with its sentence, or after two in any case."""
    before, stamped = None, -2 * _STAMP_SECONDS
    for line in lines:
        minutes = abs(line.seconds - stamped) // _STAMP_SECONDS
        if before and line.speaker == before.speaker and minutes < (1 if _SENTENCE_END.search(before.text) else 2):
            yield chinese_gap if min(before.text[-1:], line.text[:1]) >= "、" else " "
        else:
            yield "\n\n"
            if minutes:
                stamped = line.seconds
                yield f"[{stamped // 3600}:{stamped // 60 % 60:02}:{stamped % 60:02}] "
            yield line.speaker and f"{line.speaker}: "
        yield line.text
        before = line
