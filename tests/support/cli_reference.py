"""Writes docs/cli.md from the program's own help: `python -m tests.support.cli_reference`."""

from pathlib import Path

from typer.main import get_command

from youju_cli.app import build_app

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"

_INTRODUCTION = """\
# Command line

<!-- Generated from the help by `python -m tests.support.cli_reference`. -->

Every command works alone and beside a running `youju serve`. `ask` and `search` hand their work to a server of the same
user, home, version and settings, which spares loading the models. Results go to standard output; progress, remarks and
errors go to standard error. [Configuration](configuration.md) lists the `YOUJU_*` variables. Only `serve` writes a log,
unless `YOUJU_LOG_LEVEL` is set; `debug` also shows an error's traceback.

| Exit code | Meaning |
|---|---|
| 0 | Done. A refusal to answer, and a `serve` that was told to stop, count as done |
| 1 | Failed, for the reason printed |
| 2 | The command line itself is wrong |
| 130 | Stopped by Ctrl-C or SIGTERM |
"""


def reference():
    return "\n".join([_INTRODUCTION, *_sections(get_command(build_app()), "youju", None)])


def _sections(command, name, parent):
    context = command.context_class(
        command, info_name=name, parent=parent, terminal_width=110, **command.context_settings
    )
    children = getattr(command, "commands", {})
    if not (children and parent):
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in children.items():
        yield from _sections(child, child_name, context)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
