import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llama_index.core.schema import MetadataMode

from tests.support.models import StandInEmbedder
from youju.sources import Conversation, Document, Message
from youju_ingest.indexing.nodes import build_nodes
from youju_ingest.indexing.turns import pair

quick = settings(max_examples=60, derandomize=True, deadline=None)
ROLES = {"u": "user", "a": "assistant"}


def messages(roles):
    return tuple(Message(f"m{at}", ROLES[role], f"Remark {at}.") for at, role in enumerate(roles))


def chunks(text, embedder=None, **fields):
    embedder = embedder or StandInEmbedder()
    nodes = build_nodes("docs", Document("d", text, **fields), embedder)
    assert max(embedder.count_tokens([embedded(node) for node in nodes]), default=0) <= embedder.max_tokens
    return nodes


def embedded(node):
    return node.get_content(MetadataMode.EMBED)


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    ("roles", "merged", "strict"),
    [
        ("", [], []),
        ("uaua", ["ua", "ua"], ["ua", "ua"]),
        ("uua", ["uua"], ["u", "ua"]),
        ("uaa", ["uaa"], ["ua", "a"]),
        ("aaua", ["aa", "ua"], ["a", "a", "ua"]),
        ("uauu", ["ua", "uu"], ["ua", "u", "u"]),
    ],
)
def test_pairing(roles, merged, strict):
    for pairing, expected in (("merge", merged), ("strict", strict)):
        turns = pair(messages(roles), pairing)
        assert ["".join(message.role[0] for message in turn) for turn in turns] == expected


@quick
@given(st.text("ua", max_size=12), st.sampled_from(["merge", "strict"]))
def test_every_message_is_in_one_turn_and_no_prompt_follows_a_reply(roles, pairing):
    turns = pair(messages(roles), pairing)
    assert tuple(message for turn in turns for message in turn) == messages(roles)
    assert all("au" not in "".join(message.role[0] for message in turn) for turn in turns)


def test_chunks_follow_headings_and_carry_the_title():
    text = "# Kettle\n\n## Power\n\n1500 W.\n\n```sh\n# no heading\n```\n\nCare\n----\n\nDescale it.\n"
    power, care = chunks(text, title="X200")
    assert power.text == "# Kettle\n\n## Power\n\n1500 W.\n\n```sh\n# no heading\n```"
    assert [node.metadata["section"] for node in (power, care)] == ["Kettle > Power", "Kettle > Care"]
    assert embedded(care).startswith("X200 > Kettle > Care\n")


@pytest.mark.parametrize("sentence", ["Shelf {} holds the spare filters. ", "第{}号货架存放备用滤芯。"])
def test_prose_is_cut_between_sentences_into_slices_that_fit_the_real_model(sentence, local_embedder):
    text = "".join(map(sentence.format, range(60)))
    nodes = chunks(text, local_embedder, title="Stock 库存")
    assert len(nodes) > 3
    assert all(node.text in text and node.text.endswith((".", "。")) for node in nodes)
    assert squeezed("".join(node.text for node in nodes)) == squeezed(text)


def test_a_question_stays_with_its_answer():
    text = "".join(f"Can I return item {n} after a week?\n\nYes, item {n} can be sent back.\n\n" for n in range(40))
    assert all(node.text.startswith("Can I") for node in chunks(text))


def test_a_table_is_cut_between_rows_and_every_part_has_the_header():
    header = "| SKU | Price |\n|---|---|\n"
    rows = [f"| K{n} | {n} yuan |" for n in range(100)]
    nodes = chunks(header + "\n".join(rows))
    assert len(nodes) > 1
    assert all(node.text.startswith(header) for node in nodes)
    assert [row for node in nodes for row in node.text.splitlines()[2:]] == rows


def test_a_row_too_wide_is_cut_between_columns_and_keeps_its_name():
    names = ["SKU", *(f"column{n}" for n in range(80))]
    values = ["K7", *(f"value{n}" for n in range(79)), "Long note. " * 200]
    nodes = chunks("\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * 81, values)))
    assert all(node.text.startswith("| SKU |") and "| K7 |" in node.text for node in nodes)
    assert any("column41 " in node.text and "value41 " in node.text for node in nodes)
    assert sum(node.text.count("note") for node in nodes) == 200


def test_code_is_cut_at_lines_and_has_no_headings():
    text = "".join(f"# step {n}\ndef step_{n}(x):\n    return x.run({n})\n\n" for n in range(40))
    nodes = chunks(text, syntax="code")
    assert len(nodes) > 1
    assert all(node.text.startswith("# step") and "section" not in node.metadata for node in nodes)


def test_pages_are_numbered_and_a_section_runs_on_over_them():
    nodes = chunks("# Care\n\nRinse it.\f\fDry it.", paged=True)
    assert [(node.metadata["page"], node.metadata["section"]) for node in nodes] == [(1, "Care"), (3, "Care")]


@pytest.mark.parametrize(
    "unit", ["a", "字", ".", " ", "\n", "|", "-", "# h\n", "```\n", "a_", "| a |\n|-|\n", "\u200b"]
)
def test_monotonous_text_is_chunked_like_any_other(unit):
    text = f"start {unit * 3000} end"
    nodes = chunks(text, title="t" * 5000)
    assert nodes[0].text.startswith("start")
    assert nodes[-1].text.endswith("end")


@quick
@given(
    st.lists(
        st.sampled_from(["# A\n", "word ", "句子。", "End. ", "\n", "\n\n", "```\n", "===\n", "x" * 40]), max_size=200
    )
)
def test_no_text_is_lost_or_altered(parts):
    text = "".join(parts)
    nodes = chunks(text, StandInEmbedder(max_tokens=24), title="A title")
    assert all(node.text in text for node in nodes)
    assert squeezed("".join(node.text for node in nodes)) == squeezed(text)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("hybrid", [("turn", ["m0", "m1"]), ("message", ["m0"]), ("message", ["m1"])]),
        ("turn", [("turn", ["m0", "m1"])]),
        ("message", [("message", ["m0"]), ("message", ["m1"])]),
    ],
)
def test_the_strategy_chooses_the_kinds_of_node(strategy, expected, stand_in_embedder):
    nodes = build_nodes("chats", Conversation("c", messages("ua"), "Plan", "app"), stand_in_embedder, strategy)
    assert [(node.metadata["kind"], node.metadata["message_ids"]) for node in nodes] == expected
    assert {(node.metadata["title"], node.metadata["project"]) for node in nodes} == {("Plan", "app")}


def test_the_parts_of_a_long_turn_share_its_index_and_its_prompt(stand_in_embedder):
    said = (Message("q", "user", "How do we deploy?"), Message("r", "assistant", "Run the next step. " * 200))
    nodes = build_nodes("chats", Conversation("c", said), stand_in_embedder, "turn")
    assert len({node.id_ for node in nodes}) == len(nodes) > 3
    assert all(node.metadata["turn_index"] == 0 and "How do we deploy?" in embedded(node) for node in nodes)


def test_a_conversation_that_grows_keeps_its_earlier_nodes(stand_in_embedder):
    before, after = (
        [(node.id_, embedded(node)) for node in build_nodes("c", Conversation("c", messages(roles)), stand_in_embedder)]
        for roles in ("ua", "uaua")
    )
    assert after[: len(before)] == before


@quick
@given(st.lists(st.tuples(st.sampled_from("ua"), st.integers(1, 40)), min_size=1, max_size=5))
def test_a_hybrid_turn_is_blended_from_its_title_and_all_its_messages(lengths):
    said = tuple(
        Message(f"m{at}", ROLES[role], " ".join(f"Step {at}x{step} is done." for step in range(length)))
        for at, (role, length) in enumerate(lengths)
    )
    nodes = build_nodes("chats", Conversation("c", said, "Plan"), StandInEmbedder(max_tokens=40))
    blends = [node.blend for node in nodes if node.metadata["kind"] == "turn"]
    assert all(sum(blend.values()) == pytest.approx(1) for blend in blends)
    parts = {embedded(node) for node in nodes if node.metadata["kind"] == "message"}
    assert {text for blend in blends for text in blend if not text.startswith("Plan")} == parts
