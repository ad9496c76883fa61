import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from youju.text.pages import page_key, product_key, site
from youju.text.sentences import sentence_ends, sentences
from youju.text.terms import MAX_TERM_CHARS, index_terms, query_terms

quick = settings(max_examples=100, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("ＷＡＲＲＡＮＴＹ", "warranties"),
        ("數據庫連接", "数据库连接"),
        ("看著", "看着"),
        ("cafe", "Café"),
        ("Bob", "Bob’s"),
        ("user", "getUserById"),
        ("getuserbyid", "getUserById"),
        ("snake", "snake_case"),
        ("4471", "ERR_4471"),
        ("Err4471", "ERR_4471"),
        ("x200", "型号X200-BLK已上市"),
        ("2.1", "v2.1"),
        ("猫", "我的猫很乖"),
    ],
)
def test_every_term_of_what_is_typed_is_in_what_is_stored(typed, stored):
    assert query_terms(typed)
    assert query_terms(typed).keys() <= set(index_terms(stored))


@pytest.mark.parametrize(("one", "other"), [("v2.1", "v21"), ("C++", "C#"), ("3.5", "35")])
def test_different_identifiers_differ_in_a_term(one, other):
    assert set(index_terms(one)) - set(index_terms(other))


def test_question_words_are_dropped_unless_they_are_all_there_is():
    assert query_terms("How long is the warranty?") == {"warranti": 1.0}
    assert "什么" not in query_terms("什么是向量")
    assert "什么" in query_terms("什么")


@quick
@given(st.text(st.characters(codec=None)))
def test_any_text_gives_terms_that_the_database_can_hold(text):
    for term in index_terms(text):
        assert 0 < len(term) <= MAX_TERM_CHARS
        assert b"\0" not in term.encode()


@pytest.mark.parametrize(
    "expected",
    [
        ["保修两年。", "他说：“可以退。”", "真的吗？"],
        ["Dr. Lee paid $3.50 for v2.1, e.g. the old one.", "It broke!", "Why?"],
    ],
)
def test_sentences_end_where_a_reader_would_stop(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_line_break_ends_a_list_item_but_not_a_wrapped_sentence():
    wrapped = "The kettle switches itself off as soon as the water boils, and it stays\noff until you lift it."
    assert sentences(f"Steps\n1. Fill it\n2. Press\n\n{wrapped}") == ["Steps", "1. Fill it", "2. Press", wrapped]


@quick
@given(st.text('ab A.。!?\n"1|#'))
def test_sentence_ends_rise_to_the_end_of_the_text(text):
    ends = sentence_ends(text)
    assert ends == sorted(set(ends))
    assert ends[-1] == len(text)


@pytest.mark.parametrize(
    "url",
    [
        "http://WWW.Shop.example:80/水壶/?size=2&id=7#reviews",
        "https://shop.example/%E6%B0%B4%E5%A3%B6?id=7&utm_source=ad&size=2&gclid=1&spm=a.b",
        " shop.example/水壶?id=7&size=2",
    ],
)
def test_spellings_of_a_page_share_a_key(url):
    assert page_key(url) == "shop.example/水壶?id=7&size=2"
    assert site(url) == "shop.example"


@pytest.mark.parametrize("url", ["", "http://[broken", "https://shop.example:port/"])
def test_what_is_no_url_has_no_key(url):
    assert (page_key(url), site(url)) == (None, None)


def test_product_ids_are_compared_as_folded_text():
    assert [product_key(value) for value in (" Ｘ200 ", 7, None, ["x"], "")] == ["x200", "7", None, None, None]
