"""Tokens spent, by day (UTC), model, key and person."""

import contextlib
import math
import uuid
from dataclasses import dataclass
from datetime import date

from youju.access import LOCAL, Caller
from youju.db.connection import Database
from youju.db.team.people import LABEL
from youju.errors import BudgetExceededError, YoujuError
from youju.usage import Usage

_TODAY = "(now() AT TIME ZONE 'UTC')::date"
_SPENT_TODAY = f"""
    SELECT coalesce(sum(prompt_tokens + completion_tokens), 0) FROM token_usage
    WHERE day = {_TODAY} AND coalesce(person_id, key_id) IS NOT DISTINCT FROM %(holder)s
"""
_RESERVATION_SECONDS = 300
_SETTLING_SECONDS = 5

ADD_USAGE = f"""
    INSERT INTO token_usage AS spent (day, key_id, person_id, model, requests, prompt_tokens, completion_tokens)
    VALUES ({_TODAY}, %(key_id)s, %(person_id)s, %(model)s, 1, %(prompt_tokens)s, %(completion_tokens)s)
    ON CONFLICT (day, key_id, person_id, model) DO UPDATE SET
        requests = spent.requests + 1,
        prompt_tokens = spent.prompt_tokens + excluded.prompt_tokens,
        completion_tokens = spent.completion_tokens + excluded.completion_tokens
"""


def usage_parameters(caller: Caller, model: str, usage: Usage) -> dict[str, object]:
    return {
        "key_id": caller.key_id,
        "person_id": caller.person_id,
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
    person: str | None
    person_id: str | None


@dataclass(frozen=True, slots=True)
class Reservation:
    """Tokens set aside for one request. It has no `id` where there is no budget, or nothing to spend."""

    database: Database
    id: uuid.UUID | None = None
    caller: Caller = LOCAL

    def raise_to(self, tokens: int) -> int | None:
        """Set this much aside in all. Return what the budget leaves beyond it, or None where there is no budget."""
        if self.id is None or self.caller.daily_tokens is None:
            return None
        with self.database.connection() as connection:
            [(taken,)] = connection.execute(
                f"""
                WITH raised AS (UPDATE token_reservations SET tokens = greatest(tokens, %(tokens)s) WHERE id = %(id)s)
                SELECT ({_SPENT_TODAY}) + coalesce(sum(tokens), 0) FROM token_reservations
                WHERE holder = %(holder)s AND expires_at > now() AND id <> %(id)s
                """,
                {"id": self.id, "holder": _holder(self.caller), "tokens": min(tokens, self.caller.daily_tokens)},
            )
        return self.caller.daily_tokens - int(taken) - tokens

    def release(self) -> None:
        """Call it once the tokens really spent are recorded. It never fails, since a reservation also expires."""
        if self.id is not None:
            with contextlib.suppress(YoujuError), self.database.connection() as connection:
                connection.execute("DELETE FROM token_reservations WHERE id = %s", (self.id,))


class UsageLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, caller: Caller, model: str, usage: Usage) -> None:
        with self._database.connection() as connection:
            connection.execute(ADD_USAGE, usage_parameters(caller, model, usage))

    def reserve(self, caller: Caller, tokens: int, seconds: float = _RESERVATION_SECONDS) -> Reservation:
        """Admit a request while what is spent and reserved is under the budget, and set its estimate aside."""
        if caller.daily_tokens is None:
            return Reservation(self._database)
        parameters = {"holder": _holder(caller), "tokens": tokens, "seconds": seconds}
        with self._database.transaction() as connection:
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('youju budget ' || %(holder)s))", parameters)
            ((spent, reserved, seconds_left),) = connection.execute(
                f"""
                WITH expired AS (DELETE FROM token_reservations WHERE holder = %(holder)s AND expires_at <= now())
                SELECT ({_SPENT_TODAY}),
                       (SELECT coalesce(sum(tokens), 0) FROM token_reservations
                        WHERE holder = %(holder)s AND expires_at > now()),
                       extract(epoch FROM {_TODAY} + 1 - (now() AT TIME ZONE 'UTC'))
                """,
                parameters,
            )
            if spent >= caller.daily_tokens:
                raise BudgetExceededError(
                    f"{'You have spent your' if caller.person else 'This key has spent its'} {caller.daily_tokens} "
                    "tokens for today. The budget renews at 00:00 UTC.",
                    retry_after=math.ceil(seconds_left),
                )
            if not tokens:
                return Reservation(self._database)
            if spent + reserved >= caller.daily_tokens:
                raise BudgetExceededError(
                    f"Requests under way may use up the rest of today's {caller.daily_tokens} tokens. "
                    "Try again when they have ended.",
                    retry_after=_SETTLING_SECONDS,
                )
            ((reservation,),) = connection.execute(
                "INSERT INTO token_reservations (holder, tokens, expires_at)"
                " VALUES (%(holder)s, %(tokens)s, now() + %(seconds)s * interval '1 second') RETURNING id",
                parameters,
            )
        return Reservation(self._database, reservation, caller)

    def spent_today(self, caller: Caller) -> int:
        with self._database.connection() as connection:
            [(spent,)] = connection.execute(_SPENT_TODAY, {"holder": _holder(caller)})
        return int(spent)

    def report(self, days: int) -> list[DailyUsage]:
        """The last `days` days, today first."""
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT day, model, coalesce(api_keys.name, {LABEL}, %s), key_id, requests, prompt_tokens,
                       completion_tokens, prompt_tokens + completion_tokens, {LABEL}, people.id
                FROM token_usage LEFT JOIN api_keys ON api_keys.id = key_id
                    LEFT JOIN people ON people.id = token_usage.person_id
                WHERE day > {_TODAY} - %s::integer ORDER BY day DESC, model, api_keys.name, key_id, {LABEL}
                """,
                (LOCAL.name, days),
            )
            return [DailyUsage(*row) for row in rows]


def _holder(caller: Caller) -> str | None:
    """Whose budget pays. A person has one for the page and all their keys."""
    return caller.person_id or caller.key_id
