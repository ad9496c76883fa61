import re

from hypothesis import example, given
from hypothesis import strategies as st

from youju.text.spreadsheets import as_text, as_typed


@given(st.text("='+-@ \t\n;\"07a渡"))
@example("zebra;=1+1")
def test_no_part_of_a_cell_is_a_formula_wherever_a_spreadsheet_splits_it(text):
    first, *others = re.split("[;\t\n]", as_text(text))
    assert not any(part.startswith(tuple("=+-@")) for part in [first.strip(), *(one.strip(' "') for one in others)])
    assert as_typed(as_text(text)) == text
