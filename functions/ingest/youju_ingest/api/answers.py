"""Writing curated answers."""

from hashlib import sha256
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field

from youju.db.insights.curated import MAX_QUESTIONS, QUESTIONS_KEY, CuratedQuestions
from youju.limits import MAX_BATCH_SOURCES
from youju.runtime import Runtime
from youju.sources import Document
from youju.text.names import knowledge_name
from youju.text.pages import product_key
from youju.web.auth.guard import AdminKey
from youju_ingest.schemas import Id, Label, Written


def _trimmed(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.strip()


_Filled = Annotated[Label, AfterValidator(_trimmed)]


class AnswerBody(BaseModel):
    id: Id | None = Field(None, description="Omitted: made from the first question and the product")
    questions: list[_Filled] = Field(min_length=1, max_length=MAX_QUESTIONS, description="Ways to ask for it")
    answer: _Filled = Field(description="Markdown, given word for word")
    url: Label | None = None
    product_id: Label | int | None = Field(None, description="The one product that it holds for. Omitted: all")

    def source(self) -> Document:
        title, product = self.questions[0], product_key(self.product_id)
        identity = f"{product}\n{title}" if product else title
        name = self.id or f"answer-{sha256(identity.encode()).hexdigest()[:12]}"
        metadata: dict[str, Any] = {QUESTIONS_KEY: list(dict.fromkeys(self.questions))}
        return Document(
            name, self.answer, title, self.url, metadata | ({"product_id": self.product_id} if product else {})
        )


class AnswerBatch(BaseModel):
    answers: list[AnswerBody] = Field(min_length=1, max_length=MAX_BATCH_SOURCES)


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    @routes.post("/knowledge/{name:text}/answers")
    def write_answers(caller: AdminKey, name: str, batch: AnswerBatch) -> Written:
        """Each is stored as a document, and given word for word to its questions. An id that exists is replaced."""
        from youju.gaps import close_filled
        from youju_ingest.service import IngestService

        name = knowledge_name(name)
        outcomes = list(IngestService(runtime).write(name, (answer.source() for answer in batch.answers)))
        CuratedQuestions(runtime.database).embed(runtime.embedder, [name])
        close_filled(runtime)
        return Written(sources=outcomes)

    return routes
