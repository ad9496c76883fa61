import json

import pytest

from tests.support.files import document, read, refusal

FRONT_MATTER = "---\ntitle: X200 说明书\nurl: https://shop.example/x200\nproduct_id: X200\nsku_id: 007\n---\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
def test_front_matter_describes_the_document(encoding, ending):
    manual = document(f"{FRONT_MATTER}\nTwo years.\n".replace("\n", ending).encode(encoding), "docs/x.md")
    assert (manual.id, manual.title, manual.url) == ("docs/x.md", "X200 说明书", "https://shop.example/x200")
    assert manual.metadata == {"product_id": "X200", "sku_id": "007"}
    assert manual.text == "Two years."


def test_front_matter_need_not_be_valid_yaml():
    manual = document("---\ntitle: X200: the manual\nproductId: X200\n---\nText", "x.md")
    assert (manual.title, manual.metadata) == ("X200: the manual", {"product_id": "X200"})


def test_prose_between_rules_is_not_front_matter():
    text = "---\nNote: read this first\nsince it matters\nand so does this\n---\nText"
    assert document(text, "x.md").text == text


@pytest.mark.parametrize(
    ("text", "title"),
    [("# Returns #\nText", "Returns"), ("Returns\n===\nText", "Returns"), ("```\n# comment\n```", "x")],
)
def test_the_title_is_the_first_heading_or_the_name(text, title):
    assert document(text, "x.md").title == title


@pytest.mark.parametrize(
    ("name", "text", "syntax"),
    [
        ("a.py", "# a comment\nx = 1", "code"),
        ("run", "#!/bin/sh\necho hi", "code"),
        ("roles.yaml", "user:\n  a: 1\nassistant:\n  a: 2", "code"),
        ("a.txt", "# Heading\nText", "markdown"),
        ("a.md", "<table><tr><td>kept as written", "markdown"),
        ("a.txt", "Hello, world\nGoodbye, moon\nThanks, all", "plain"),
        ("a.txt", "[1] A note", "plain"),
        ("a.txt", '{"error": 4471} means that the lid is open', "plain"),
        ("misnamed.pdf", "Only plain words", "plain"),
    ],
)
def test_text_is_kept_as_written(name, text, syntax):
    read_back = document(text, name)
    assert (read_back.text, read_back.syntax) == (text, syntax)


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.json", "a.pdf", "a.docx"])
@pytest.mark.parametrize("content", ["", " \r\n", "\ufeff"])
def test_an_empty_document_fails(name, content):
    assert "empty" in refusal(content, name)


def test_what_holds_nothing_to_index_is_skipped():
    assert "empty" in refusal("", "__init__.py", "skipped")
    assert "binary" in refusal(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)), "logo.png", "skipped")
    assert "private key" in refusal("-----BEGIN OPENSSH " + "PRIVATE KEY-----\nAAAA", "id_ed25519", "skipped")


PAGE = """<!DOCTYPE html><html><head><title>Returns | Shop</title><style>p {color: red}</style>
<link rel="canonical" href="https://shop.example/returns"></head><body>
<header><a href="/">Shop</a> Free delivery</header><nav><a href="/a">All products</a></nav>
<div class="site-sidebar"><a href="/b">Offers</a></div><script>track()</script>
<main><article><header><h1>Returns</h1></header>
<p>Within <b>thirty</b>&nbsp;days,
  in <a href="/box">the box</a>.<br>三十天内
  可退货。</p><p hidden>Stale text</p><div class="tab-pane" hidden>Second tab</div>
<ol><li>Pack it<ul><li>with <code>tape</code></li></ul></li><li>Post it</li></ol>
<div class="menu">Soup of the day</div><pre>a  = 1
b = 2</pre>
<table><caption>Fees</caption><tr><th>Region</th><th>Size</th><th>Fee</th></tr>
<tr><td rowspan="2">EU</td><td>S</td><td>3</td></tr><tr><td>L</td><td>a|b</td></tr></table>
</article></main><footer>© Shop</footer></body></html>"""


@pytest.mark.parametrize(("name", "encoding"), [("a.html", "utf-8"), ("saved", "gb18030"), ("a.xls", "utf-16")])
def test_a_page_is_read_without_scripts_and_navigation(name, encoding):
    page = document(PAGE.encode(encoding), name)
    assert (page.title, page.url) == ("Returns | Shop", "https://shop.example/returns")
    assert page.text.split("\n\n") == [
        "# Returns",
        "Within thirty days, in the box.\n三十天内可退货。",
        "Second tab",
        "1. Pack it\n   - with `tape`\n2. Post it",
        "Soup of the day",
        "```\na  = 1\nb = 2\n```",
        "Fees",
        "| Region | Size | Fee |\n| --- | --- | --- |\n| EU | S | 3 |\n| EU | L | a\\|b |",
    ]


def test_a_table_that_lays_out_a_page_is_not_data():
    page = "<table><tr><td><h1>Title</h1><p>Text</p></td><td>Side</td></tr><tr><td>End</td></tr></table>"
    assert document(page, "a.html").text == "# Title\n\nText\n\nSide\n\nEnd"


def test_a_page_made_by_scripts_fails():
    assert "no text" in refusal('<html><body><div id="app"></div><script>run()</script>', "a.html")


RECORDS = [
    {"id": "x", "title": "保修", "text": "两年。", "url": "https://shop.example/x", "metadata": {"product_id": 200}},
    {"id": "x", "content": "Thirty days.", "topic": "returns"},
    {"text": "No id."},
]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps({"documents": RECORDS}, indent=2),
        json.dumps(RECORDS, ensure_ascii=False).encode("gbk"),
        json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        "```json\n# exported today\n" + ",\n".join(map(json.dumps, RECORDS)) + ",\n```",
        "// edited by hand\n" + json.dumps(RECORDS)[:-1] + ", /* more to come */]",
    ],
)
def test_records_with_a_text_are_documents(content):
    first, second, third = read(content, "kb.json")
    assert [first.id, second.id, third.id] == ["kb.json#x", "kb.json#x~2", "kb.json#3"]
    assert (first.title, first.text, first.url) == ("保修", "两年。", "https://shop.example/x")
    assert first.metadata == {"product_id": "200"}
    assert second.text == "Thirty days.\n\ntopic: returns"


def test_one_object_is_the_files_document():
    assert document('{"title": "Returns", "text": "Thirty days."}', "a.json").id == "a.json"


def test_other_json_becomes_readable_lines():
    data = {"shop": {"open": True, "tags": ["a", "b"]}, "faq": [{"q": "保修？", "a": "两年"}, {"q": "Fee?", "a": None}]}
    assert document(json.dumps(data), "data").text == (
        "shop.open: true\nshop.tags: a, b\n\nfaq.q: 保修？\nfaq.a: 两年\n\nfaq.q: Fee?"
    )


def test_a_bad_line_is_reported_and_the_others_are_read():
    first, second, report = read('{"text": "one"}\n{"text": oops}\n{"text": "two"}\n{"text": "thr', "a.jsonl")
    assert (first.text, second.text, report.status) == ("one", "two", "failed")
    assert report.reason.startswith("2 of the file's records could not be read: line 2 ")


def test_truncated_data_fails_whole():
    assert "Line 2 is truncated" in refusal('[{"a": 1},\n{"a": 2', "a.json")


def test_nesting_without_end_fails():
    assert "nested too deeply" in refusal("[" * 100_000, "a.json")
