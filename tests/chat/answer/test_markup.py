from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju_chat.answer.markup import render

CITE = '<button data-cite="{0}">[{0}]</button>'.format
LINK = '<a href="{}" target="_blank" rel="noopener noreferrer nofollow">{}</a>'.format
PIECES = [
    *"[]()!<>`*\"'\\|\n 据",
    *(
        "[1]",
        "```",
        "<img src=x onerror=a>",
        "<script>",
        "javascript:a",
        "data:a",
        "http://a.test",
        "//a.test",
        "&#60;",
    ),
]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("两年 [1][12]。", f"两年 {CITE(1)}{CITE(12)}。"),
        ("`rows[7]` [0] [2024]", "<code>rows[7]</code> [0] [2024]"),
        ("两年[1](见手册)", f"两年{CITE(1)}(见手册)"),
        ("[1]: http://a.test", f"{CITE(1)}: http://a.test"),
        ("[see [1]](https://a.test)", LINK("https://a.test", "see [1]")),
        ("![chart](https://a.test/c.png)", LINK("https://a.test/c.png", "chart")),
        ("[a](javascript:b) [c](/d) <mailto:e@f.g>", "[a](javascript:b) [c](/d) &lt;mailto:e@f.g&gt;"),
        ("<b onclick=a>b</b>", "&lt;b onclick=a&gt;b&lt;/b&gt;"),
        ("**注意：**请看**“说明”**一节", "<strong>注意：</strong>请看<strong>“说明”</strong>一节"),
        ("$5 or $6, $HOME/$USER, `$x$`", "$5 or $6, $HOME/$USER, <code>$x$</code>"),
        ("$x^$", "<code>$x^$</code>"),
        ("长*宽*高 10*20*30 cm, *about*", "长*宽*高 10*20*30 cm, <em>about</em>"),
        ("2 ** 3 ** 4", "2 ** 3 ** 4"),
    ],
)
def test_inline_markdown(markdown, html):
    assert render(markdown) == f"<p>{html}</p>\n"


@pytest.mark.parametrize(
    "formula", ["$x_{[2]}$", r"\(x_{[2]}\)", "$$x_{[2]}$$", "\n$$\nx_{[2]}\n- y\n$$", "\n\\[\nx_{[2]}\n=\ny\n\\]"]
)
def test_a_formula_becomes_mathml(formula):
    html = render(f"即{formula} [1]")
    assert "<msub><mi>x</mi>" in html and "<mn>2</mn>" in html
    assert html.count("<button") == 1 and CITE(1) in html


def test_a_formula_holds_no_markup_link_or_macro():
    html = render(r'$\text{<button data-cite="1">} \href{http://a.test}{y} \style{position:fixed}{z}$')
    assert "<math" in html and not any(part in html for part in ("<button", "href", "fixed"))
    assert render(r"$\def\a{\a\a}\a$").startswith("<p><code>")


def test_a_code_block_that_is_still_streaming_is_already_code():
    assert render("```py\nrows[1] < 2") == '<pre><code class="language-py">rows[1] &lt; 2</code></pre>\n'


def test_tables_and_numbered_lists_keep_their_shape():
    html = render("| 型号 |\n|---|\n| K2 [1] |\n\n3. 第三步")

    assert f"<td>K2 {CITE(1)}</td>" in html
    assert '<ol start="3">' in html


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_nothing_can_run_or_load(markdown):
    class Check(HTMLParser):
        def handle_starttag(self, tag, attrs):
            assert tag not in ("img", "script")
            assert {name for name, _ in attrs} <= {"href", "title", "target", "rel", "class", "start", "data-cite"}
            assert dict(attrs).get("href", "http://").startswith("http://")

    Check().feed(render(markdown))
