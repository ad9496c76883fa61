import pytest

from youju.text.identifiers import Identifier, identifiers


def test_identifiers_are_told_from_words_and_quantities():
    text = "K2, X200-BLK or getUserById's max_size: 220V, 5G, 1970s, 2024, well-known iPhone, SKU 880213"
    assert [name.text for name in identifiers(text)] == ["K2", "X200-BLK", "X200", "getUserById", "max_size", "880213"]


@pytest.mark.parametrize(
    ("name", "text", "exact", "kin"),
    [
        ("X200", "型号ｘ２００的功率", True, True),
        ("X200", "X2000", False, True),
        ("ERR_4471", "err-4471", True, True),
        ("v2", "v2.1", False, True),
        ("X200", "max200", False, False),
    ],
)
def test_an_identifier_matches_whole(name, text, exact, kin):
    assert (Identifier(name).is_in(text), Identifier(name).has_kin_in(text)) == (exact, kin)
