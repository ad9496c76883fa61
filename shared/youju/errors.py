"""The exception tree. A message names the cause and the fix, and is safe to show to the caller."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

_FAULTS_SHOWN = 3


class YoujuError(Exception):
    """A failure with a public error code and an HTTP status."""

    code: ClassVar[str] = "internal_error"
    status: ClassVar[int] = 500

    def __init__(self, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after
        self.session_id: str | None = None


class InternalError(YoujuError):
    """Stands in for a bug, whose own message is not safe to show."""

    def __init__(self) -> None:
        super().__init__("Youju failed unexpectedly. The server's log has the cause under this request id.")


class SetupError(YoujuError):
    """The installation or its settings need an operator's attention."""

    code, status = "misconfigured", 503


class UnauthorizedError(YoujuError):
    code, status = "unauthorized", 401


class ForbiddenError(YoujuError):
    code, status = "forbidden", 403


class KnowledgeNotFoundError(YoujuError):
    code, status = "knowledge_not_found", 404

    def __init__(self, *names: str) -> None:
        listed = ", ".join(f'"{name}"' for name in names)
        super().__init__(
            f"No knowledge base is named {listed}. `youju knowledge list` and GET /api/knowledge show those that exist."
        )


class SessionNotFoundError(YoujuError):
    code, status = "session_not_found", 404

    def __init__(self) -> None:
        super().__init__("No such session exists for this key. Leave out session_id to start a new one.")


class SourceNotFoundError(YoujuError):
    code, status = "source_not_found", 404

    def __init__(self, knowledge: str | None, source_id: str, advice: str = "List its sources for the ids.") -> None:
        where = f'The knowledge base "{knowledge}" has no' if knowledge else "There is no"
        super().__init__(f'{where} source "{source_id}". {advice}')


class AttachmentNotFoundError(YoujuError):
    code, status = "attachment_not_found", 404

    def __init__(self) -> None:
        super().__init__("No such attachment is yours, or it has expired or belongs to another chat. Attach it again.")


class EmbeddingMismatchError(YoujuError):
    code, status = "embedding_mismatch", 409


class TooLargeError(YoujuError):
    code, status = "too_large", 413


class UnsupportedFormatError(YoujuError):
    code, status = "unsupported_format", 415


class InvalidRequestError(YoujuError):
    code, status = "invalid_request", 422


class TooManyKnowledgeBasesError(InvalidRequestError):
    code = "too_many_knowledge_bases"


class RateLimitedError(YoujuError):
    code, status = "rate_limited", 429


class BudgetExceededError(YoujuError):
    code, status = "budget_exceeded", 429


class CancelledError(YoujuError):
    """The work's `Deadline` was cancelled: its client has left, or its sync was stopped."""

    code, status = "cancelled", 499

    def __init__(self) -> None:
        super().__init__("The client left before the answer was complete.")


class UnavailableError(YoujuError):
    """An outage that may pass: the same request is worth sending again."""

    status = 503

    def __init__(self, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message, retry_after=retry_after or 5)


class ProviderUnavailableError(UnavailableError):
    code = "provider_unavailable"


class DatabaseUnavailableError(UnavailableError):
    code = "database_unavailable"


class OverloadedError(UnavailableError):
    code = "overloaded"


class StorageError(YoujuError):
    """The server cannot write to its own disk."""

    code, status = "storage_failed", 507


class LLMNotConfiguredError(YoujuError):
    code, status = "llm_not_configured", 503


def from_faults(faults: Sequence[Mapping[str, Any]], skip: int = 0) -> YoujuError:
    """From Pydantic's errors, whose places lose their first `skip` steps."""
    message = "; ".join(
        f"{'.'.join(map(str, fault['loc'][skip:] or fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in faults[:_FAULTS_SHOWN]
    )
    too_large = any(fault["type"] in ("too_long", "string_too_long") for fault in faults)
    return (TooLargeError if too_large else InvalidRequestError)(f"{message.rstrip('.')}.")
