"""Connections: pooled, patient with a database that is waking up, and with driver errors translated once."""

import contextlib
import json
import logging
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from sqlalchemy import exc, pool

from youju import logs
from youju.deadline import Deadline
from youju.errors import DatabaseUnavailableError, SetupError
from youju.settings import Settings

Connection = psycopg.Connection[tuple[Any, ...]]

_LONGEST_WAIT_SECONDS = 45
_REFUSALS = ("authentication failed", "does not exist", "no password supplied", "pg_hba.conf", "permission denied")


class Database:
    """`locate` gives the connection string. It is asked again after a failed attempt, which lets it re-read a
    rotated secret or restart the embedded server.
    """

    def __init__(self, locate: Callable[[], str], pool_size: int = 10) -> None:
        self._locate = locate
        self._conninfo: str | None = None
        self._pool = pool.QueuePool(
            self._open,  # type: ignore[arg-type]
            pool_size=pool_size,
            max_overflow=0,
            timeout=20,
            use_lifo=True,
            reset_on_return=None,
        )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """The outside PostgreSQL that the settings name."""
        if settings.database_url is None:
            raise SetupError("Set YOUJU_DATABASE_URL to a PostgreSQL 15+ server with pgvector 0.8+.")
        url, secret_arn = settings.database_url.get_secret_value(), settings.database_secret_arn
        try:
            conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            raise SetupError("YOUJU_DATABASE_URL must look like postgresql://user:password@host:5432/name.") from None
        return cls(lambda: _with_secret(url, secret_arn) if secret_arn else url, settings.database_pool_size)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection in autocommit mode. Never hold one while a model is working, or while asking for another."""
        lease = self._lease()
        connection: Connection = lease.driver_connection  # type: ignore[assignment]
        try:
            yield connection
        except psycopg.errors.UndefinedTable as error:
            raise SetupError("The database does not have this version's schema. Run `youju migrate`.") from error
        except psycopg.OperationalError as error:
            logs.event("database_failed", logging.WARNING, error=type(error).__name__, sqlstate=error.sqlstate)
            raise DatabaseUnavailableError(
                f"The database broke off the request ({type(error).__name__}). Try again in a few seconds."
            ) from error
        finally:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                lease.invalidate()
            lease.close()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    def release(self) -> None:
        """Close the idle connections: even one would keep Aurora from pausing. The pool stays usable."""
        idle, self._pool = self._pool, self._pool.recreate()
        idle.dispose()

    def _lease(self) -> pool.PoolProxiedConnection:
        while True:
            try:
                lease = self._pool.connect()
            except exc.TimeoutError:
                raise DatabaseUnavailableError(
                    "Every database connection is busy. Try again, or raise YOUJU_DATABASE_POOL_SIZE."
                ) from None
            if not _hung_up(lease.driver_connection):  # type: ignore[arg-type]
                return lease
            lease.invalidate()

    def _open(self) -> Connection:
        deadline = Deadline.current()
        patience = Deadline(min(deadline.remaining(), _LONGEST_WAIT_SECONDS))
        pause, refused = 0.05, False
        while True:
            self._conninfo = conninfo = self._conninfo or self._locate()
            try:
                return psycopg.connect(
                    conninfo,
                    autocommit=True,
                    client_encoding="utf8",
                    connect_timeout=max(2, int(patience.remaining())),
                )
            except psycopg.OperationalError as error:
                self._conninfo = None
                reason = " ".join(str(error).split())
                lasting = next((refusal for refusal in _REFUSALS if refusal in reason), None)
                if (lasting and refused) or pause >= patience.remaining() or not deadline.wait(pause):
                    logs.event("database_unreachable", logging.WARNING, reason=reason)
                    raise DatabaseUnavailableError(
                        f"The database refused the connection ({lasting}). Check YOUJU_DATABASE_URL."
                        if lasting
                        else "The database did not answer in time. It may be waking up: try again in a few seconds."
                    ) from error
                pause, refused = min(pause * 2, 1.0), bool(lasting)


def _hung_up(connection: Connection) -> bool:
    """An idle connection has something to read only when the server has closed it, so this needs no round trip."""
    with contextlib.suppress(psycopg.OperationalError):
        if not hasattr(select, "poll"):
            return bool(select.select([connection.fileno()], [], [], 0)[0])
        poller = select.poll()
        poller.register(connection.fileno(), select.POLLIN)
        return bool(poller.poll(0))
    return True


def _with_secret(url: str, secret_arn: str) -> str:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    config = Config(connect_timeout=3, read_timeout=3, retries={"max_attempts": 1})
    try:
        reply = boto3.Session().client("secretsmanager", config=config).get_secret_value(SecretId=secret_arn)
    except (BotoCoreError, ClientError) as error:
        raise DatabaseUnavailableError(
            f"The database's secret could not be read ({type(error).__name__}). Check YOUJU_DATABASE_SECRET_ARN."
        ) from error
    secret = json.loads(reply["SecretString"])
    return psycopg.conninfo.make_conninfo(url, user=secret["username"], password=secret["password"])
