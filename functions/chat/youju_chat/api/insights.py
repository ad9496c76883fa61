"""Rating answers, and what an owner learns from the questions."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from youju.access import Caller
from youju.db.insights.ratings import Rating, Ratings
from youju.db.insights.report import InsightsReport, Reports
from youju.limits import MAX_MESSAGE_CHARS
from youju.runtime import Runtime
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.fields import CLEANED, Deleted
from youju_chat.answer.curated_markup import curated_html
from youju_chat.insights.export import Format, export
from youju_chat.insights.report import MAX_DAYS, reports

_MAX_COMMENT_CHARS = 2000
_LINES_AT_ONCE = 500
_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson"}


class FeedbackRequest(BaseModel):
    rating: Rating
    comment: Annotated[str, Field(max_length=_MAX_COMMENT_CHARS), CLEANED] | None = None


class FeedbackResponse(FeedbackRequest):
    message_id: str


class AnswerDraft(BaseModel):
    answer: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED]


class AnswerPreview(BaseModel):
    html: str


class InsightsFilter(BaseModel):
    days: int = Field(30, ge=1, le=MAX_DAYS, description="Today and the days before it")
    knowledge: list[str] = Field([], description="Repeated or separated by commas. Omitted: all bases")
    timezone: ZoneInfo | None = Field(None, description="The IANA zone whose days are counted")
    assistant: Annotated[str, CLEANED] | None = Field(None, description="Only the questions to this assistant")


class ExportScope(InsightsFilter):
    format: Format = "csv"


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["insights"])
    ratings = Ratings(runtime.database)

    def within(caller: Caller, scope: InsightsFilter) -> Reports:
        names = [name for listed in scope.knowledge for name in listed.split(",") if name.strip()]
        return reports(runtime, caller, scope.days, names, scope.timezone, scope.assistant or None)

    @routes.post("/messages/{message_id}/feedback")
    def rate(caller: AnyKey, message_id: str, feedback: FeedbackRequest) -> FeedbackResponse:
        """For whoever may read the answer's session. A later rating replaces the earlier, with its comment."""
        comment = (feedback.comment or "").strip() or None
        rating, comment = ratings.set(caller, message_id, feedback.rating, comment)
        return FeedbackResponse(message_id=message_id, rating=rating, comment=comment)

    @routes.delete("/messages/{message_id}/feedback")
    def withdraw_rating(caller: AnyKey, message_id: str) -> Deleted:
        ratings.remove(caller, message_id)
        return Deleted()

    @routes.get("/insights")
    def insights(caller: AdminKey, scope: Annotated[InsightsFilter, Query()]) -> InsightsReport:
        """Questions by day, the gaps by size, downvoted answers, and the sources cited most and never."""
        from youju.gaps import catch_up_in_background

        report = within(caller, scope).report()
        catch_up_in_background(runtime)
        return report

    @routes.post("/insights/preview")
    def preview_answer(caller: AdminKey, draft: AnswerDraft) -> AnswerPreview:
        """A curated answer as a visitor will see it."""
        return AnswerPreview(html=curated_html(draft.answer, cited=False))

    @routes.get(
        "/insights/export",
        response_class=StreamingResponse,
        responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
    )
    def export_questions(caller: AdminKey, scope: Annotated[ExportScope, Query()]) -> StreamingResponse:
        """The questions with their ratings, as `youju eval` reads them."""
        return StreamingResponse(
            _in_batches(export(within(caller, scope).questions(), scope.format)),
            media_type=_MEDIA_TYPES[scope.format],
            headers={"Content-Disposition": f'attachment; filename="questions.{scope.format}"'},
        )

    return routes


def _in_batches(lines: Iterator[str]) -> Iterator[str]:
    while batch := "".join(islice(lines, _LINES_AT_ONCE)):
        yield batch
