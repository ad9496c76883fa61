"""What a tool may reach: the caller's bases and, for an LLM, only those of the request and what its filter selects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from llama_index.core.vector_stores.types import MetadataFilters

from youju.access import Caller
from youju.db.attachments import NO_BASE, Attachment
from youju.db.catalog import Catalog, SourceInfo, StoredSource
from youju.db.index.selection import Selection
from youju.db.sandbox import Sandbox
from youju.db.sources.listing import OPENING_CHARS, SourceListing, SourceSummary
from youju.errors import ForbiddenError, InvalidRequestError, SourceNotFoundError
from youju.runtime import Runtime
from youju.tables.reading import tables
from youju.tables.stored import sandbox
from youju.text.terms import normalise
from youju_chat.answer.passages import Passages
from youju_chat.inquiry import Question
from youju_chat.types.filters import metadata_filters
from youju_chat.types.query import any_of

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
        """Narrowed to the bases that a call names, and so without the attachments."""
        if not knowledge:
            return self
        names, allowed = self.caller.selection(knowledge), self.question.knowledge
        if outside := [name for name in names if allowed is not None and name not in allowed]:
            raise ForbiddenError(f'The knowledge base "{outside[0]}" is not among those that this question was put to.')
        Catalog(self.runtime.database).require(names)
        return replace(self, question=replace(self.question, knowledge=names, attachments=()))

    @property
    def listing(self) -> SourceListing:
        question = self.question
        filters = metadata_filters(question.filter, question.zone)
        if question.knowledge is not None:
            filters.append(any_of("knowledge", *question.knowledge or [""]))
        selection = Selection.of(MetadataFilters(filters=[*filters]))
        return SourceListing(self.runtime.database, selection, question.project, question.page.product_id)

    @property
    def attached(self) -> list[SourceSummary]:
        return [_listed(attachment) for attachment in self.question.attachments]

    def attachment(self, name: str) -> Attachment | None:
        """By its source id, its id, or its file's name, which means the latest of that name."""
        name = self.passages.names.source_id(name)
        return next(
            (one for one in reversed(self.question.attachments) if name in (one.source_id, one.id, one.name)), None
        )

    def find(self, knowledge: str | None, source_id: str) -> SourceSummary:
        """By its id, or by an end of it that no other source has. Where none fits, the error suggests some."""
        if attachment := self.attachment(source_id):
            return _listed(attachment)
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

    def read(self, knowledge: str | None, source_id: str) -> tuple[SourceSummary, StoredSource]:
        """A whole source. Of a conversation, only the messages from the dates that the filter selects."""
        if attachment := self.attachment(source_id):
            listed = _listed(attachment)
            info = SourceInfo(
                listed.source_id, "document", listed.title, "indexed", None, None, None, 0, listed.updated_at
            )
            return listed, StoredSource(info, attachment.text, attachment.syntax, {}, [])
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

    def tables(self, knowledge: str | None, source_id: str) -> tuple[SourceSummary, Sandbox]:
        if attachment := self.attachment(source_id):
            return _listed(attachment), Sandbox(tables(attachment.text if attachment.syntax != "code" else ""))
        self.caller.require_whole_sources()
        source = self.find(knowledge, source_id)
        return source, sandbox(self.runtime.database, source.knowledge, source.source_id)


def _listed(attachment: Attachment) -> SourceSummary:
    return SourceSummary(
        NO_BASE,
        attachment.source_id,
        "document",
        attachment.name,
        url=None,
        project=None,
        paged=attachment.paged,
        created_at=attachment.created_at,
        updated_at=attachment.uploaded_at,
        characters=len(attachment.text),
        opening=attachment.text[:OPENING_CHARS],
    )


def name_fragments(name: str) -> list[str]:
    """Runs of three letters or two Chinese characters, most of which survive a slip or another word order."""
    runs = [(wide or word, 2 if wide else 3) for wide, word in _RUNS.findall(normalise(name[:_NAME_CHARS]).lower())]
    return list({run[at : at + size]: None for run, size in runs for at in range(max(len(run) - size, 0) + 1)})
