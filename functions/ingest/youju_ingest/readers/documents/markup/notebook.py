"""Jupyter notebooks: their text, their code, and what it printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from youju.sources import Document
from youju.text.outline import fenced
from youju_ingest.readers.documents import html
from youju_ingest.readers.documents.markup import dialects, markdown
from youju_ingest.readers.files import File

_OPENING = re.compile(r'\s*\{\s*"cells"\s*:\s*\[\s*\{.{0,2000}?"cell_type"', re.DOTALL)
_MAX_OUTPUT_LINES = 40


def recognises(file: File, head: str) -> bool:
    return file.suffix == ".ipynb" or bool(_OPENING.match(head))


def read(file: File) -> Document:
    notebook = json.loads(source := file.text())
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "")
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    text = "\n\n".join(block for cell in cells for block in _cell(cell, language) if block)
    return replace(markdown.titled(file, text), has_hidden=html.hides(source))


def _cell(cell: dict[str, Any], language: str) -> Iterator[str]:
    source = "".join(cell.get("source") or cell.get("input") or "")
    if cell["cell_type"] == "code":
        yield _fenced(source, language)
    else:
        yield dialects.plain(re.sub(r"!\[([^\[\]]*+)\]\(attachment:[^)]*+\)", r"\1", source)).strip()
    for output in cell.get("outputs", []):
        data = {kind: "".join(value) for kind, value in output.get("data", {}).items() if kind.startswith("text/")}
        if "<table" in data.get("text/html", ""):
            yield html.to_markdown(data["text/html"])
        elif "text/markdown" in data:
            yield dialects.plain(data["text/markdown"])
        elif output.get("name") != "stderr":
            printed = "".join(output.get("text") or data.get("text/plain", ""))
            # A progress bar redraws its line, and an object with no text of its own prints as <Figure size …>.
            lines = [
                line.rpartition("\r")[2][:1000] for line in re.sub(r"\x1b\[[\d;]*\w", "", printed).strip().split("\n")
            ]
            if len(lines) > _MAX_OUTPUT_LINES:
                lines[_MAX_OUTPUT_LINES // 2 : -_MAX_OUTPUT_LINES // 2] = ["…"]
            yield "" if re.fullmatch(r"\[?<.*>\]?", printed.strip()) else _fenced("\n".join(lines), "")


def _fenced(code: str, language: str) -> str:
    return code.strip() and fenced(code.rstrip(), language)
