import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju.text.outline import blocks, fenced, fences, unwrapped


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("a\n```py\nx\n```\nb", [("```py\nx\n```\n", "py", "x\n", True)]),
        ("````\r\n```\r\n````", [("````\r\n```\r\n````", "", "```\r\n", True)]),
        ("~~~\n```\nopen", [("~~~\n```\nopen", "", "```\nopen", False)]),
        ("1. ```\n   - ```\n   ```", [("1. ```\n   - ```\n   ```", "", "   - ```\n", True)]),
        ("> ```\n> x\n> ```", [("> ```\n> x\n> ```", "", "> x\n", True)]),
        ("```inline``` and `` ` ``\n```", [("```", "", "", False)]),
    ],
)
def test_fences_are_found_where_markdown_has_them(text, found):
    assert [(text[one.start : one.end], one.language, one.code, one.is_closed) for one in fences(text)] == found


def test_code_that_opens_a_lists_item_ends_at_its_fence():
    assert [block.kind for block in blocks("- ```sh\n  # a remark\n  ```\n# Next\n")] == ["code", "heading"]


def test_only_the_fences_around_a_whole_text_are_taken_off():
    assert unwrapped("```md\na\n```sh\nls\n```\n```\n", ["md"]) == "a\n```sh\nls\n```"
    for text in ("```sh\nls\n```", "a\n```md\nb\n```", "```md\na"):
        assert unwrapped(text, ["md"]) == text


@given(st.text("`~\n >-x"))
def test_no_code_can_end_its_own_fence(code):
    assert [(one.code, one.is_closed) for one in fences(fenced(code))] == [(f"{code}\n", True)]
