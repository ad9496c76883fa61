"""`youju serve` and `youju mcp`."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated

import typer

from youju_cli import terminal, workspace


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Load the sample knowledge bases first.")] = False,
) -> None:
    """Run the API and the web page, until Ctrl-C."""
    from youju_cli.serving import server

    with suppress(KeyboardInterrupt), server.reserve(host, port) as listener:
        server.migrate_outside_database()
        with workspace.open_runtime() as runtime:
            server.run(runtime, listener, with_demo=demo)


def mcp() -> None:
    """Serve MCP over standard input and output. For Cursor, Claude and other clients."""
    # The SDK's read of standard input cannot be interrupted. So it runs beside the thread that takes signals, and
    # once the database is let go, the process ends without waiting for it.
    try:
        with workspace.open_runtime(with_models=True) as runtime:
            from youju_chat.api.mcp_server import run_stdio

            ThreadPoolExecutor(1).submit(run_stdio, runtime).result()
    except KeyboardInterrupt:
        os._exit(terminal.INTERRUPTED)
