import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, refusal, zipped
from youju_ingest.readers.documents.markup import dialects


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('<a name="x"></a>\n## <font color="red">夜班</font>\n:::info\n补贴<u>120</u>元\n:::', "## 夜班\n\n补贴120元"),
        (r"Version 1\.5 \(beta\) R\&amp;D \- a\_b", "Version 1.5 (beta) R&D - a_b"),
        (
            "| a | b |\n|---|---|\n| x<br/>y | 10<sup>3</sup> <del>9</del>7 |",
            "| a | b |\n|---|---|\n| x y | 10³ ~~9~~7 |",
        ),
        (
            "<table><tr><td>a</td><td>b</td></tr>\n\n<tr><td>1</td><td>2</td></tr></table>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        (
            '!!! tip "Hint"\n\n    Text\n\n    ```\n    if a:\n        b\n    ```\nAfter',
            "Hint\n\nText\n\n```\nif a:\n    b\n```\nAfter",
        ),
        ('=== "Free"\n\n    !!! warning\n        Slow\n\n## Next {#next}', "Free\n\nWarning\n\nSlow\n\n## Next"),
        ("见[[前台]]和[[a/b#c|规定]] ![[x.png|200]]==now== ^a1b2c3", "见前台和规定 now"),
        ("| a | [[Page\\|words]] |", "| a | words |"),
        ("A\n%%\nsecret\n\nmore\n%%\nB <!-- old `x` --> %% 19 days %%C", "A\n\nB  C"),
        ("> [!note]- Title\n> Body", "> Title\n> Body"),
        (
            '![Plan](data:image/png;base64,A) <img src="data:image/png;base64,A">\n\n[p]: data:image/png;base64,AA',
            "Plan",
        ),
        ('{% hint style="info" %}\nText\n{% endhint %}', "Text"),
    ],
)
def test_markdown_reads_as_its_site_shows_it(source, text):
    assert document(source, "a.md").text == text


@pytest.mark.parametrize(
    "source",
    [
        "Use `<font>` and `[[a]]`, ``a ` <b>``.",
        "```html\n<!-- kept --><b>x</b>\n\n\n\n!!! note\n```",
        "Run:\n\n    echo <b> [[x]] &amp;",
        "List<String>, <your-token>, <https://a.example>, a < b > c",
        "if [[ -f x ]], m[[1]], [[1, 2]], a == b == c, 50%% and 60%%",
        "An unclosed <!-- mark and the rest",
        r"\(x\) and \* and C:\Users",
        "import a file with 'care'",
    ],
)
def test_code_and_look_alikes_stay_as_written(source):
    assert document(source, "a.md").text == source


@given(st.lists(st.sampled_from(["<b>", "<!--", "-->", "%%", "[[", "]]", "!!! a", ":::", "\n", "    ", "x", "\\."])))
def test_fenced_code_is_never_changed(pieces):
    code = f"```\n{''.join(pieces)}\n```"
    assert dialects.plain(code, is_mdx=True) == code


def test_mdx_keeps_text_and_labels():
    source = """import {
  Card,
} from '@site/cards';
export const meta = {
  draft: true,
};

{/* to do */}
<Steps>
    <Step
      title="Install" icon={<Icon size={2} />} onClick={() => go()}>
        Run it, with <Kbd>Ctrl</Kbd> held.

        ```sh
        make
        ```
    </Step>
</Steps>
"""
    assert " ".join(document(source, "a.mdx").text.split()) == "Install Run it, with Ctrl held. ```sh make ```"


def test_front_matter_gives_a_date_and_lists():
    note = document("---\ndate: 2026-03-01\ntags: [hr, 假期]\n---\nText", "a.md")
    assert (note.created_at.isoformat(), note.metadata["tags"]) == ("2026-03-01T00:00:00+00:00", ["hr", "假期"])


RST = """配额
====

.. stale comment

.. toctree::
   :maxdepth: 2

   other

Call :py:func:`~a.run` or see :ref:`billing <b>`: 10\\ :sup:`3` of |kind|.

.. |kind| replace:: files

.. versionadded:: 2.1
   Now faster.

.. code-block:: sh
   :caption: Shell

   make  all

.. include:: /etc/hostname

见:doc:`账单 <b>`一节。

=========== ====
Kind        Size
=========== ====
:ref:`Clip` 8 GB
=========== ====
"""


def test_rst_keeps_the_text_of_sphinx_markup():
    page = document(RST, "a.rst")
    assert page.title == "配额"
    assert page.text.split("\n\n") == [
        "# 配额",
        "Call a.run or see billing: 10³ of files.",
        "Versionadded: 2.1",
        "Now faster.",
        "```\nmake  all\n```",
        "见账单一节。",
        "| Kind | Size |\n| --- | --- |\n| Clip | 8 GB |",
    ]


def test_an_rst_table_out_of_line_is_kept_as_written():
    assert "| 视频 | 8 GB |" in document("+----+----+\n| 视频 | 8 GB |\n+----+----+\n", "a.rst").text


ASCIIDOC = """= Kiln
:heat: 1260

////
old
////
ifdef::draft[]
Draft only
endif::[]
NOTE: Up to {heat} at 10^3^ Pa, see <<care,the rules>> and https://a.example[the maker].

. Load
. Fire

[source,sh]
----
// kept {heat}
----

.Times
[cols="2*"]
|===
|Clay
|Hold

.2+|Stoneware |25
|30
|===
"""


def test_asciidoc_is_read_as_it_is_published():
    assert document(ASCIIDOC, "a.adoc").text.split("\n\n") == [
        "# Kiln",
        "NOTE: Up to 1260 at 10³ Pa, see the rules and [the maker](https://a.example).",
        "1. Load\n2. Fire",
        "```\n// kept {heat}\n```",
        "Times",
        "| Clay | Hold |\n| --- | --- |\n| Stoneware | 25 |\n| Stoneware | 30 |",
    ]


def test_a_notebook_gives_its_text_code_and_results():
    outputs = [
        {"name": "stdout", "text": ["1%\r100%\n", "0.87\n"]},
        {"data": {"image/png": "AAAA", "text/plain": ["<Figure size 640x480>"]}},
        {"data": {"text/html": ["<table><tr><th>a<th>b<tr><td>1<td>2</table>"], "text/plain": "a b"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# 销量\n", "![图](attachment:a.png)"]},
        {"cell_type": "code", "source": "fit()", "outputs": outputs},
    ]
    notebook = document(json.dumps({"cells": cells}), "misnamed.json")
    assert (
        notebook.text == "# 销量\n图\n\n```\nfit()\n```\n\n```\n100%\n0.87\n```\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"
    )


def test_a_book_is_read_in_the_order_of_its_spine():
    items = "".join(f'<item id="{name}" href="{name}%20x.xhtml" media-type="application/xhtml+xml"/>' for name in "ab")
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="text/book.opf"/></container>',
        "text/book.opf": f"<package><metadata><title>面点</title></metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>',
        "text/a x.xhtml": "<p>10<sup>2</sup></p>",
        "text/b x.xhtml": "<h1>和面</h1>",
    }
    read = document(zipped(book), "a.epub")
    assert (read.title, read.text) == ("面点", "# 和面\n\n10²")
    assert "DRM" in refusal(zipped(book | {"META-INF/encryption.xml": '<a URI="text/a%20x.xhtml"/>'}), "a.epub")
