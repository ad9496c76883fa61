"""How well curated questions of one wording are told from their lookalikes.

python -m tests.benchmarks.quality.curated
"""

from collections import defaultdict

from tests.benchmarks import ROOT
from youju import providers
from youju.settings import Settings
from youju.similarity import closeness, is_same_question, unrelated_cosine

PAIRS = ROOT / "tests" / "chat" / "insights" / "question_pairs.txt"


def pairs():
    """The asked question, the known one, and their kind."""
    for block in PAIRS.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        known, *lines = block.split("\n")
        for line in lines:
            for asked in line[2:].split(" | "):
                kind = "paraphrases" if line[0] == "=" else "lookalikes"
                yield asked, known, kind if asked.isascii() == known.isascii() else f"translated {kind}"


if __name__ == "__main__":
    embedder, matched = providers.load_embedder(Settings()), defaultdict(list)
    for asked, known, kind in pairs():
        vector = embedder.embed_query(asked)
        near = closeness(float(vector @ embedder.embed_query(known)), unrelated_cosine(embedder, vector))
        matched[kind].append(is_same_question(asked, known, near))
    print(", ".join(f"{kind} {sum(found)} of {len(found)}" for kind, found in matched.items()))
