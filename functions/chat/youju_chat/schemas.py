"""The bodies of the native API. The other wire formats translate to and from these."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from youju.limits import MAX_ATTACHMENTS, MAX_HISTORY_MESSAGES, MAX_ID_CHARS, MAX_MESSAGE_CHARS, MAX_TOP_K
from youju.sources import NodeKind, Role, Strategy
from youju.web.fields import AS_TEXT, CLEANED, Text
from youju_chat.inquiry import Language
from youju_chat.types.filters import Filter, ZoneName
from youju_chat.types.page import PageContext
from youju_chat.types.verdict import Candidate, Verdict

Status = Literal["answered", "clarify", "refused", "ungrounded"]
FinishReason = Literal["stop", "length", "content_filter"]

_CUT_SHORT: dict[FinishReason, dict[Language, str]] = {
    "length": {"zh": "回答达到长度上限，并不完整。", "en": "The answer reached the length limit and is incomplete."},
    "content_filter": {
        "zh": "回答被模型服务的内容过滤中断，并不完整。",
        "en": "The provider's content filter stopped the answer, so it is incomplete.",
    },
}
_READ_AS: dict[Language, str] = {"zh": "“{}”按 {} 理解。", "en": "“{}” was read as {}."}
_NOT_FOUND: dict[Language, str] = {"zh": "未在来源中找到：{}", "en": "Not found in the source: {}"}
_PRIVATE_IN_URLS = re.compile(r"(?s)[?#;].*|(?<=//)[^/?#]*@")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _without_region(language: object) -> object:
    return re.split("[-_]", language.lower())[0] or None if isinstance(language, str) else language


def _empty_as_absent(value: object) -> object:
    return None if value == "" else value


def _listed(literals: list[str]) -> str:
    return f"({', '.join(literals)})" if literals else ""


def _omitted_unless_set(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


Question = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED, AfterValidator(_not_blank)]
ContextId = Annotated[str, Field(max_length=MAX_ID_CHARS), CLEANED, AS_TEXT]
OptionalText = Annotated[Text | None, BeforeValidator(_empty_as_absent)]


class Context(BaseModel):
    """The page on which the question was asked."""

    product_id: ContextId | None = Field(None, validation_alias=AliasChoices("productId", "product_id"))
    sku_id: ContextId | None = Field(None, validation_alias=AliasChoices("skuId", "sku_id"))
    url: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED] | None = None

    def page(self) -> PageContext:
        values = (self.product_id, self.sku_id, _PRIVATE_IN_URLS.sub("", self.url or ""), self.url)
        return PageContext(*((value or "").strip() or None for value in values))


class HistoryMessage(BaseModel):
    role: Role | Literal["system"]
    content: Text


class _Selection(BaseModel):
    knowledge: list[str] | None = Field(
        None,
        validation_alias=AliasChoices("knowledge", "ragTags"),
        description="Up to 10 bases, searched as one. Omitted: all that the key may read. Alias: ragTags",
    )
    top_k: int = Field(5, ge=1, le=MAX_TOP_K)
    context: Context | None = None
    strategy: Strategy = Field("hybrid", description="Which nodes of conversations are searched")
    project: OptionalText = Field(None, description="Search only this project's conversations")
    filter: Filter | None = Field(None, description="Search only these dates, paths and metadata")
    timezone: ZoneName = Field(None, description="The IANA zone in which dates are read. Default: YOUJU_TIMEZONE")
    explain: bool = False


class SearchRequest(_Selection):
    query: Question
    history: list[HistoryMessage] | None = Field(None, max_length=MAX_HISTORY_MESSAGES)


class ChatRequest(_Selection):
    message: Question
    session_id: OptionalText = Field(None, description="Omitted: a new session")
    language: Annotated[Literal["zh", "en", "auto"] | None, BeforeValidator(_without_region)] = None
    model: OptionalText = None
    assistant: OptionalText = Field(None, description="Omitted: the key's, the session's, or else `default`")
    instructions: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED] | None = Field(
        None, description="Added to the assistant's. Not for a key with origins"
    )
    attachments: list[Text] = Field(
        [], max_length=MAX_ATTACHMENTS, description="Ids from POST /api/attachments. The session keeps them"
    )
    render: bool = Field(False, description="Also return the answer as sanitised HTML")
    retry: bool = Field(False, description="Take the place of the session's last exchange, if it has this question")


class TokenUsage(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    estimated: bool


class Copy(BaseModel):
    """Another source that has the same passage."""

    knowledge: str
    source_id: str
    title: str


class _Located(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    kind: NodeKind
    knowledge: str
    source_id: str
    title: str
    section: str = ""
    score: float
    url: str | None
    page: int | None
    project: str | None
    created_at: str | None = Field(None, description="When the turn or the document was written, in ISO 8601")
    user_message: str | None
    ai_message: str | None
    role: Role | None
    turn_index: int | None
    message_ids: list[str]
    passage: str = Field("", description="Of a turn or a message, the part that matched")
    copies: list[Copy] = Field([], description="Other sources that have this very passage")


class SearchResult(_Located):
    text: str


class PictureLink(BaseModel):
    url: str
    alt: str


class Reference(_Located):
    kind: NodeKind | Literal["table"]  # type: ignore[assignment]
    index: int
    snippet: str
    sql: str | None = Field(None, description="Of a table, the query whose rows the snippet holds")
    original_url: str | None = Field(None, description="The file as it was given")
    page_image_url: str | None = Field(None, description="The page of a PDF or a scan, with the cited words marked")
    pictures: list[PictureLink] = Field([], description="The pictures that stand in the passage")


class Related(_Located):
    """A passage that is near a question, but does not answer it."""

    snippet: str


class Claim(BaseModel):
    """One sentence of an LLM's answer, without its markers."""

    model_config = ConfigDict(from_attributes=True)

    text: str
    citations: list[int]
    verdict: Literal["supported", "calculated", "unsupported", "unchecked"]
    quote: str | None = Field(None, description="The cited source's own words")
    missing: list[str] = Field([], description="The numbers, dates and identifiers that no cited source has")


class Step(BaseModel):
    """A tool call that the model made before it answered."""

    tool: str
    arguments: dict[str, Any]
    summary: str = Field(description="What it did, in the reply's language")


class DateRange(BaseModel):
    """The time that a question names: from `after`, and up to but not including `before`."""

    after: datetime | None
    before: datetime
    text: str = Field(description="The words that were read as a time")
    empty: bool = Field(description="Whether no conversation falls in it")

    def days(self, language: Language) -> str:
        first, last = self.after and self.after.date(), (self.before - timedelta(microseconds=1)).date()
        if first is None:
            return f"{last} 及更早" if language == "zh" else f"{last} or earlier"
        return str(last) if first == last else f"{first} {'至' if language == 'zh' else 'to'} {last}"


class Explanation(BaseModel):
    query: str = Field(description="The standalone query that was searched")
    candidates: list[Candidate]
    gate: Verdict | None
    notes: list[str] = Field([], description="What was left out, such as a reranker that is resting")


class SearchResponse(BaseModel):
    results: list[SearchResult]
    total: int
    weak: bool | None = _omitted_unless_set("true where nothing matches well, and the results are only the nearest")
    date_range: DateRange | None = _omitted_unless_set("Where a question to conversations names a time")
    explain: Explanation | None = _omitted_unless_set("With explain: true")


class ChatResponse(BaseModel):
    session_id: str
    message_id: str
    model: str
    status: Status
    answer: str
    references: list[Reference]
    token_usage: TokenUsage
    related: list[Related] = Field([], description="For clarify and refused: up to 3 near passages")
    finish_reason: FinishReason = "stop"
    claims: list[Claim] = Field([], description="An LLM's answer by sentence")
    steps: list[Step] = []
    date_range: DateRange | None = _omitted_unless_set("Where a question to conversations names a time")
    answer_html: str | None = _omitted_unless_set("With render: true")
    explain: Explanation | None = _omitted_unless_set("With explain: true, when knowledge was searched")

    def notes(self, language: Language) -> list[str]:
        """What a front end that shows only text must say after the answer, as plain lines."""
        cut = [_CUT_SHORT[self.finish_reason][language]] if self.finish_reason != "stop" else []
        named = self.date_range
        # A range that holds nothing is named in the answer itself.
        read = [_READ_AS[language].format(named.text, named.days(language))] if named and not named.empty else []
        return (
            read
            + cut
            + [
                _NOT_FOUND[language].format(" ".join(f"{claim.text} {_listed(claim.missing)}".split()))
                for claim in self.claims
                if claim.verdict == "unsupported"
            ]
        )


class StoredMessage(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    role: Role
    content: str
    request: dict[str, Any] | None = Field(description="A question's knowledge, context and other options")
    status: Status | Literal["failed", "cancelled"] | None
    model: str | None
    references: list[Reference]
    token_usage: TokenUsage | None
    error: dict[str, str] | None = Field(description="code and message")
    created_at: datetime
    related: list[Related] = []
    claims: list[Claim] = []
    steps: list[Step] = []
    withheld: bool = Field(False, description="It cites what this reader may not see, so its content is left out")
    finish_reason: FinishReason | None = None
    date_range: DateRange | None = None
    feedback: dict[str, Any] | None = Field(None, description="rating and comment")
    html: str | None = _omitted_unless_set("With render=true")
