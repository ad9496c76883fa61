"""Tokens spent, by day (UTC), model and key."""

import math
from dataclasses import dataclass
from datetime import date

from youju.access import LOCAL, Caller
from youju.db.connection import Database
from youju.errors import BudgetExceededError
from youju.usage import Usage

_TODAY = "(now() AT TIME ZONE 'UTC')::date"

ADD_USAGE = f"""
    INSERT INTO token_usage AS spent (day, key_id, model, requests, prompt_tokens, completion_tokens)
    VALUES ({_TODAY}, %(key_id)s, %(model)s, 1, %(prompt_tokens)s, %(completion_tokens)s)
    ON CONFLICT (day, key_id, model) DO UPDATE SET
        requests = spent.requests + 1,
        prompt_tokens = spent.prompt_tokens + excluded.prompt_tokens,
        completion_tokens = spent.completion_tokens + excluded.completion_tokens
"""


def usage_parameters(caller: Caller, model: str, usage: Usage) -> dict[str, object]:
    return {
        "key_id": caller.key_id,
        "model": model,
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
    }


@dataclass(frozen=True, slots=True)
class DailyUsage:
    day: date
    model: str
    key: str
    key_id: str | None
    requests: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class UsageLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, caller: Caller, model: str, usage: Usage) -> None:
        with self._database.connection() as connection:
            connection.execute(ADD_USAGE, usage_parameters(caller, model, usage))

    def require_budget(self, caller: Caller) -> None:
        if caller.daily_tokens is None:
            return
        with self._database.connection() as connection:
            ((spent, seconds_left),) = connection.execute(
                f"""
                SELECT coalesce(sum(prompt_tokens + completion_tokens), 0),
                       extract(epoch FROM {_TODAY} + 1 - (now() AT TIME ZONE 'UTC'))
                FROM token_usage WHERE day = {_TODAY} AND key_id = %s
                """,
                (caller.key_id,),
            )
        if spent >= caller.daily_tokens:
            raise BudgetExceededError(
                f"This key has spent its {caller.daily_tokens} tokens for today. The budget renews at 00:00 UTC.",
                retry_after=math.ceil(seconds_left),
            )

    def report(self, days: int) -> list[DailyUsage]:
        """The last `days` days, today first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT day, model, coalesce(name, %s), key_id, requests, prompt_tokens, completion_tokens,
                       prompt_tokens + completion_tokens
                FROM token_usage LEFT JOIN api_keys ON api_keys.id = key_id
                WHERE day > {_TODAY} - %s::integer ORDER BY day DESC, model, name, key_id
                """,
                (LOCAL.name, days),
            )
            return [DailyUsage(*row) for row in rows]
