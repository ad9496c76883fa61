"""How unlike real Chinese or Western European text a decoding is, as an estimate in bits.

Short files are valid in several legacy encodings at once, and general detectors guess at them. Comparing the
decodings by how common their characters are settles nearly all files of three characters or more.
"""

import re
from collections import Counter
from functools import lru_cache

_FREQUENT_HAN = frozenset(
    "的一是不了在人有我他中大上到地也子就道出而要于得你生自那下之以可家小多天心能好都然日起只如事成把想看文无用十主行方又前所本"
    "面公同三已老分知民此去使其但因由被最新高更部作名定法等工全回位度第正何明力理外加物手水向重次月年二四五六七八九百千万元"
    "和或及各每她它您什么怎吗呢很太再才又即若至且比内里西南北京山海河江州市省区城口台金木火土石白黑红色光气空平安保修期功率"
    "品型格式量修改退款支付商店客服售包装配送限制提供持程序系列表示置信息密接收通常需求必建立交易合政策管理教育科技研究身"
    "世界活情感意思原相反目的指引解答查找消除添删存取打放按住完整清洗温小心注告警禁止故障排池充源器具材料尺寸件名姓址"
    "这個个們们來来為为國国說说時时會会對对過过發发後后裡裏還还沒没樣样現现開开從从動动兩两長长與与於進进實实點点種种經经學学"
    "這當当頭头機机關关電电業业間间問问題题體体應应產产號号價价務务請请數数據据設设備备網网絡络線线統统資资訊讯質质費费單单"
    "貨货換换買买賣卖運运連连戶户帳账碼码錯错誤误認认證证處处試试測测項项類类標标準准規规則则條条結结構构總总計计劃划報报"
    "書书記记錄录語语話话讀读寫写見见覺觉東东車车門门場场區員员無萬麼嗎內氣紅裝溫歡欢謝谢灣湾華华選选擇择維维護护廠厂"
)
_CHINESE_PUNCTUATION = frozenset("，。、：；？！（）《》「」『』【】　")
_COMMON_WESTERN = frozenset("éèêàâáãäåçíîïñóôöõøúüûùßæœÉÀÄÖÜ’‘“”–—…•·€£°©®™«»×±\xa0")
_LATIN_1 = "\xa1-\xffŒœŠšŽžŸƒˆ˜‚„†‡‰‹›"
# Real text seldom has these neighbours, which a wrong decoding makes all the time.
_ODD_NEIGHBOURS = re.compile(f"[{_LATIN_1}](?=[{_LATIN_1}])|[a-z](?=[À-ÖØ-Þ一-鿿])|[一-鿿](?=[a-z]| [一-鿿])")
_SIGN_IN_WORD = re.compile("[a-z][¡-¬¯±³¶-º¼-¿](?=[a-z])")


def bits(text: str) -> float:
    own = sum(count * _character_bits(character) for character, count in Counter(text).items())
    return own + 4 * len(_ODD_NEIGHBOURS.findall(text)) + 16 * len(_SIGN_IN_WORD.findall(text))


@lru_cache(maxsize=20_000)
def _character_bits(character: str) -> float:
    if character.isascii():
        return _ascii_bits(character)
    if character in _COMMON_WESTERN or character in _CHINESE_PUNCTUATION:
        return 6
    if character in _FREQUENT_HAN:
        return 9
    if "一" <= character <= "鿿":
        return 13 if _is_everyday_han(character) else 19
    if character <= "ž" or "А" <= character <= "я" or "α" <= character <= "ω":
        return 9 if character.isalpha() else 11
    if "가" <= character <= "힣":
        return 11.5 if len(character.encode("euc_kr")) == 2 else 22
    if "ぁ" <= character <= "ー":
        return 11
    if "！" <= character <= "～":
        return 12
    return 17 if character.isprintable() and character != "\ufffd" else 30


def _ascii_bits(character: str) -> float:
    if character.islower() or character.isdigit() or character in " \t\r\n.,":
        return 4.5
    return 7 if character.isprintable() else 20


def _is_everyday_han(character: str) -> bool:
    """Both national standards put their few thousand everyday characters in a block of their own."""
    return (
        b"\xb0\xa1" <= character.encode("gb2312", "ignore") <= b"\xd7\xf9"
        or b"\xa4\x40" <= character.encode("big5", "ignore") <= b"\xc6\x7e"
    )
