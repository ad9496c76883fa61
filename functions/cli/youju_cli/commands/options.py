"""Flags that several commands share."""

from typing import Annotated

import typer

from youju.limits import MAX_TOP_K

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
Selection = Annotated[
    list[str] | None,
    typer.Option("--knowledge", "-k", metavar="NAME", help="A knowledge base; repeat for several. Default: all."),
]
TopK = Annotated[int, typer.Option(min=1, max=MAX_TOP_K, help="How many passages to retrieve.")]
MostPassages = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_TOP_K, help="How many passages to start from. Default: 5, or all that fit an LLM."),
]
