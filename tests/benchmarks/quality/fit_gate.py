"""Fits the gate's weights over all the labelled sets, and reports its figures on questions left out of the fit.

A question passes if any passage does, so each round fits on the passage that the round before scored highest.
"""

import argparse
import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from tests.benchmarks.quality import labelled
from youju.db import migrate
from youju.db.connection import Database
from youju.db.sources.conversations import Conversations
from youju.runtime import Runtime
from youju.settings import Settings
from youju_chat.answer.quoting.synthesizer import QuotingSynthesizer
from youju_chat.gate import scoring
from youju_chat.gate.features import features
from youju_chat.pipeline import query_engine
from youju_chat.query.builder import build_query
from youju_chat.types.hits import Hit
from youju_cli.postgres.server import EmbeddedServer

# Each set's share of the fit. Natural questions to real documents are what Youju is for.
SHARES = dict.fromkeys(labelled.SETS, 1.0) | {"docs": 3, "everyday": 3, "web-zh": 0.5, "two-part-zh": 0.3}
RIDGE = 5.0
ROUNDS = 3
FOLDS = 4
# With an LLM, the gate may stop this share of the answerable questions.
STOPPED_WITH_LLM = 0.04


def passages(runtime, case):
    """The features of each passage that the gate weighs, the leader first."""
    query = build_query(case.question, runtime.embedder, Conversations(runtime.database))
    synthesizer = QuotingSynthesizer(runtime.embedder, 0, "en", case.question.zone)
    hits = Hit.all(query_engine(runtime, synthesizer).retrieve(query))
    return [features(hit, hits, query) for hit in scoring.contenders(hits) if not hit.rival]


def regression(rows, labels, weights):
    names = list(rows[0])
    values = np.array([[row[name] for name in names] for row in rows], dtype=float)
    mean, spread = values.mean(0), values.std(0) + 1e-9
    design = np.c_[(values - mean) / spread, np.ones(len(rows))]
    weights = np.array(weights) / np.mean(weights)
    penalty, fitted = np.diag([RIDGE] * len(names) + [0]), np.zeros(len(names) + 1)
    for _ in range(10):
        chance = 1 / (1 + np.exp(-design @ fitted))
        curvature = (design.T * weights * chance * (1 - chance)) @ design + penalty
        fitted -= np.linalg.solve(curvature, design.T @ (weights * (chance - labels)) + penalty @ fitted)
    slopes = fitted[:-1] / spread
    found = {"bias": fitted[-1] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in found.items()}


def fit(observed):
    sizes = Counter(case.set for case, _ in observed)
    chosen = [(case, rows[0]) for case, rows in observed if rows]

    def step(yes, no):
        taken = [(case, row) for case, row in chosen if case.kind in (yes, no)]
        weights = [SHARES[case.set] / sizes[case.set] for case, _ in taken]
        return regression([row for _, row in taken], np.array([case.kind == yes for case, _ in taken]), weights)

    for _ in range(ROUNDS):
        weights = {"on_topic": step("answerable", "off-topic"), "answers": step("answerable", "absent")}
        chosen = [(case, max(rows, key=lambda row: scoring.evidence(row, weights))) for case, rows in observed if rows]
    return weights


def score(rows, weights):
    return max((scoring.evidence(row, weights) for row in rows), default=0.0)


def folds(cases):
    """Each of the four documentation bases is left out whole. Other questions are dealt by their hash."""
    bases = sorted({case.question.knowledge for case in cases if case.set == "docs"})
    return [
        bases.index(case.question.knowledge)
        if case.set == "docs"
        else hashlib.sha256(case.question.text.encode()).digest()[0] % FOLDS
        for case in cases
    ]


def held_out_scores(observed):
    dealt = folds([case for case, _ in observed])
    fits = [fit([one for one, fold in zip(observed, dealt, strict=True) if fold != out]) for out in range(FOLDS)]
    return np.array([score(rows, fits[fold]) for (_, rows), fold in zip(observed, dealt, strict=True)])


def report(label, cases, scores, off_topic_below):
    print(f"{label}, on questions left out of the fit")
    for name in labelled.SETS:
        present, absent, off = (
            scores[[(case.set, case.kind) == (name, kind) for case in cases]]
            for kind in ("answerable", "absent", "off-topic")
        )
        figures = {
            "answered": present >= scoring.QUOTING_THRESHOLD,
            "declined": absent < scoring.QUOTING_THRESHOLD,
            "AUC": present[:, None] > absent,
            "passed to an LLM": present >= off_topic_below,
            "off-topic stopped": off < off_topic_below,
        }
        print(f"  {name}: " + ", ".join(f"{key} {value.mean():.2f}" for key, value in figures.items() if value.size))


def refit(cases, observations):
    weights = {name: fit(observed) for name, observed in observations.items()}
    scores = {name: held_out_scores(observed) for name, observed in observations.items()}
    answerable = scores["reranked"][[case.kind == "answerable" for case in cases]]
    weights["off_topic_below"] = round(float(np.quantile(answerable, STOPPED_WITH_LLM)), 3)
    scoring.WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")
    for name, held_out in scores.items():
        report(name, cases, held_out, weights["off_topic_below"])


def observe(database, cases):
    reranked = Runtime(Settings(), database)
    unreranked = Runtime(Settings(rerank_provider="none"), database, embedder=reranked.embedder)
    runtimes = {"reranked": reranked, "unreranked": unreranked}
    return {name: [(case, passages(runtime, case)) for case in cases] for name, runtime in runtimes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="keep the database here, so that another run only queries")
    home = parser.parse_args().home
    cases = [case for name in labelled.SETS for case in labelled.cases(name)]
    with tempfile.TemporaryDirectory() as scratch, EmbeddedServer(home or Path(scratch)) as server:
        database = Database(server.locate)
        migrate.upgrade(database)
        labelled.ingest(Runtime(Settings(), database), labelled.SETS)
        refit(cases, observe(database, cases))
        database.release()


if __name__ == "__main__":
    main()
