"""The store through LlamaIndex's own interface."""

import asyncio

import pytest
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores.types import MetadataFilter, MetadataFilters, VectorStoreQuery

from tests.support.index import assert_consistent, in_bases, texts
from youju.db.catalog import Catalog

NAMES = ["产品文档", "2024", "2024.0", "007", "7", "nan", "a :b", "100%", "%s", "Bob's notes", "x' OR '1'='1", "NULL"]
NAMES += ['{"a"}', "a\\", "A", "a", "a_"]


@pytest.fixture
def store(runtime):
    yield runtime.store
    assert_consistent(runtime.database)


@pytest.fixture
def node(runtime):
    def make(text, node_id=None, **metadata):
        vector = runtime.embedder.get_text_embedding(text)
        return TextNode(id_=node_id or text, text=text, metadata=metadata, embedding=vector)

    return make


def where(key, operator="==", value=None):
    return MetadataFilter(key=key, operator=operator, value=value)


def joined(condition, *filters):
    return MetadataFilters(filters=list(filters), condition=condition)


def test_a_vector_store_index_inserts_retrieves_and_deletes(runtime, store):
    index = VectorStoreIndex.from_vector_store(
        store, runtime.embedder, transformations=[TokenTextSplitter(tokenizer=str.split)]
    )
    index.insert(Document(id_="db", text="选择数据库的理由", metadata={"knowledge": "a", "year": 2024}))
    index.insert(Document(id_="tea", text="Green tea needs cool water"))
    for mode in ("default", "hybrid", "sparse", "mmr"):
        best = index.as_retriever(vector_store_query_mode=mode).retrieve("数据库")[0].node
        assert (best.text, best.ref_doc_id, best.metadata["year"]) == ("选择数据库的理由", "db", 2024)
    assert [base.name for base in Catalog(runtime.database).knowledge()] == ["a", "default"]
    index.delete_ref_doc("db")
    assert texts(runtime) == ["Green tea needs cool water"]


def test_every_legal_name_filters_exactly(runtime, store, node):
    store.add([node(name, knowledge=name, project=name, label=name) for name in NAMES])
    for name in NAMES:
        for key in ("knowledge", "project", "label"):
            filters = joined("and", where(key, "==", name))
            assert texts(runtime, filters) == [found.text for found in store.get_nodes(filters=filters)] == [name]
    assert texts(runtime, in_bases("007", "nan", "absent")) == ["007", "nan"]


def test_every_operator(runtime, store, node):
    store.add(
        [
            node("a", knowledge="one", kind="chunk", n=1, tags=["x", "y"], note="50% Off", **{"it's": "so"}),
            node("b", knowledge="one", kind="turn", n=10, tags=["y"], note="full price"),
            node("c", knowledge="two", kind="turn", n="many", tags=[]),
        ]
    )
    for condition, expected in [
        (where("n", "==", 1), "a"),
        (where("n", ">", 2), "b"),
        (where("n", "<=", 10.0), "ab"),
        (where("kind", "!=", "turn"), "a"),
        (where("kind", "in", ["turn", "message"]), "bc"),
        (where("kind", "in", []), ""),
        (where("knowledge", "in", []), ""),
        (where("knowledge", "nin", ["one"]), "c"),
        (where("tags", "contains", "x"), "a"),
        (where("tags", "any", ["x", "y"]), "ab"),
        (where("tags", "all", ["x", "y"]), "a"),
        (where("tags", "is_empty"), "c"),
        (where("note", "text_match", "%"), "a"),
        (where("note", "text_match_insensitive", "PRICE"), "b"),
        (where("it's", "==", "so"), "a"),
        (joined("or", where("knowledge", "==", "two"), where("kind", "==", "chunk")), "ac"),
        (joined("and", in_bases("one"), where("kind", "==", "turn")), "b"),
        (joined("and", in_bases("one", "two"), in_bases("two")), "c"),
        (joined("not", where("note", "==", "full price")), "ac"),
        (joined("or"), "abc"),
    ]:
        assert "".join(texts(runtime, joined("and", condition))) == expected, condition


def test_an_id_added_twice_is_one_node_and_a_nul_is_dropped(runtime, store, node):
    store.add([node("first", "same"), node("second", "same")])
    store.add([node("thi\x00rd", "same", note="\x00")])
    [stored] = store.get_nodes(["same"])
    assert (stored.text, stored.metadata, len(stored.embedding)) == ("third", {"note": ""}, 384)


def test_the_asynchronous_interface_and_each_way_to_delete(runtime, store, node):
    async def use():
        await store.async_add([node(text, knowledge=text[0]) for text in ("a1", "a2", "b1", "b2", "c1")])
        await store.adelete_nodes(["a1", "b1"], in_bases("a"))
        await store.adelete("b2")
        await store.adelete_nodes()
        assert [found.text for found in await store.aget_nodes(filters=in_bases("a", "b"))] == ["a2", "b1"]
        assert (await store.aquery(VectorStoreQuery(node("c1").embedding, similarity_top_k=1))).ids == ["c1"]
        await store.aclear()
        await store.close()

    asyncio.run(use())
    assert texts(runtime) == []
