"""Signs set in the Symbol and Wingdings fonts, whose `m` shows as μ and whose `þ` as a ticked box."""

import re
from functools import lru_cache

_PRIVATE_USE = 0xF000
_PRIVATE_SIGN = re.compile("[\uf020-\uf0ff]")


def _from(first: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, first))


_FONTS = {
    "symbol": _from(
        0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    )
    | _from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑")
    | _from(0xF1, "〉∫"),
    "wingdings": _from(0x4A, "☺😐☹")
    | _from(0x6C, "●○■☐☐☐☐◆◆◆❖◆☒")
    | _from(0x81, "①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0xA1, "○○○◉◎○▪☐")
    | _from(0xDF, "←→↑↓")
    | _from(0xE7, "←→↑↓")
    | _from(0xFB, "✗✓☒☑")
    | {0x28: "☎", 0x2A: "✉", 0xAB: "★", 0xD8: "➢"},
    "wingdings 2": _from(0x4F, "✗✓☒☑☒☒")
    | _from(0x6A, "①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x98, "●○")
    | _from(0xA2, "■☐")
    | {0x2A: "☐", 0x30: "☐", 0x35: "☐"},
    "wingdings 3": {},
    "webdings": {0x61: "✓", 0x63: "☐", 0x72: "✗"},
}
_BOXES = {code: _FONTS["wingdings"][code] for code in (0xA8, 0xFB, 0xFC, 0xFD, 0xFE)}


def is_symbolic(font: str | None) -> bool:
    return (font or "").lower() in _FONTS


def shown(text: str, font: str | None) -> str:
    """What a text shows in a font. A picture with no character of its own becomes a bullet."""
    if (signs := _FONTS.get((font or "").lower())) is None:
        return _PRIVATE_SIGN.sub(lambda sign: sign[0].translate(private_signs(None)), text)
    codes = (ord(character) - _PRIVATE_USE * ("\uf000" <= character <= "\uf0ff") for character in text)
    return "".join(signs.get(code, "•") if 0x20 < code < 0x100 else chr(code) for code in codes)


@lru_cache(maxsize=16)
def private_signs(font: str | None, has_wingdings_2: bool = False) -> dict[int, str]:
    """For `str.translate`, where signs stand at private code points among ordinary text. The font may be unknown."""
    boxes = {code: _FONTS["wingdings 2"][code] for code in (0x52, 0xA3) if has_wingdings_2}
    signs = _FONTS.get((font or "").lower(), _FONTS["symbol"] | _BOXES | boxes)
    return {_PRIVATE_USE + code: signs.get(code, "•") for code in range(0x21, 0x100)} | {0xF020: " "}
