"""The public import path of `Remark`, which `ChatService.chat` takes as history."""

from youju_chat.types.question import Language, PastMessage

Remark = PastMessage

__all__ = ["Language", "Remark"]
