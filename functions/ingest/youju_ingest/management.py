"""The upkeep of a deployed service, whose database only its own functions can reach."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from youju.access import KeyRole
from youju.db import migrate
from youju.db.keys import Keys
from youju.db.sessions import Sessions
from youju.db.team.base_readers import BaseReaders
from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError

Reply = dict[str, Any]


class _Action(BaseModel):
    # A misspelt limit must not give a key without that limit.
    model_config = ConfigDict(extra="forbid")


class Migrate(_Action):
    """Also makes the first admin key, without which nobody could use a new deployment."""

    action: Literal["migrate"]

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        migrate.upgrade(runtime.database, runtime.settings)
        BaseReaders(runtime.database, runtime.settings).note_sign_in()
        keys = Keys(runtime.database)
        return {"key": None if keys.any_exist() else keys.create("admin", "admin")[0]}


class CreateKey(_Action):
    action: Literal["create_key"]
    name: str
    role: KeyRole
    knowledge: list[str] | None = None
    origins: list[str] = []
    read_sources: bool = False
    requests_per_minute: int | None = None
    daily_tokens: int | None = None
    visitor_requests_per_minute: int | None = None
    assistant: str | None = None
    attachments: bool = False

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        secret, holder = Keys(runtime.database).create(**self.model_dump(exclude={"action"}))
        return {"key": secret, **asdict(holder)}


class ListKeys(_Action):
    action: Literal["list_keys"]

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        records = Keys(runtime.database).list()
        return {
            "keys": [
                {**asdict(key.caller), "created_at": key.created_at, "revoked_at": key.revoked_at} for key in records
            ]
        }


class RevokeKey(_Action):
    action: Literal["revoke_key"]
    name: str

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        return {"revoked": Keys(runtime.database).revoke(self.name).key_id}


class Prune(_Action):
    action: Literal["prune"]
    days: int | None = Field(None, ge=0, le=36_500)

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        days = runtime.settings.session_retention_days if self.days is None else self.days
        if days is None:
            raise InvalidRequestError('Sessions are kept for ever. Give "days", or deploy with sessionRetentionDays.')
        return {"deleted": Sessions(runtime.database).prune(days)}


class Reindex(_Action):
    """While the reply is `unfinished`, the same request goes on where this one stopped."""

    action: Literal["reindex"]

    def run(self, runtime: Runtime, invocation: Invocation) -> Reply:
        from youju_ingest.service import IngestService

        def stop_in_time(done: int, total: int) -> None:
            if done < total and invocation.is_ending():
                raise OutOfTimeError

        try:
            IngestService(runtime).reindex(stop_in_time)
        except OutOfTimeError:
            return {"unfinished": True}
        return {"unfinished": False}


Action = Migrate | CreateKey | ListKeys | RevokeKey | Prune | Reindex


def run_action(request: object, runtime: Runtime, invocation: Invocation) -> Reply:
    actions: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="action")])
    try:
        action = actions.validate_python(request)
    except ValidationError as error:
        faults = (f"{fault['loc'][1] if fault['loc'][1:] else 'action'}: {fault['msg']}" for fault in error.errors())
        raise InvalidRequestError("; ".join(faults)) from None
    reply: Reply = to_jsonable_python(action.run(runtime, invocation))
    return reply
