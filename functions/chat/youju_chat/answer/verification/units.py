"""Units of measure as English and Chinese spell them, so that 一分半钟 equals 90 seconds and 3 weeks is not 3 days."""

import re
from collections import defaultdict
from fractions import Fraction

Measure = tuple[str, Fraction]
"""A dimension, and a size in that dimension's base unit."""

_DAY = 86_400

# A spelling that stands in several rows has several readings. A plural s is implied.
_UNITS: tuple[tuple[str, int | str, str], ...] = (
    ("time", "0.001", "ms millisecond 毫秒"),
    ("time", 1, "s sec second 秒 秒钟"),
    ("time", 60, "m min minute 分 分钟"),
    ("time", 3600, "h hr hour 小时 钟头"),
    ("time", _DAY, "d day night 天 日 晚 工作日 自然日"),
    ("time", 7 * _DAY, "week 周 星期 礼拜"),
    ("time", 30 * _DAY, "month 月"),
    ("time", 365 * _DAY, "yr year 年 周年 岁 周岁"),
    ("months", 1, "month 月"),
    ("months", 3, "季度"),
    ("months", 12, "yr year 年 周年 岁 周岁"),
    ("mass", "0.001", "mg milligram 毫克"),
    ("mass", 1, "g gram 克"),
    ("mass", 500, "斤"),
    ("mass", 1000, "kg kilo kilogram 千克 公斤"),
    ("mass", 10**6, "ton tonne 吨"),
    ("ounces", 1, "oz ounce 盎司"),
    ("ounces", 16, "lb pound 磅"),
    ("length", "0.001", "mm millimeter millimetre 毫米"),
    ("length", "0.01", "cm centimeter centimetre 厘米 公分"),
    ("length", 1, "m meter metre 米"),
    ("length", 1000, "km kilometer kilometre 千米 公里"),
    ("inches", 1, "inch inches 英寸 寸"),
    ("inches", 12, "ft foot feet 英尺"),
    ("inches", 63_360, "mile 英里"),
    ("volume", 1, "ml milliliter millilitre 毫升"),
    ("volume", 1000, "l liter litre 升 公升"),
    *(
        ("bytes", base**power, names)
        for base in (1000, 1024)
        for power, names in enumerate(
            ("byte 字节", "k kb kib kilobyte", "m mb mib megabyte", "g gb gib gigabyte", "tb")
        )
    ),
    ("power", 1, "w watt 瓦"),
    ("power", 1000, "kw kilowatt 千瓦"),
    ("voltage", 1, "v volt 伏"),
    ("charge", 1, "mah 毫安时 毫安"),
    ("celsius", 1, "°c ° degree 度 摄氏度"),
    ("fahrenheit", 1, "°f ° degree 度 华氏度"),
    ("", "0.01", "% percent"),
    ("", 1000, "k"),
    ("", 10**6, "m"),
    ("dollars", "0.01", "cent 美分"),
    ("dollars", 1, "$ usd dollar 美元 美金"),
    ("yuan", 1, "¥ cny rmb yuan 元 块钱"),
    ("euros", 1, "€ eur euro 欧元"),
    ("sterling", 1, "£ gbp pound 英镑"),
)


def _by_spelling() -> dict[str, list[Measure]]:
    measures = defaultdict(list)
    for dimension, size, spellings in _UNITS:
        for spelling in spellings.split():
            measures[spelling].append((dimension, Fraction(size)))
    return dict(measures)


_MEASURES = _by_spelling()

UNIT = "|".join(
    f"{name}{'s?' if len(name) > 1 else ''}(?![a-z])" if name[-1].isascii() and name[-1].isalpha() else re.escape(name)
    for name in sorted(_MEASURES, key=len, reverse=True)
)
"""A pattern for any unit, to be compiled without regard to letter case."""


def measures(unit: str) -> list[Measure]:
    """The readings of a text that `UNIT` matched."""
    name = unit.lower()
    return _MEASURES.get(name) or _MEASURES[name.removesuffix("s")]
