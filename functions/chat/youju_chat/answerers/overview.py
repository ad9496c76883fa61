"""A question that asks what went on in a time or a project gets its conversations, and a line on that time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from youju.db.catalog import Catalog
from youju.db.sources.conversations import Conversations
from youju.runtime import Runtime
from youju_chat.answer import replies
from youju_chat.inquiry import Language, Question
from youju_chat.pipeline import Ranking
from youju_chat.query.overview import as_overview
from youju_chat.retrieval.overview import conversation_hits
from youju_chat.schemas import DateRange
from youju_chat.types.hits import Hit

_LISTED = 20
# From the first closeness on, a question is an overview. From the second, it is one if no passage answers it.
_SURELY, _POSSIBLY = 0.75, 0.6
_LEAST_TOKENS = 100


@dataclass(frozen=True, slots=True)
class RecentSources:
    hits: list[Hit]
    has_more: bool

    def applied_to(self, ranking: Ranking) -> Ranking:
        """With the verdict that the conversations give, where the gate had no subject to weigh."""
        assert ranking.verdict is not None
        reason = "The question has no subject besides a time or a project."
        verdict = replace(ranking.verdict, status="answered" if self.hits else "refused", reason=reason)
        return replace(ranking, verdict=verdict)


def find(runtime: Runtime, question: Question, ranking: Ranking, tokens: int | None = None) -> RecentSources | None:
    """`tokens` is what all the conversations may take in a prompt."""
    query, hits, tokens = ranking.query, ranking.hits, tokens or runtime.settings.context_tokens
    narrowing = question.filter
    if all(hit.kind == "chunk" for hit in hits) or (
        narrowing and (narrowing.path or narrowing.metadata or narrowing.source_id)
    ):
        return None
    conversations = Conversations(runtime.database)
    asked = as_overview(query, question.project, conversations.projects(question.knowledge), runtime.embedder)
    if asked is None or asked.closeness < (_POSSIBLY if ranking.verdict and ranking.verdict.score < 0.5 else _SURELY):
        return None
    ranges = [narrowing.period(question.zone)] if narrowing else []
    ranges += [(query.period.start, query.period.end)] if query.period else []
    found, more = conversations.list(
        question.knowledge,
        project=asked.project,
        after=max((start for start, _ in ranges if start), default=None),
        before=min((end for _, end in ranges if end), default=None),
        limit=max(min(_LISTED, tokens // _LEAST_TOKENS), 1),
    )
    share = tokens // max(len(found), 1)
    listed = [hit.noted(tokens=share) for hit in conversation_hits(Catalog(runtime.database), found)]
    return RecentSources(listed, bool(more))


def preface(named: DateRange | None, passages: Sequence[Hit], listing: RecentSources | None, language: Language) -> str:
    """A line before the answer, where it lists conversations or is not from the time that was named."""
    more = [replies.say("more", language, count=len(listing.hits))] if listing and listing.has_more else []
    if named is None or (passages and passages[0].kind == "chunk"):
        return "".join(more)
    period = named.days(language)
    if listing and listing.hits:
        return " ".join([*more, replies.say("conversations", language, period=period)])
    if any("period" in hit.scores for hit in passages) or not (passages or named.empty or listing):
        return ""
    absence = replies.say("none_then" if named.empty or listing else "none_on_it", language, period=period)
    return absence + replies.say("other_time", language) * bool(passages)
