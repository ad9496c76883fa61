"""Fits the gate's weights over all the labelled sets, and reports its figures on questions left out of the fit.

A question passes if any passage does, so each round fits on the passage that the round before scored highest.
"""

import argparse
import hashlib
import json
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from tests.benchmarks.quality import labelled
from tests.support.service import client_for
from youju.db import migrate
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju_chat import pipeline
from youju_chat.gate import scoring
from youju_chat.gate.verdict import ON_TOPIC
from youju_chat.inquiry import Question
from youju_cli.postgres.server import EmbeddedServer

# Each set's share of the fit. Natural questions to real documents are what Youju is for.
SHARES = dict.fromkeys(labelled.SETS, 1.0) | {"docs": 3, "everyday": 3, "web-zh": 0.5, "two-part-zh": 0.3}
RIDGE = 5.0
ROUNDS = 3
FOLDS = 4
# The weight of a passage that lacks the answer, where another has it.
OTHER_PASSAGE = 0.2
# The features that lower the loss on the bases left out.
_ALL = "coverage_by_source across_languages closeness_across_languages no_subject lacks_code clauses"
_PASSAGE = f"{_ALL} base_size in_focus is_turn"
_PRODUCT = f"{_ALL} sentence coverage_beyond_title words has_code history_weight"
FEATURES = {
    "on_topic": "best_closeness coverage_by_source base_size",
    "passage": f"{_PASSAGE} closeness logit logit_above_zero best_logit logit_of_others",
    "passage, unreranked": f"{_PASSAGE} best_closeness closeness_of_others coverage_by_sentence",
    "product": f"{_PRODUCT} logit bare",
    "product, unreranked": _PRODUCT,
}


def passages(runtime, case):
    """The features of each passage that the gate weighs, the leader first, and whether it may hold the answer."""
    query = pipeline.query(runtime, case.question)
    hits = list(pipeline.rank(runtime, case.question, query).hits)
    gate = scoring.Gate(threshold=0, embedder=runtime.embedder, reranker=runtime.reranker)
    return [
        found | {"answers": case.kind == "answerable" and (case.fact in hit.text or hit.kind != "chunk")}
        for _, hit, found in gate.contenders(hits, query)
        if not hit.off_target
    ]


def regression(name, examples):
    """`examples` are features, a label and a weight."""
    names, (rows, labels, weights) = FEATURES[name].split(), zip(*examples, strict=True)
    values = np.array([[row[name] for name in names] for row in rows], dtype=float)
    mean, spread = values.mean(0), values.std(0) + 1e-9
    design = np.c_[(values - mean) / spread, np.ones(len(rows))]
    weights = np.array(weights) / np.mean(weights)
    penalty, fitted = np.diag([RIDGE] * len(names) + [0]), np.zeros(len(names) + 1)
    for _ in range(10):
        chance = 1 / (1 + np.exp(-design @ fitted))
        curvature = (design.T * weights * chance * (1 - chance)) @ design + penalty
        fitted -= np.linalg.solve(curvature, design.T @ (weights * (chance - np.array(labels))) + penalty @ fitted)
    slopes = fitted[:-1] / spread
    found = {"bias": fitted[-1] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in found.items()}


def fit(observed):
    """A question gives its best passage that may answer it, and of each kind the best that does not."""
    sizes = Counter(case.set for case, _ in observed)
    share = {name: SHARES[name] / size for name, size in sizes.items()}
    fitted = {}
    for _ in range(ROUNDS):
        examples = defaultdict(list)
        for case, rows in observed:
            ranked = sorted(rows, key=lambda row: (not row["answers"], -evidence(row, fitted) if fitted else 0))
            kinds = {(scoring.regression_for(row), row["answers"]): row for row in reversed(ranked)}
            for (name, answers), row in kinds.items():
                if row is ranked[0] or not answers:
                    is_lesser = ranked[0]["answers"] and not answers
                    examples[name].append((row, answers, share[case.set] * (OTHER_PASSAGE if is_lesser else 1)))
        fitted = {name: regression(name, each) for name, each in examples.items()}
    # Few questions are off the topic, so the two sides are given equal weight.
    leaders = [(rows[0], case.kind == "answerable") for case, rows in observed if rows and case.kind != "absent"]
    sides = Counter(is_on for _, is_on in leaders)
    return fitted | {"on_topic": regression("on_topic", [(row, is_on, 1 / sides[is_on]) for row, is_on in leaders])}


def evidence(row, fitted):
    return scoring.chance(fitted[scoring.regression_for(row)], row)


def fold(case):
    """A base of `docs` or `everyday` is left out whole. The other sets are dealt by question."""
    if case.set in ("docs", "everyday"):
        return _bases(case.set).index(case.question.knowledge) % FOLDS
    return hashlib.sha256(case.question.text.encode()).digest()[0] % FOLDS


@cache
def _bases(name):
    return list(dict.fromkeys(case.question.knowledge for case in labelled.cases(name)))


def report(label, observed, fits):
    print(f"{label}, on questions left out of the fit")
    scores = defaultdict(list)
    for case, rows in observed:
        fitted = fits[fold(case)]
        topic = max((scoring.chance(fitted["on_topic"], row) for row in rows), default=0.0)
        scores[case.set, case.kind].append(max((evidence(row, fitted) for row in rows), default=0.0))
        scores[case.set, f"{case.kind} topic"].append(topic)
    for name in labelled.SETS:
        present, absent, on, off = (
            np.array(scores[name, kind]) for kind in ("answerable", "absent", "answerable topic", "off-topic topic")
        )
        figures = {
            "answered": present >= scoring.QUOTING_THRESHOLD,
            "declined": absent < scoring.QUOTING_THRESHOLD,
            "AUC": present[:, None] > absent,
            "on the topic": on >= ON_TOPIC,
            "off it": off < ON_TOPIC,
        }
        print(f"  {name}: " + ", ".join(f"{key} {value.mean():.2f}" for key, value in figures.items() if value.size))


def refit(observations):
    """Writes the weights. Returns, for each fold, those that were fitted without it."""
    weights, left_out = {}, [{} for _ in range(FOLDS)]
    for label, observed in observations.items():
        fits = [fit([one for one in observed if fold(one[0]) != out]) for out in range(FOLDS)]
        report(label, observed, fits)
        weights |= fit(observed)
        left_out = [known | more for known, more in zip(left_out, fits, strict=True)]
    scoring.WEIGHTS.write_text(json.dumps(dict(sorted(weights.items())), indent=1) + "\n")
    return left_out


def observe(database, cases):
    reranked = Runtime(Settings(), database)
    unreranked = Runtime(Settings(rerank_provider="none"), database, embedder=reranked.embedder)
    runtimes = {"Without a reranker": unreranked, "With the reranker": reranked}
    return {name: [(case, passages(runtime, case)) for case in cases] for name, runtime in runtimes.items()}


def measure_answers(runtime, left_out):
    """The tool's figures, each question answered by the weights that were fitted without it."""
    tool, client = labelled.load_tool("answers"), client_for(runtime)
    tool.post = lambda url, path, body: client.post(path, json=body).raise_for_status().json()
    for name in labelled.ANSWER_SETS:
        scores = defaultdict(list)
        asked = [(group["knowledge"], query) for group in labelled.groups(name) for query in group["queries"]]
        for base, query in asked:
            case = labelled.Case(name, Question(query["query"], (base,)), "")
            with patch.object(scoring, "_weights", return_value=left_out[fold(case)]):
                [(*_, row)] = tool.quoted("", {"knowledge": base, "queries": [query]})
            for figure, value in row.items():
                scores[figure].append(value)
        print(tool.line(f"{name}, left out", {figure: fmean(values) for figure, values in scores.items()}, {}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="keep the database here, so that another run only queries")
    home = parser.parse_args().home
    # The abstain sets are large and alike, so a third of them is enough.
    cases = [case for name in labelled.SETS for case in list(labelled.cases(name))[:: 3 if "abstain" in name else 1]]
    with tempfile.TemporaryDirectory() as scratch, EmbeddedServer(home or Path(scratch)) as server:
        database = Database(server.locate)
        migrate.upgrade(database)
        labelled.ingest(Runtime(Settings(), database), labelled.SETS)
        measure_answers(Runtime(Settings(), database), refit(observe(database, cases)))
        database.release()


if __name__ == "__main__":
    main()
