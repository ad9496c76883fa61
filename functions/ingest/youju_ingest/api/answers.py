"""Writing curated answers."""

from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field

from youju.db.insights.curated import MAX_QUESTIONS, QUESTIONS_KEY, CuratedQuestions
from youju.limits import MAX_BATCH_SOURCES
from youju.runtime import Runtime
from youju.sources import Document
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey
from youju_ingest.schemas import Id, Label, Written


def _trimmed(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.strip()


_Filled = Annotated[Label, AfterValidator(_trimmed)]


class AnswerBody(BaseModel):
    id: Id | None = Field(None, description="Omitted: made from the first question")
    questions: list[_Filled] = Field(min_length=1, max_length=MAX_QUESTIONS, description="Ways to ask for it")
    answer: _Filled = Field(description="Markdown, given word for word")
    url: Label | None = None

    def source(self) -> Document:
        title = self.questions[0]
        name = self.id or f"answer-{sha256(title.encode()).hexdigest()[:12]}"
        return Document(name, self.answer, title, self.url, {QUESTIONS_KEY: list(dict.fromkeys(self.questions))})


class AnswerBatch(BaseModel):
    answers: list[AnswerBody] = Field(min_length=1, max_length=MAX_BATCH_SOURCES)


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["knowledge"])

    @routes.post("/knowledge/{name:text}/answers")
    def write_answers(caller: AdminKey, name: str, batch: AnswerBatch) -> Written:
        """Each is stored as a document, and given word for word to its questions. An id that exists is replaced."""
        from youju_ingest.service import IngestService

        name = knowledge_name(name)
        outcomes = list(IngestService(runtime).write(name, (answer.source() for answer in batch.answers)))
        CuratedQuestions(runtime.database).embed(runtime.embedder, [name])
        return Written(sources=outcomes)

    return routes
