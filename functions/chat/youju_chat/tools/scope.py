"""What a tool may reach: the caller's bases and, for an LLM, only those of the request and what its filter selects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from llama_index.core.vector_stores.types import MetadataFilters

from youju.access import Caller
from youju.db.catalog import Catalog, StoredSource
from youju.db.index.selection import Selection
from youju.db.sources.listing import ListedSource, SourceListing
from youju.errors import ForbiddenError, InvalidRequestError, SourceNotFoundError
from youju.runtime import Runtime
from youju.text.terms import normalise
from youju_chat.answer.passages import Passages
from youju_chat.types.filters import metadata_filters
from youju_chat.types.query import any_of
from youju_chat.types.question import Question

_SUGGESTIONS = 5
_NAME_CHARS = 100
_RUNS = re.compile(r"([\u3040-\u9fff]+)|([^\W_\u3040-\u9fff]+)")


@dataclass(frozen=True)
class Scope:
    """`tokens` is the room for one result. `passages` are those that an LLM has been shown so far."""

    runtime: Runtime
    caller: Caller
    question: Question
    tokens: int
    passages: Passages = field(default_factory=Passages)

    def within(self, knowledge: Sequence[str] | None) -> "Scope":
        """Narrowed to the bases that a call names."""
        if not knowledge:
            return self
        names, allowed = self.caller.selection(knowledge), self.question.knowledge
        if outside := [name for name in names if allowed is not None and name not in allowed]:
            raise ForbiddenError(f'The knowledge base "{outside[0]}" is not among those that this question was put to.')
        Catalog(self.runtime.database).require(names)
        return replace(self, question=replace(self.question, knowledge=names))

    @property
    def listing(self) -> SourceListing:
        question = self.question
        filters = metadata_filters(question.filter, question.zone)
        if question.knowledge is not None:
            filters.append(any_of("knowledge", *question.knowledge or [""]))
        selection = Selection.of(MetadataFilters(filters=[*filters]))
        return SourceListing(self.runtime.database, selection, question.project, question.page.product_id)

    def find(self, knowledge: str | None, source_id: str) -> ListedSource:
        """By its id, or by an end of it that no other source has. Where none fits, the error suggests some."""
        listing, names = self.within([knowledge] if knowledge else None).listing, self.passages.names
        found = listing.with_ids([names.source_id(source_id)]) or listing.ending_in(source_id, _SUGGESTIONS + 1)
        if len(found) == 1:
            return found[0]
        near = found or listing.named_like(name_fragments(source_id), _SUGGESTIONS)
        self.passages.mention([(source.knowledge, source.source_id) for source in near])
        listed = ", ".join(f'"{names[source.source_id]}" in "{source.knowledge}"' for source in near)
        if found:
            raise InvalidRequestError(f'Several sources are named "{source_id}": {listed}. Say which.')
        raise SourceNotFoundError(knowledge, source_id, f"Did you mean {listed}?" if near else "Try list_sources.")

    def read(self, knowledge: str | None, source_id: str) -> tuple[ListedSource, StoredSource]:
        """A whole source. Of a conversation, only the messages from the dates that the filter selects."""
        self.caller.require_whole_sources()
        listed, question = self.find(knowledge, source_id), self.question
        stored = Catalog(self.runtime.database).source(listed.knowledge, listed.source_id)
        after, before = question.filter.period(question.zone) if question.filter else (None, None)
        messages = [
            message
            for message in stored.messages
            if not (time := message.created_at or listed.created_at)
            or ((after is None or time >= after) and (before is None or time < before))
        ]
        return listed, replace(stored, messages=messages)


def name_fragments(name: str) -> list[str]:
    """Runs of three letters or two Chinese characters, most of which survive a slip or another word order."""
    runs = [(wide or word, 2 if wide else 3) for wide, word in _RUNS.findall(normalise(name[:_NAME_CHARS]).lower())]
    return list({run[at : at + size]: None for run, size in runs for at in range(max(len(run) - size, 0) + 1)})
