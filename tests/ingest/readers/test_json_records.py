import io
import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from youju_ingest.readers.files import File
from youju_ingest.readers.json_files import stream

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


def records(text, window=7):
    file = File.from_stream(io.BytesIO(text.encode("utf-8-sig")), "a.json")
    with patch.object(stream, "_BLOCK_CHARS", window):
        return list(stream.records(file))


@given(st.lists(VALUES, max_size=5), st.sampled_from([None, 1]), st.integers(1, 40))
def test_an_array_gives_its_items_wherever_the_window_ends(values, indent, window):
    assert records(json.dumps(values, indent=indent), window) == values


@given(st.lists(VALUES, min_size=1, max_size=4), st.data())
def test_a_cut_array_gives_its_first_items_and_then_says_so(values, data):
    items = [{"value": value} for value in values]
    text = json.dumps(items)
    *sound, last = records(text[: data.draw(st.integers(1, len(text) - 1))])
    assert isinstance(last, stream.Broken)
    assert sound == items[: len(sound)]


@given(st.lists(VALUES, min_size=2, max_size=4), st.data())
def test_half_a_line_costs_only_that_line(values, data):
    lines = [json.dumps({"value": value}) for value in values]
    cut = data.draw(st.integers(0, len(lines) - 1))
    lines[cut] = lines[cut][: data.draw(st.integers(1, len(lines[cut]) - 1))]
    found = records("\n".join(lines))
    assert isinstance(found.pop(cut), stream.Broken)
    assert found == [{"value": value} for index, value in enumerate(values) if index != cut]


def test_half_an_emoji_and_nan_do_not_end_an_export():
    half, not_a_number, last = records(r'["\udc00", NaN, 1]')
    assert (half, str(not_a_number), last) == ("\udc00", "nan", 1)


@given(st.integers(1, 200), st.sampled_from("a字"))
def test_a_record_over_the_limit_in_bytes_is_refused_by_itself(length, character):
    line = json.dumps({"text": character * length}, ensure_ascii=False)
    with patch.object(stream, "MAX_TEXT_BYTES", 100):
        large, after = records(f'{line}\n{{"text": "next"}}')
    assert isinstance(large, stream.Broken) == (len(line.encode()) > 100)
    assert after == {"text": "next"}
