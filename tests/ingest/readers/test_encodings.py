import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, read, refusal
from youju.sources import Unread
from youju_ingest.readers.encodings import detect

SIMPLIFIED = ["联通", "你好", "保修期两年", "退货地址：上海市", "X200 的额定功率是 1500W。", "张伟,李娜,王芳"]
TRADITIONAL = ["你好", "保固期兩年", "退貨地址：臺北市", "X200 的額定功率是 1500W。", "功能說明"]
WESTERN = ["café", "don’t", "Größe", "25°C", "São João", "Crème brûlée", "€5"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize(
    ("texts", "encodings"),
    [(SIMPLIFIED, ["gbk", "gb18030"]), (TRADITIONAL, ["big5", "gbk"]), (WESTERN, ["cp1252"])],
    ids=["simplified", "traditional", "western"],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_short_files_give_the_same_text_in_every_encoding(texts, encodings, ending):
    for text in texts:
        for encoding in encodings + UNICODE:
            assert document(f"{text}{ending}".encode(encoding), "a.txt").text == text, encoding
            assert document(f"{text}{ending}OK".encode(encoding), "a.txt").text == f"{text}\nOK", encoding
        for encoding in encodings:
            assert document(text.encode(encoding), "a.txt").text == text, encoding


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["本产品的保修期为两年。\n自购买之日起计算。", "sku,名称\n7,烤箱", "Two years of café"]
)
def test_utf16_is_known_without_a_mark(encoding, text):
    assert document(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize("words", ["250°C", "£10", "don’t", "25 µm", "3 m²", "±2", "5×3"])
@pytest.mark.parametrize("count", [1, 40])
def test_a_few_signs_in_english_are_windows_1252(words, count):
    text = f"The label on the back of the unit says {words} in small print.\n" * count + "End"
    assert document(text.encode("cp1252"), "a.txt").text == text


@pytest.mark.parametrize("start", [300, 2**18 - 1, 600_000])
def test_legacy_text_after_a_long_ascii_start_is_found(start):
    text = ("word\n" * 130_000)[:start] + "保修期为两年"
    assert document(text.encode("gbk"), "a.txt").text == text


@pytest.mark.parametrize("text", ["10Ω 20Ω 30Ω", "ΔT ΔT ΔT", "да", "łódź", "שלום", "½ ½ ½", "😀", "a\u0301"])
def test_valid_utf8_is_not_taken_for_gbk(text):
    assert document(text, "a.txt").text == text


@given(
    st.text(st.characters(categories=["L", "N", "P"]), min_size=5).filter(
        lambda text: len(set(text) - set(map(chr, range(128)))) > 4
    )
)
def test_any_longer_utf8_is_known(text):
    assert detect(io.BytesIO(text.encode())) == "utf-8"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("이 제품의 보증 기간은 구매일로부터 2년입니다.", "cp949"),
        ("この製品の保証期間は購入日から二年間です。", "cp932"),
        ("この製品の保証期間は購入日から二年間です。", "euc-jp"),
        ("Срок гарантии составляет два года со дня покупки.", "cp1251"),
        ("Záruční doba činí dva roky a běží ode dne převzetí zboží.", "cp1250"),
        ("Okres gwarancji wynosi dwa lata i liczy się od dnia sprzedaży urządzenia.", "cp1250"),
    ],
)
def test_other_scripts_are_read(text, encoding):
    assert document(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize(("written", "opened"), [("gbk", "utf-8"), ("gbk", "latin-1"), ("utf-8", "gbk")])
def test_text_that_is_already_garbled_is_refused(written, opened):
    garbled = "本产品的保修期为两年，自购买之日起计算。".encode(written).decode(opened, "replace")
    assert "garbled" in refusal(garbled, "a.txt")


def test_a_file_in_two_encodings_is_refused():
    assert "as UTF-8" in refusal("本产品的保修期为两年。\n".encode() + "don’t drop it".encode("cp1252"), "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_file_cut_inside_a_character_is_truncated(encoding):
    assert "truncated" in refusal("本产品的保修期为两年".encode(encoding)[:-1], "a.txt")


def test_a_binary_stub_is_not_utf16():
    assert "misnamed" in refusal(b"\x88ANY\r\n\x1a\n" + bytes(50), "guide.md")
    assert "binary" in refusal(b"\x89PNG\r\n\x1a\n" + bytes(50), "guide.md", "skipped")


def test_noise_is_never_text():
    noise = random.Random(0)
    for size in (200, 5_000, 100_000):
        [item] = read(noise.randbytes(size), "a.txt")
        assert isinstance(item, Unread)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("日期 商品编号 金额", "gbk"),
        ("日期 商品編號 金額", "big5"),
        ("Дата Артикул Цена", "cp1251"),
        ("Datum Größe Preis", "cp1252"),
    ],
)
def test_a_header_above_many_figures_is_read(header, encoding):
    text = header + "".join(f"\n2026-03-01 SKU-{number} {number * 7}.50" for number in range(5000))
    assert document(text.encode(encoding), "a.txt").text == text
