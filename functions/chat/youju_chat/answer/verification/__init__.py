"""Holding each sentence of an answer against the sources that it cites."""

from youju_chat.answer.verification.claims import Claims, check_claims
from youju_chat.answer.verification.sources import Source

__all__ = ["Claims", "Source", "check_claims"]
