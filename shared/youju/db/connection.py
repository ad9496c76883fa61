"""Connections: pooled, patient with a database that is waking up, and with driver errors translated once."""

import contextlib
import json
import logging
import re
import select
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from sqlalchemy import exc, pool

from youju import logs
from youju.deadline import Deadline
from youju.errors import DatabaseUnavailableError, SetupError, StorageError, YoujuError
from youju.settings import Settings

T = TypeVar("T")
Connection = psycopg.Connection[tuple[Any, ...]]

_LONGEST_WAIT_SECONDS = 45
_REFUSALS = ("authentication failed", "does not exist", "no password supplied", "pg_hba.conf", "permission denied")
# A request whose time is up still has to record why it failed.
_SHORTEST_STATEMENT_SECONDS = 2.0
_LONG_STATEMENT_SECONDS = 12 * 3600.0
_CANCEL_SECONDS = 1.0
# PostgreSQL gives a full disk a code of its own, but reports a limit on a file's size as an internal error.
_FAILED_WRITE = re.compile("could not (extend|write|fsync|create|resize) .*file.*: ([^:]+)$")

_unhurried: ContextVar[bool] = ContextVar("unhurried", default=False)


@contextmanager
def long_statements() -> Iterator[None]:
    """Lift the deadline from statements that take as long as the data is large, such as building an index."""
    token = _unhurried.set(True)
    try:
        yield
    finally:
        _unhurried.reset(token)


class _OverdueError(psycopg.OperationalError):
    pass


class _TimedConnection(Connection):
    """Ends a statement at the current deadline.

    The client keeps the time because `statement_timeout` would cost a round trip for each use, cannot be set through
    a pooler, and does nothing when the server or the network is what hangs.
    """

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        seconds = _LONG_STATEMENT_SECONDS if _unhurried.get() else Deadline.current().remaining()
        seconds, started = max(seconds, _SHORTEST_STATEMENT_SECONDS), time.monotonic()
        try:
            return super().wait(gen, interval, seconds)
        except psycopg.OperationalError:
            if time.monotonic() - started < seconds:
                raise
            with contextlib.suppress(psycopg.Error):
                self.cancel_safe(timeout=_CANCEL_SECONDS)
            self.pgconn.finish()
            raise _OverdueError(f"{seconds:.0f} s") from None


class Database:
    """`locate` gives the connection string. It is asked again after a failed attempt, which lets it re-read a
    rotated secret or restart the embedded server.
    """

    def __init__(self, locate: Callable[[], str], pool_size: int = 10) -> None:
        self._locate = locate
        self._conninfo: str | None = None
        self._behind_pooler: bool | None = None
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
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn) as error:
            raise SetupError("The database does not have this version's schema. Run `youju migrate`.") from error
        except (psycopg.OperationalError, psycopg.InternalError) as error:
            logs.event("database_failed", logging.WARNING, error=type(error).__name__, sqlstate=error.sqlstate)
            if (failure := _explained(error)) is None:
                raise
            raise failure from error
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
                return self._connect(conninfo, max(2, int(patience.remaining())))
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

    def _connect(self, conninfo: str, seconds: int) -> Connection:
        connection = _TimedConnection.connect(
            conninfo, autocommit=True, client_encoding="utf8", connect_timeout=seconds
        )
        if self._behind_pooler is None:
            # A pooler greets its client with a process id of its own making.
            [(process,)] = connection.execute("SELECT pg_backend_pid()")
            self._behind_pooler = process != connection.info.backend_pid
        if self._behind_pooler:
            # The next transaction may get another server connection, which knows nothing that this one prepared.
            connection.prepare_threshold = None
        return connection


def _explained(error: psycopg.Error) -> YoujuError | None:
    """None for an error that is a bug."""
    if isinstance(error, _OverdueError):
        return DatabaseUnavailableError(
            f"The database did not finish a statement within {error}, so it was cancelled. "
            "The database is overloaded, or another client holds a lock. Try again."
        )
    failed_write = _FAILED_WRITE.match(error.diag.message_primary or "")
    if failed_write or isinstance(error, psycopg.errors.DiskFull):
        return StorageError(
            f"The database cannot write to its disk ({failed_write[2] if failed_write else 'it is full'}). "
            "Make room there or lift the limit, and try again."
        )
    if isinstance(error, psycopg.OperationalError):
        return DatabaseUnavailableError(
            f"The database broke off the request ({type(error).__name__}). Try again in a few seconds."
        )
    return None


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
