"""The Spring AI service's import of a repository. A task is a git connector's latest sync."""

from collections.abc import Callable
from typing import Annotated, Literal, Self
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from youju.db.sources.connectors import ConnectorRecord
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey
from youju.web.fields import Envelope
from youju_ingest.api.parameters import query_or_form
from youju_ingest.connectors.service import ConnectorInfo, ConnectorNotFoundError, ConnectorService
from youju_ingest.connectors.targets import NewConnector, default_name, spec_of

TaskId = Annotated[str, query_or_form("taskId")]
_State = Literal["PROCESSING", "COMPLETED", "FAILED", "CANCELLED"]


class TaskProgress(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    task_id: UUID
    percentage: int
    status_description: str
    state: _State
    error_message: str | None

    @classmethod
    def of(cls, info: ConnectorInfo) -> Self:
        state: _State
        if info.status == "running":
            state, description = "PROCESSING", f"正在解析：{info.done}/{info.total}" if info.total else "正在获取仓库"
        elif info.status == "ok":
            state, description = "COMPLETED", "解析完成"
        else:
            state, description = ("CANCELLED", "任务已取消") if info.cancelled else ("FAILED", "解析失败")
        return cls(
            task_id=info.id,
            percentage=100 if state == "COMPLETED" else min(99, 100 * info.done // max(1, info.total)),
            status_description=description,
            state=state,
            error_message=info.error if state == "FAILED" else None,
        )


def router(service: ConnectorService, submit: Callable[[UUID], None]) -> APIRouter:
    routes = APIRouter(prefix="/api/v1/rag", tags=["Spring AI"])

    def task(task_id: str) -> ConnectorRecord:
        try:
            return service.get(UUID(task_id))
        except ValueError:
            raise ConnectorNotFoundError("No task has this id. Use the one that started the import.") from None

    @routes.post("/analyze_git_repository")
    def spring_import(
        caller: AdminKey,
        url: Annotated[str, query_or_form("repoUrl")],
        username: Annotated[str, query_or_form("userName", required=False)],
        token: Annotated[str, query_or_form("token", required=False)],
    ) -> Envelope[UUID]:
        """Follow the repository in a base that is named after it. `data` is the task's id."""
        target = f"git+{url.strip().removeprefix('git+')}"
        spec = spec_of(NewConnector.checked(target=target, username=username, token=token))
        record = service.add(knowledge_name(default_name(spec).replace(",", "-")), spec)
        return Envelope(data=service.request_sync(record, submit).id)

    @routes.get("/query_task_progress")
    def spring_progress(caller: AdminKey, task_id: TaskId) -> Envelope[TaskProgress]:
        return Envelope(data=TaskProgress.of(ConnectorInfo.of(task(task_id))))

    @routes.post("/cancel_task")
    def spring_cancel(caller: AdminKey, task_id: TaskId) -> Envelope[str]:
        record = task(task_id)
        if ConnectorInfo.of(record).status != "running":
            return Envelope(data="任务已经结束，无需取消")
        service.cancel(record)
        return Envelope(data="任务已取消")

    return routes
