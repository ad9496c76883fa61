"""What is quoted without an LLM. The gate is open, and the embedder is the stand-in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.service import add_documents, client_for
from youju.text.joining import joined
from youju.text.outline import Outline
from youju_chat.answer.quoting.blocks import blocks
from youju_ingest.indexing.chunks import Chunker

STEPS = "".join(f"{n}. Turn the screw number {n} by half a turn, and then wait for its click.\n" for n in range(1, 19))
ERRORS = "| Code | Meaning |\n|---|---|\n" + "".join(f"| E{n} | Sensor {n} has no contact |\n" for n in range(10, 50))
WIDE = """\
| Model | Colour | Weight | Power | Price |
|---|---|---|---|---|
| K1 | red | 1 kg | 900 W | 99 |
| K2 | blue | 2 kg | 1500 W | 149 |"""
MANUAL = f"""\
## Calibration

Calibration needs a screwdriver.

To calibrate the scale:

{STEPS}
## Error codes

{ERRORS}
## Models

{WIDE}

## Firmware

Releases come twice a year.

Flash the firmware like this:

```sh
flash --device usb0

reboot
```

## Storage

Keep it [dry](../care.md#damp). The battery lasts nine months in storage. Stack no more than four.

Cartons can be recycled.
"""


@pytest.fixture
def answer(make_runtime):
    client = client_for(make_runtime(gate_threshold=0.05))
    add_documents(client, "docs", {"id": "manual", "title": "Manual", "text": MANUAL})
    return lambda question: client.post("/api/chat", json={"message": question, "language": "en"}).json()["answer"]


def test_lists_commands_tables_and_rows_are_quoted_whole_and_unpadded(answer):
    steps = answer("How do I calibrate the scale?")
    assert STEPS.strip() in steps and "E10" not in steps
    assert answer("How do I flash the firmware?") == (
        "**Flash the firmware like this:**\n\n```sh\nflash --device usb0\n\nreboot\n```\n\n[1]"
    )
    assert answer("What are the error codes?") == f"{ERRORS}\n[1] (The whole table, 40 of 40 rows.)"
    assert answer("E33").startswith("| Code | Meaning |\n|---|---|\n| E33 | Sensor 33 has no contact |\n\n[1]")
    assert answer("What is the power of the K2?").startswith("**Power: 1500 W**; Model: K2; Colour: blue")
    assert answer("How long does the battery last in storage?") == (
        "Keep it dry. **The battery lasts nine months in storage.** Stack no more than four. [1]"
    )


def test_both_parts_of_a_question_are_cited(answer):
    both = answer("How do I flash the firmware and how long does the battery last?")
    assert "flash --device" in both and "nine months" in both


def test_part_of_a_long_table_is_not_given_as_the_whole(make_runtime):
    client = client_for(make_runtime(gate_threshold=0.05))
    rows = "".join(f"| Office {n} | Floor {n} of the north wing |\n" for n in range(400))
    add_documents(client, "docs", {"id": "d", "text": f"## Offices\n\n| Name | Place |\n|---|---|\n{rows}"})
    assert (
        "of the table's 400 rows"
        in client.post("/api/chat", json={"message": "offices", "language": "en"}).json()["answer"]
    )


PIECES = [
    STEPS,
    ERRORS,
    "A sentence that goes on for a while. " * 9,
    "好的，这是一句话。" * 12,
    "Like this:",
    "```\ncode\n```",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4, unique=True).map(
    lambda parts: "\n\n".join(map(str.strip, parts))
)


@given(TEXTS)
def test_chunks_join_into_their_section_again(text):
    from tests.support.models.stand_in import StandInEmbedder

    (section,) = Outline().sections(text)
    whole, extents = joined(Chunker(StandInEmbedder()).split(section.blocks), text)
    assert whole.split() == text.split()
    assert extents[-1][1] == len(whole)


@given(
    st.lists(st.sampled_from([*PIECES, "\n", "\n\n", "# Head\n", "    ", "|", "```", "- x"]), max_size=8).map("".join)
)
def test_blocks_lose_nothing(text):
    assert "".join("".join(text[block.start : block.end] for block in blocks(text)).split()) == "".join(text.split())


def test_of_a_long_list_of_tips_only_the_one_asked_about_is_quoted(make_runtime):
    client = client_for(make_runtime(gate_threshold=0.05))
    tips = "".join(f"- Check the gasket number {n} before each use, and rinse it afterwards.\n" for n in range(25))
    add_documents(client, "docs", {"id": "d", "text": f"## Tips\n\n{tips}- Never cook oatmeal, since it foams.\n"})
    answer = client.post("/api/chat", json={"message": "Can I cook oatmeal?", "language": "en"}).json()["answer"]
    assert "Never cook oatmeal" in answer and "gasket" not in answer


def test_a_fence_within_code_neither_ends_it_nor_loses_its_link(make_runtime):
    client = client_for(make_runtime(gate_threshold=0.05))
    code = "~~~md\n```\n[the guide](guide.md)\n~~~"
    add_documents(client, "docs", {"id": "d", "text": f"Link to a guide like this:\n\n{code}"})
    answer = client.post("/api/chat", json={"message": "How do I link to a guide?"}).json()["answer"]
    assert answer.endswith(f"{code}\n\n[1]")
