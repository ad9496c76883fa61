"""Search as Dify's external knowledge API."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError

from youju.errors import InvalidRequestError
from youju.limits import MAX_MESSAGE_CHARS, MAX_TOP_K
from youju.web.auth.guard import AnyKey
from youju.web.fields import CLEANED, Text
from youju_chat.schemas import SearchRequest, SearchResult
from youju_chat.service import ChatService

_EQUALITIES = ("is", "=", "in")


class RetrievalSetting(BaseModel):
    top_k: int = Field(5, ge=1, description=f"At most {MAX_TOP_K} are returned")
    score_threshold: float | None = Field(None, ge=0, le=1)


class Condition(BaseModel):
    name: Text | Annotated[list[Text], Field(min_length=1, max_length=1)]
    comparison_operator: Text = Field(description="is, = or in")
    value: Any = None

    def values(self) -> list[Any]:
        """Dify sends those of `in` as one string with commas."""
        if self.comparison_operator == "in" and isinstance(self.value, str):
            return [value.strip() for value in self.value.split(",")]
        return self.value if isinstance(self.value, list) else [self.value]


class MetadataCondition(BaseModel):
    logical_operator: Literal["and", "or"] | None = None
    conditions: list[Condition] | None = None

    def wanted(self) -> dict[str, list[Any]]:
        """The same as a search's metadata filter. What that cannot say is refused, not ignored."""
        conditions, wanted = self.conditions or [], dict[str, list[Any]]()
        for condition in conditions:
            if condition.comparison_operator not in _EQUALITIES:
                raise InvalidRequestError(
                    f"metadata_condition: {condition.comparison_operator[:40]!r} is not supported. Use is, = or in."
                )
            name = condition.name if isinstance(condition.name, str) else condition.name[0]
            wanted.setdefault(name, []).extend(condition.values())
        if len(wanted) > 1 if self.logical_operator == "or" else len(wanted) < len(conditions):
            raise InvalidRequestError(
                "metadata_condition: join different names by `and`, and one name's values by `or`."
            )
        return wanted


class RetrievalRequest(BaseModel):
    knowledge_id: Text = Field("", description="A base's name, or several separated by commas")
    query: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED] = ""
    retrieval_setting: RetrievalSetting = RetrievalSetting()
    metadata_condition: MetadataCondition | None = None

    def search(self) -> SearchRequest:
        fields: dict[str, Any] = {
            "query": self.query,
            "knowledge": self.knowledge_id.split(","),
            "top_k": min(self.retrieval_setting.top_k, MAX_TOP_K),
        }
        if self.metadata_condition and (wanted := self.metadata_condition.wanted()):
            fields["filter"] = {"metadata": wanted}
        try:
            return SearchRequest.model_validate(fields)
        except ValidationError as error:
            raise InvalidRequestError(f"metadata_condition: {error.errors()[0]['msg']}.") from None


class Record(BaseModel):
    content: str
    score: float
    title: str
    metadata: dict[str, Any]

    @classmethod
    def of(cls, result: SearchResult) -> "Record":
        place = {"knowledge", "source_id", "section", "url", "page", "project", "created_at", "turn_index"}
        metadata = result.model_dump(include=place, exclude_none=True)
        # Dify groups an answer's citations by this field.
        metadata["document_id"] = f"{result.knowledge}/{result.source_id}"
        return cls(content=result.text, score=result.score, title=result.title or result.source_id, metadata=metadata)


class Records(BaseModel):
    records: list[Record]


def router(service: ChatService) -> APIRouter:
    routes = APIRouter(tags=["Dify"])

    @routes.post("/retrieval")
    def retrieve(caller: AnyKey, request: RetrievalRequest | None = None) -> Records:
        """A request without a query is Dify's check of the endpoint, and finds nothing."""
        if request is None or not request.query.strip():
            return Records(records=[])
        threshold = request.retrieval_setting.score_threshold or 0
        results = service.search(caller, request.search()).results
        return Records(records=[Record.of(result) for result in results if result.score >= threshold])

    return routes
