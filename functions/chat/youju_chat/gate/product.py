"""A product's manual resembles every question that names the product. So the name is taken out of both."""

from collections.abc import Sequence

from youju.logs import stage
from youju.providers.base import Embedder, Reranker
from youju.similarity import closeness, unrelated_cosine
from youju.text.identifiers import Identifier
from youju.text.passages import model_text
from youju.text.sentences import sentences
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

_SENTENCES = 8
_QUESTION_CHARS = 200


def bare_scores(hit: Hit, query: Query, embedder: Embedder, reranker: Reranker | None) -> dict[str, float]:
    """How near the rest of the question is to the nearest sentence, and the reranker's score for the rest."""
    names = [Identifier(name) for name in hit.note("product")]
    asked = (_without(names, hit.asked(query)) or hit.asked(query))[:_QUESTION_CHARS]
    text = _without(names, hit.text)
    said = sorted(sentences(text) or [text], key=hit.coverage(asked).of, reverse=True)[:_SENTENCES]
    with stage("embed"):
        vector = embedder.embed_query(asked)
        cosine = float((embedder.embed_passages([model_text(one) for one in said]) @ vector).max())
    scores = {"sentence": closeness(cosine, unrelated_cosine(embedder, vector))}
    if reranker and hit.note("calibrated"):
        with stage("rerank"):
            [scores["bare"]] = reranker.score(asked, [model_text(f"{hit.section.rpartition(' > ')[2]}\n{text}")])
    return scores


def _without(names: Sequence[Identifier], text: str) -> str:
    for name in names:
        text = name.taken_from(text)
    return text.strip(" 的")
