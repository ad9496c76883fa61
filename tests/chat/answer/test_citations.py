import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju_chat.answer.citations import Citations, defused, without_markers

SOURCES = ["first", "second: use items[2] here", "third"]


def checked(*chunks):
    citations = Citations(SOURCES)
    text = "".join(map(citations.scanner.feed, chunks)) + citations.scanner.feed("", final=True)
    return text, citations.cited


@pytest.mark.parametrize(
    ("written", "expected", "cited"),
    [
        ("Two years [1].", "Two years [1].", [0]),
        ("保修两年【1】。电池一年［2］。", "保修两年[1]。电池一年[2]。", [0, 1]),
        ("Both [1, 2].", "Both [1][2].", [0, 1]),
        ("两者【1、３】。", "两者[1][2]。", [0, 2]),
        ("All [1-3].", "All [1][2][3].", [0, 1, 2]),
        ("Late [3], early [1], late again [3].", "Late [1], early [2], late again [1].", [2, 0]),
        ("Styles [^2] and [Source 1] and 【3†source】", "Styles [1] and [2] and [3]", [1, 0, 2]),
        ("Twice [1][1], [1].", "Twice [1].", [0]),
        ("Invented [9].", "Invented.", []),
        ("Invented[9]. Zero [0].", "Invented. Zero.", []),
        ("Mixed [9][2] and [2, 7].", "Mixed [1] and [1].", [1]),
        ("Two years[1].", "Two years[1].", [0]),
        ("Read `rows[7]` and ``a`[1]`` [3].", "Read `rows[7]` and ``a`[1]`` [1].", [2]),
        ("Read rows[7] or argv[0], then [3].", "Read rows[7] or argv[0], then [1].", [2]),
        ("Set rows[3] = x, see rows[3].name, items[2].", "Set rows[3] = x, see rows[3].name, items[2].", []),
        ("```py\nx = [2]\n\nrows[7]\n```\nDone [2].", "```py\nx = [2]\n\nrows[7]\n```\nDone [1].", [1]),
        ("~~~\n[2]\n```\n[2]\n~~~\n[3]", "~~~\n[2]\n```\n[2]\n~~~\n[1]", [2]),
        ("```\nx\n``` [2]", "```\nx\n```\n[1]", [1]),
        ("So $$x_{[2]}$$ holds [3].", "So $$x_{[2]}$$ holds [1].", [2]),
        (r"So $2x_{[2]}$ and \(\sqrt[3]{y}\) [3].", r"So $2x_{[2]}$ and \(\sqrt[3]{y}\) [1].", [2]),
        ("$$\nx_{[2]}\n$$ [3]", "$$\nx_{[2]}\n$$ [1]", [2]),
        ("It was $5 [3], now $6 [2].", "It was $5 [1], now $6 [2].", [2, 1]),
        ("原价$5[3]，现价6$[2]。", "原价$5[1]，现价6$[2]。", [2, 1]),
        ("Set $HOME [3] or dir/$USER [2].", "Set $HOME [1] or dir/$USER [2].", [2, 1]),
        ("A lone ` tick [2].", "A lone ` tick [1].", [1]),
        ("In [0, 1], since [2024], [a link](x) [ ] [2", "In [0, 1], since [2024], [a link](x) [ ] [2", []),
    ],
)
def test_markers(written, expected, cited):
    assert checked(written) == (expected, cited)
    assert checked(*written) == (expected, cited)


def test_text_is_released_before_its_line_ends():
    assert Citations(SOURCES).scanner.feed("Two years [2] and more, then [") == "Two years [1] and more, then"


PIECES = [
    "[",
    "]",
    "【",
    "】",
    "1",
    "2",
    "9",
    "0",
    ", ",
    " ",
    "\n",
    "`",
    "```",
    "~~~",
    "rows",
    "保修",
    ".",
    "-",
    "[3]",
    "=",
    "$",
    "$$",
    "\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.data())
def test_where_chunks_break_changes_nothing(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=10)))
    chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    assert checked(*chunks) == checked(*text) == checked(text)


@given(st.lists(st.tuples(st.sampled_from(["[{}]", "【{}】", "［{}］", "[{}, 2]"]), st.integers(1, 12)), max_size=8))
def test_the_numbers_left_are_exactly_those_of_the_cited_sources(markers):
    text, cited = checked("".join(f"事实 {form.format(number)}。" for form, number in markers))
    first_uses = list(dict.fromkeys(map(int, re.findall(r"\d+", text))))
    assert first_uses == list(range(1, len(cited) + 1))
    assert set(cited) >= {number - 1 for _, number in markers if number <= len(SOURCES)}


def test_a_sources_own_footnotes_cannot_pass_for_citations():
    assert defused("Known[12]. 已知【2】，见 `a[1]` or rows[7] here") == "Known(12). 已知(2)，见 `a[1]` or rows[7] here"


def test_history_loses_its_numbers():
    assert without_markers("Two years [1][2]. Use `a[1]`.") == "Two years. Use `a[1]`."
