"""Checking anyone's answer against the passages that it cites."""

import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, model_validator

from youju.db.usage import UsageLedger
from youju.limits import MAX_MESSAGE_CHARS, MAX_TOP_K
from youju.runtime import Runtime
from youju.usage import Usage, estimate_tokens
from youju.web.auth.guard import AnyKey
from youju.web.fields import CLEANED, Text
from youju_chat.answer.verification import Source, check_claims
from youju_chat.answer.verification.numbers import NUMBER_WORD
from youju_chat.schemas import Claim, TokenUsage

if TYPE_CHECKING:
    from llama_index.core.base.llms.types import ChatMessage

_MAX_PASSAGES_CHARS = 100_000
# The work grows with these, and any key may ask for it.
_MAX_ANSWER_PIECES = 500
_MAX_PASSAGES_PIECES = 4_000
_PIECE = re.compile(
    r"\d[\d.,:-]*|[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]{0,20}|[.!?](?!\w)\W*|[。！？\n]\W*"
    rf"|\b{NUMBER_WORD}",
    re.IGNORECASE,
)
_JUDGING_TOKENS = 500

_Message = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED]


class VerifyRequest(BaseModel):
    answer: _Message = Field(description="[n] cites passage n. A sentence without a marker is held against all")
    passages: list[Text] = Field(min_length=1, max_length=MAX_TOP_K)
    question: _Message | None = None

    @model_validator(mode="after")
    def _passages_fit(self) -> Self:
        if sum(map(len, self.passages)) > _MAX_PASSAGES_CHARS:
            raise ValueError(
                f"the passages hold more than {_MAX_PASSAGES_CHARS:,} characters. Send only the cited ones"
            )
        for name, texts, most in (
            ("the answer holds", [self.answer], _MAX_ANSWER_PIECES),
            ("the passages and the question hold", [*self.passages, self.question or ""], _MAX_PASSAGES_PIECES),
        ):
            if sum(len(_PIECE.findall(text)) for text in texts) > most:
                raise ValueError(f"{name} more than {most:,} sentences and numbers. Check it in parts")
        return self


class VerifyResponse(BaseModel):
    claims: list[Claim]
    token_usage: TokenUsage


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["chat"])
    ledger = UsageLedger(runtime.database)

    @routes.post("/verify")
    def verify(caller: AnyKey, request: VerifyRequest) -> VerifyResponse:
        """Each sentence of an answer with its verdict and quote. With YOUJU_VERIFY=llm, the default LLM judges too."""
        model = next(iter(runtime.models()), None) if runtime.settings.verify == "llm" else None
        usage = Usage()

        def judge(messages: list["ChatMessage"]) -> str:
            nonlocal usage
            assert model
            reply = runtime.llm(model).chat(messages)
            ledger.add(caller, model, usage := reply.additional_kwargs["usage"])
            return reply.message.content or ""

        with ExitStack() as afterwards:
            if model:
                estimate = estimate_tokens("".join((request.answer, *request.passages))) + _JUDGING_TOKENS
                afterwards.callback(ledger.reserve(caller, estimate, runtime.settings.request_timeout).release)
            claims = check_claims(
                request.answer,
                [Source(text) for text in request.passages],
                question=request.question or "",
                embedder=runtime.embedder,
                judge=judge if model else None,
            )
        return VerifyResponse(claims=claims, token_usage=TokenUsage.model_validate(usage))

    return routes
