"""The numbers and amounts in a text, whether in digits, in English words or in Chinese."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from youju_chat.answer.verification.units import UNIT, Measure, measures

_HAN = (
    "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,20}(?:点[零一二三四五六七八九]{1,6}(?![十刻]))?"
)
_SCALE = "hundred|thousand|million|billion"
NUMBER_WORD = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|{_SCALE})\b"
)
_NUMBER = (
    r"\d{1,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,20})?|\d{1,3}[/⁄][1-9]\d?(?![\d/])|\d{1,40}(?:\.\d{1,20})?"
    rf"|\b{NUMBER_WORD}(?:(?:[ -]|(?<=[dn]) and (?<!en and )| point ){NUMBER_WORD}){{0,12}}"
    # 千 begins 千克 and 千米 too.
    rf"|{_HAN}(?![克米瓦](?<=千.))"
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"百": 100, "千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8, "万亿": 10**12}
_PARTS = {"third": 3, "quarter": 4, "fifth": 5}

_AMOUNT = re.compile(
    rf"(?P<ordinal>第 ?)?(?:(?P<currency>[$¥€£]|\b(?:usd|rmb|cny|eur|gbp)) ?)?(?:(?P<whole>百|{_HAN})分之)?"
    rf"(?:(?P<number>{_NUMBER})|(?P<half>半|\bhalf(?:[ -]an?)?\b)"
    rf"|(?P<each>每|\b(?:an?|per|each|every)\b(?! half| {NUMBER_WORD})))"
    rf"(?:[ -](?P<part>{'|'.join(_PARTS)})s?\b)?(?P<and_half>[ -]and[ -]a[ -]half|个半)?"
    rf"(?: ?多?(?P<scale>{'|'.join(sorted(_SCALES, key=len, reverse=True))})(?![克米瓦a-z]))?\)?\+?"
    rf"(?:[ -]?[个多余]{{0,2}}(?:(?:business|working|calendar|full|more|us|u\.s\.)[ -])?(?P<unit>{UNIT})"
    r"(?P<unit_half>半钟?| and a half)?|(?P<discount> ?折))?",
    re.IGNORECASE | re.ASCII,
)
_RANGE = re.compile(r" ?(?:[-–—~〜到至或]|to|or|and) ?")
_SUM = re.compile(r" ?(?:and |零|又)?")
_NEXT_WORD = re.compile(r"[ -]?([a-z]+?(?=s?\b)|[\u4e00-\u9fff])", re.IGNORECASE | re.ASCII)
_ROUGH = re.compile("[一二两三四五六七八九]{2}")
# Without one of these after it, a Chinese numeral is mostly part of a word: 三文鱼, 四川, 二维码.
_CLASSIFIERS = frozenset("个台次人位名件种条张款项份只倍层级档步颗粒片根瓶杯勺碗本页行列套家辆把块笔轮遍")


@dataclass(frozen=True, slots=True)
class Amount:
    """`readings` are its sizes with the unit applied, and empty without a unit. `noun` is the word after it.

    An amount that is not `definite` may be no figure at all, as in "one of them", "a day" or 十分.
    """

    text: str
    value: Fraction
    readings: frozenset[Measure]
    noun: str
    spelled: bool
    definite: bool


def amounts(text: str) -> list[Amount]:
    """`text` is normalised. The unit that ends a range holds for its start too, and "1 h 30 min" is also 90 minutes."""
    found = [(match, amount) for match in _AMOUNT.finditer(text) for amount in _amounts(match)]
    for at in reversed(range(len(found) - 1)):
        (match, amount), (next_match, following) = found[at : at + 2]
        between = (text, match.end(), next_match.start())
        if not amount.readings and next_match["unit"] and _RANGE.fullmatch(*between):
            if amount.value < following.value:
                found[at] = match, replace(amount, readings=_readings(amount.value, next_match["unit"]))
        elif match is not next_match and _SUM.fullmatch(*between):
            sums = {(d, a + b) for d, a in amount.readings for other, b in following.readings if d == other and a > b}
            if sums and len(following.readings) < 8:
                found[at] = match, replace(amount, readings=amount.readings | sums)
                found[at + 1] = next_match, replace(following, readings=following.readings | sums)
    return [amount for _, amount in found]


@lru_cache(maxsize=1024)
def value_of(number: str) -> Fraction | None:
    """None for number words that make no number, such as "two three"."""
    try:
        if number[0].isdigit():
            return Fraction(number.replace(",", "").replace("⁄", "/"))
        if number.isascii():
            from text_to_num import alpha2digit  # type: ignore[import-untyped]

            return Fraction(alpha2digit(number.lower().replace("-", " "), "en", 0))
        from cn2an import cn2an  # type: ignore[import-untyped]

        return Fraction(str(cn2an(number, "smart")))
    except (ValueError, LookupError, ZeroDivisionError):
        return None


def _amounts(match: re.Match[str]) -> Iterator[Amount]:
    number, unit = match["number"] or "", match["unit"] or match["currency"]
    if match["each"] and not (unit or match["scale"] or match["part"]):
        return
    rough = bool(_ROUGH.fullmatch(number))  # 两三天 is two or three days.
    following = _NEXT_WORD.match(match.string, match.end())
    noun = following[1].lower() if following else ""
    for each in number if rough else [number]:
        if (value := _value(match, each)) is None:
            continue
        readings = _readings(value, unit) if unit else frozenset()
        if match["currency"] and match["unit"]:  # $5k
            scales = [size for dimension, size in measures(match["unit"]) if not dimension]
            readings = _readings(value * (scales[0] if scales else 1), match["currency"])
        elif match["whole"] or match["part"]:
            readings |= {("", value)}
        elif match["discount"]:  # 八折 and 85 折 leave 80% and 85% of the price.
            left = value / (10 if value < 10 else 100)
            readings = frozenset({("", left), ("", 1 - left)})
        if match["whole"] == "百":
            value *= 100
        spelled = not number[:1].isdigit()
        definite = not spelled or (not rough and _is_definite(match, value, bool(readings), noun))
        yield Amount(match[0].rstrip(")"), value, readings, noun, spelled, definite)


def _value(match: re.Match[str], number: str) -> Fraction | None:
    value = value_of(number) if number else Fraction(1, 2 if match["half"] else 1)
    whole = 100 if match["whole"] == "百" else value_of(match["whole"]) if match["whole"] else 1
    if value is None or not whole:
        return None
    if match["and_half"] or match["unit_half"]:
        value += Fraction(1, 2)
    return value * _SCALES.get((match["scale"] or "").lower(), 1) / whole / _PARTS.get((match["part"] or "").lower(), 1)


def _readings(value: Fraction, unit: str) -> frozenset[Measure]:
    return frozenset((dimension, value * size) for dimension, size in measures(unit))


def _is_definite(match: re.Match[str], value: Fraction, measured: bool, noun: str) -> bool:
    if match["ordinal"] or match["each"]:
        return False
    if measured:
        # 十分 is "very" and 一度 is "once".
        return bool(match["unit_half"]) or match["unit"] not in ("分", "度", "日", "晚") or value > 10
    return value > 2 and (match[0].isascii() or noun in _CLASSIFIERS or (value > 10 and len(match[0]) > 1))
