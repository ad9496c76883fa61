"""A passage as the statements that an answer can quote: sentences, table rows and blocks of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from youju.text.sentences import TABLE_RULE, cells, sentences

_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}+|~{3,}+)[^\n`]*\n.*?(?:^[ \t]*\1[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+")
_BULLET = re.compile(r"(?:[-*+•]\s+|\d{1,3}(?:[.)]\s+|、))")
_QUESTION = re.compile(r"^\W*(?:Q\d*|Question|问题?)\W{0,2}[:：]|[?？][\W_]*$", re.IGNORECASE)
_ANSWER_LABEL = re.compile(r"^(?:> *)?(?:\**(?:A\d*|Answer|答案?|回答)\**[:：]\**\s*)?")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_CHINESE_WRAP = re.compile(rf"(?<={_CHINESE.pattern})\n(?={_CHINESE.pattern})")


@dataclass(frozen=True, slots=True)
class Statement:
    """A `cue` is a heading or a question: it says what the statements after it are about, but answers nothing."""

    kind: Literal["cue", "sentence", "item", "row", "code"]
    text: str


def statements(passage: str) -> list[Statement]:
    found: list[Statement] = []
    start = 0
    for code in _CODE_BLOCK.finditer(passage):
        found += _outside_code(passage[start : code.start()])
        block = code[0].strip()
        if block != code[1]:
            found.append(Statement("code", block if block.endswith(code[1]) else f"{block}\n{code[1]}"))
        start = code.end()
    return [*found, *_outside_code(passage[start:])]


def _outside_code(text: str) -> Iterator[Statement]:
    lines = text.splitlines(keepends=True)
    start = at = 0
    while at < len(lines) - 1:
        if "|" not in lines[at] or not TABLE_RULE.match(lines[at + 1]):
            at += 1
            continue
        yield from _prose("".join(lines[start:at]))
        names = cells(lines[at])
        at += 2
        while at < len(lines) and "|" in lines[at]:
            yield Statement("row", _row(names, cells(lines[at])))
            at += 1
        start = at
    yield from _prose("".join(lines[start:]))


def _row(names: list[str], values: list[str]) -> str:
    """Each value after its column's name, which reads well as plain text too."""
    colon, separator = ("：", "；") if _CHINESE.search("".join(names)) else (": ", "; ")
    pairs = zip(names + [""] * len(values), values, strict=False)
    return separator.join(f"{name}{colon}{value}" if name else value for name, value in pairs if value)


def _prose(text: str) -> Iterator[Statement]:
    for sentence in sentences(text):
        sentence = " ".join(_CHINESE_WRAP.sub("", sentence).split())
        if not any(map(str.isalnum, sentence)):
            continue
        if heading := _HEADING.match(sentence):
            yield Statement("cue", sentence[heading.end() :])
        elif _QUESTION.search(sentence):
            yield Statement("cue", sentence)
        else:
            yield Statement("item" if _BULLET.match(sentence) else "sentence", _ANSWER_LABEL.sub("", sentence))
