"""RTF with raised text set in italics, hidden text taken out, and the Symbol font's signs spelled in Unicode."""

import re
from dataclasses import dataclass, replace

from youju_ingest.readers.documents.office import symbols
from youju_ingest.readers.errors import UnreadableError

_TOKEN = re.compile(
    r"(?P<text>(?:\\u-?\d+ ?|\\'\w\w|\\[\\{}~_]|[^\\{}])++)|\\(?P<word>[a-zA-Z]+|\*)(?P<number>-?\d+)? ?|.", re.S
)
_FONT = re.compile(r"\\f(\d+)(?:[^;{}]|\{\\\*[^{}]*\}){0,200}?(?<=[ }])(Symbol|Wingdings(?: 2)?)[;{]")
_SYMBOL_FIELD = re.compile(r'\{\\field[^{}]*\{\\\*\\fldinst[^"]{0,300}?SYMBOL (\d{2,3}) \\\\f "([^"]*)"')
_HIDING = re.compile(r"\\(?:v1?|deleted|annotation)(?![a-z0-9])")
_NOT_TEXT = {"*", "fonttbl", "colortbl", "stylesheet", "info", "pict", "listtext", "pntext"}


@dataclass(frozen=True, slots=True)
class _State:
    font: str | None = None
    is_hidden: bool = False
    is_text: bool = True


def prepared(content: bytes) -> tuple[bytes, bool]:
    """The file, and whether it has hidden text, deleted text or comments."""
    source = _SYMBOL_FIELD.sub(
        lambda found: _spelled(chr(int(found[1])), found[2]) + found[0], content.decode("latin-1")
    )
    fonts = dict(_FONT.findall(source))
    states, pieces = [_State()], []
    for token in _TOKEN.finditer(source):
        piece, state, word, is_on = token[0], states[-1], token["word"], token["number"] != "0"
        if piece == "{":
            states.append(state)
        elif piece == "}":
            del states[max(1, len(states) - 1) :]
        elif token["text"] and state.is_text:
            piece = "{}" if state.is_hidden else _in_font(piece, state.font)
        elif word in ("super", "up", "nosupersub", "sub", "i"):
            piece = "\\i " if word in ("super", "up") and is_on else "{}" if word == "i" else "\\i0 "
        elif word:
            states[-1] = _after(state, word, is_on, fonts.get(token["number"]))
        pieces.append(piece)
    if len(states) > 1 and "\\bin" not in source:
        raise UnreadableError("The file is truncated: the document has no end. Copy it again.", "damaged")
    return "".join(pieces).replace("\\shptxt", "\\shptxt\\par").encode("latin-1"), bool(_HIDING.search(source))


def _after(state: _State, word: str, is_on: bool, font: str | None) -> _State:
    match word:
        case "f":
            return replace(state, font=font)
        case "v":
            return replace(state, is_hidden=is_on)
        case "plain":
            return _State(is_text=state.is_text)
        case "shpinst":
            return replace(state, is_text=True)
    return replace(state, is_text=False) if word in _NOT_TEXT else state


def _in_font(text: str, font: str | None) -> str:
    if font is None or "\\u" in text:
        return text
    return _spelled(re.sub(r"\\'(\w\w)|[\r\n]", lambda code: chr(int(code[1], 16)) if code[1] else "", text), font)


def _spelled(text: str, font: str) -> str:
    return "{\\uc0" + "".join(f"\\u{ord(sign)} " for sign in symbols.shown(text, font) if sign <= "\uffff") + "}"
