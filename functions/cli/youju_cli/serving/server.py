"""Both apps on one port, under uvicorn."""

import errno
import importlib
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn
from sse_starlette.sse import AppStatus

import youju_chat.app
import youju_ingest.app
from youju import logs
from youju.db import migrate
from youju.db.index.search_index import SearchIndex
from youju.db.keys import Keys
from youju.errors import SetupError, YoujuError
from youju.runtime import Runtime
from youju.web.app import create_app
from youju_cli import terminal, workspace
from youju_cli.asking import handover
from youju_cli.asking.work import work
from youju_cli.configuration import load_settings
from youju_cli.serving import demo, pruning
from youju_ingest.connectors.sync.background import BackgroundSyncs


@contextmanager
def reserve(host: str, port: int) -> Iterator[socket.socket]:
    """Bind before the slow part of the start, so that a port in use is reported at once."""
    with _explained(host, port):
        addresses = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)
    with listener:
        with _explained(host, port):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
        yield listener


def migrate_outside_database() -> None:
    """Starting a newer server is an upgrade. Any other command leaves the schema of a database in use alone."""
    if (settings := load_settings()).database_url:
        with workspace.open_database(settings) as database:
            migrate.upgrade(database, settings)


def run(runtime: Runtime, listener: socket.socket, *, with_demo: bool) -> None:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    routers = [*youju_chat.app.routers(runtime), *youju_ingest.app.routers(runtime)]
    if with_demo:
        routers.append(demo.shop(runtime))
    app = create_app(runtime, routers, open_locally=address.is_loopback)
    if with_demo:
        terminal.remark("Loading the samples.")
        demo.load(runtime)
    _warm_up(runtime)
    # The access log would show query strings, which can hold keys. Youju logs each request itself.
    # Whose proxy headers count is for YOUJU_TRUSTED_PROXIES to say.
    config = uvicorn.Config(
        app,
        proxy_headers=False,
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=runtime.settings.shutdown_seconds,
    )
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]  # It would cut streams at the signal.
    logs.configure(runtime.settings.log_level)
    with _explained(host, port):
        listener.listen(config.backlog)
    shown = "127.0.0.1" if address.is_unspecified and address.version == 4 else host
    _announce(runtime, f"http://{f'[{shown}]' if ':' in shown else shown}:{port}", address.is_loopback, with_demo)
    commands = handover.accepting(runtime.settings, partial(work, runtime))
    with commands, BackgroundSyncs(runtime).keeping_schedule(), pruning.hourly(runtime):
        uvicorn.Server(config).run([listener])


def _warm_up(runtime: Runtime) -> None:
    """Spare the first question the wait. A model that is down may come back, so the server starts without it."""
    importlib.import_module("youju_chat.answerers.choice")
    try:
        workspace.load_models(runtime)
        SearchIndex(runtime.database).check(runtime.embedder.model_name)
    except YoujuError as error:
        terminal.warn(error.message)


def _announce(runtime: Runtime, url: str, on_loopback: bool, with_demo: bool) -> None:
    terminal.say("Youju is running at ", terminal.plain(url, "bold"), " (Ctrl-C stops it).")
    if not runtime.models():
        terminal.say("No LLM is configured, so answers are quoted from the sources. Connect one in the page.")
    if runtime.settings.oidc_issuer:
        terminal.say(f"People sign in at {runtime.settings.public_url}. Programs need a key.")
    elif (runtime.settings.public_url or not on_loopback) and (secret := Keys(runtime.database).create_first_admin()):
        terminal.say("Requests need a key. This admin key is shown only once: ", terminal.plain(secret, "bold"))
    elif Keys(runtime.database).any_exist():
        terminal.say("Requests need a key. `youju keys create` makes one.")
    if with_demo:
        terminal.say(f"\nA shop page with the widget: {url}/shop")
        terminal.say("Ask the samples: ", terminal.plain(demo.link(url), "cyan"))


@contextmanager
def _explained(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Stop what listens there, or pass another --port.") from error
        reason = getattr(error, "strerror", error)
        raise SetupError(f"Youju cannot listen on {host}:{port} ({reason}). Check --host and --port.") from error
