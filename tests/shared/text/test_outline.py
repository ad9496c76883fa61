import pytest
from hypothesis import given
from hypothesis import strategies as st

from youju.text.outline import fenced, fences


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


@given(st.text("`~\n >-x"))
def test_no_code_can_end_its_own_fence(code):
    assert [(one.code, one.is_closed) for one in fences(fenced(code))] == [(f"{code}\n", True)]
