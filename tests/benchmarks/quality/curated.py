"""How well questions are told from those that only look like them, on pairs that the weights were not fitted to.

python -m tests.benchmarks.quality.curated [--fit]
"""

import json
import sys

import numpy as np

from tests.benchmarks import ROOT
from youju import providers
from youju.settings import Settings
from youju_chat.insights import paraphrases
from youju_chat.insights.conflicts import conflict
from youju_chat.insights.curated import MATCH
from youju_chat.insights.gaps import SAME_GAP
from youju_chat.insights.paraphrases import Wording
from youju_chat.insights.space import Space

PAIRS = ROOT / "tests" / "chat" / "insights" / "question_pairs.txt"
RIDGE = 0.02
WRONG_ANSWER_COST = 1.5


def read_pairs(text, embedder):
    """(asked, known, answer, whether they mean the same)."""
    for block in text.strip().split("\n\n"):
        if not block.startswith("#"):
            head, *lines = block.split("\n")
            question, answer = head.split(" | ")
            known = Wording(question, embedder.embed_query(question))
            for line in lines:
                for asked in line[2:].split(" | "):
                    yield Wording(asked, embedder.embed_query(asked)), known, answer, line[0] == "="


def logistic_regression(rows, labels):
    names = list(dict.fromkeys(name for row in rows for name in row))
    x, y = np.array([[row.get(name, 0) for name in names] for row in rows], float), np.array(labels, float)
    cost, weights = np.where(y, 1, WRONG_ANSWER_COST), np.zeros(len(names))
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T * (cost * p * (1 - p)) @ x + RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curvature, x.T @ (cost * (p - y)) + RIDGE * weights)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def fit(pairs, embedder, reranker):
    pairs = [pair for pair in pairs if not conflict(pair[0].text, pair[1].text)]
    alone = [paraphrases.features(asked, known, embedder) for asked, known, *_ in pairs]
    reranked = [
        row | paraphrases.relevance(asked.text, known.text, answer, reranker)
        for row, (asked, known, answer, _) in zip(alone, pairs, strict=True)
    ]
    labels = [same for *_, same in pairs]
    return {"alone": logistic_regression(alone, labels), "reranked": logistic_regression(reranked, labels)}


def score(asked, known, answer, embedder, reranker):
    if asked.vector @ known.vector < Space.of(embedder, len(asked.vector)).least_near(asked.vector):
        return 0
    return paraphrases.probability(asked, known, embedder, reranker, answer)


def measure(pairs, embedder, reranker):
    questions = {known.text: (known, answer) for _, known, answer, _ in pairs}
    kinds = {"paraphrases": [], "translations": [], "look-alikes": [], "translated look-alikes": [], "unrelated": []}
    for asked, known, answer, same in pairs:
        translated = asked.text.isascii() != known.text.isascii()
        kinds[list(kinds)[2 * (not same) + translated]].append((asked, known, answer))
        if same:
            kinds["unrelated"] += [(asked, *other) for text, other in questions.items() if text != known.text]
    for name, judge, least in (("Answer", reranker, MATCH), ("No reranker", None, MATCH), ("Same gap", None, SAME_GAP)):
        matched = {kind: sum(score(*case, embedder, judge) >= least for case in kinds[kind]) for kind in kinds}
        print(f"{name}:", ", ".join(f"{kind} {matched[kind]} of {len(kinds[kind])}" for kind in kinds))


if __name__ == "__main__":
    models = providers.load_embedder(Settings()), providers.load_reranker(Settings())
    fitting, held_out = PAIRS.read_text(encoding="utf-8").split("\n---\n")
    if "--fit" in sys.argv:
        fitted = fit(list(read_pairs(fitting, models[0])), *models)
        paraphrases.WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")
    else:
        measure(list(read_pairs(held_out, models[0])), *models)
