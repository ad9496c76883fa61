"""Markdown, whose front matter may give the title, the URL and the product."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from youju.sources import Document
from youju.text.outline import fences
from youju_ingest.readers import figures
from youju_ingest.readers.documents.fields import described
from youju_ingest.readers.documents.markup import dialects
from youju_ingest.readers.documents.plain import trimmed
from youju_ingest.readers.figures import relative
from youju_ingest.readers.figures.marks import Marks
from youju_ingest.readers.files import File

_SUFFIXES = {".md", ".markdown", ".mdx", ".mdc"}
_COMMENTS = ("<!--", "%%", "{/*")
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:\s*#.*\n)*\s*[\"']?[\w -]+[\"']?[:：][\s\S]*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_STRUCTURE = re.compile(r"^(?:#{1,6} \S|\|? *:?-{3,}:? *\|)", re.MULTILINE)
_TITLE = re.compile(r"^#[ \t\xa0\u3000]+(.+?)(?:[ \t]+#+)?[ \t]*$|\A(\S.*)\n===+[ \t]*$", re.MULTILINE)


def recognises(file: File, head: str) -> bool:
    return file.suffix in _SUFFIXES or bool(_STRUCTURE.search(head) or _FRONT_MATTER.match(head))


def read(file: File) -> Document:
    fields, body = split_front_matter(file.text())

    def document(marks: Marks) -> Document:
        text = dialects.plain(body, file.suffix == ".mdx", marks) if file.suffix in _SUFFIXES else body
        has_hidden = any(body.count(opening) > text.count(opening) for opening in _COMMENTS)
        return replace(described(titled(file, trimmed(text)), fields), has_hidden=has_hidden)

    return figures.read(document, partial(relative.content, file))


def titled(file: File, text: str) -> Document:
    top = text[:4000]
    heading = _TITLE.search(top[: min((fence.start for fence in fences(top)), default=None)])
    return Document(file.id, text, (heading[1] or heading[2]).strip() if heading else file.name.stem)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    import yaml

    try:
        # The base loader builds only strings, lists and mappings, so the SKU 007 stays as it is written.
        fields = yaml.load(match[1], yaml.BaseLoader)
    except yaml.YAMLError:
        fields = None
    if not isinstance(fields, dict):
        # People write `title: X200: a manual`, which is not YAML.
        lines = [re.fullmatch(r"([\w-]+)[:：]\s*(.*)", line.strip()) for line in match[1].splitlines() if line.strip()]
        fields = {line[1]: line[2].strip("\"'") for line in lines if line}
        if len(fields) <= len(lines) / 2:
            return {}, text
    return fields, text[match.end() :]
