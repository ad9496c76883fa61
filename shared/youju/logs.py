"""Structured logs: one JSON object a line, with the request's id and the time that each stage took."""

import json
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime

logger = logging.getLogger("youju")


@dataclass(slots=True)
class RequestLog:
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    stages_ms: dict[str, float] = field(default_factory=dict)
    fields: dict[str, object] = field(default_factory=dict)


_current: ContextVar[RequestLog | None] = ContextVar("request_log", default=None)


@contextmanager
def request_log() -> Iterator[RequestLog]:
    token = _current.set(log := RequestLog())
    try:
        yield log
    finally:
        _current.reset(token)


def request_id() -> str | None:
    return log.id if (log := _current.get()) else None


def note(**fields: object) -> None:
    """Add fields to the line that closes the current request."""
    if log := _current.get():
        log.fields.update(fields)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Add the block's duration to the current request's timings."""
    started = time.perf_counter()
    try:
        yield
    finally:
        if log := _current.get():
            log.stages_ms[name] = round(log.stages_ms.get(name, 0) + (time.perf_counter() - started) * 1000, 1)


def event(name: str, level: int = logging.INFO, **fields: object) -> None:
    logger.log(level, name, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            "request_id": request_id(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, ensure_ascii=False, default=str)


def configure(level: str) -> None:
    """Send Youju's log to standard error. Other libraries' loggers are left as they are."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logger.handlers = [handler]
    logger.setLevel(level.upper())
    logger.propagate = False
