"""reStructuredText, through docutils. Sphinx's roles and directives, which it does not know, keep their text."""

import re
from dataclasses import replace

from youju import isolation
from youju.sources import Document
from youju_ingest.readers.documents import html
from youju_ingest.readers.documents.markup import markdown
from youju_ingest.readers.files import File

_DIRECTIVE = re.compile(r"^( *)\.\. +([\w:.-]+?) ?::(?: +(.*))?$((?:\n\1 +:[\w -]+:.*)*)", re.MULTILINE)
_COMMENT = re.compile(r"(?m)^[ \t]*+\.\.(?:$| (?![_\[|]|[\w:-]+::))")
_ROLE = re.compile(r":((?:[\w-]{1,30}:)?[\w-]{1,30}):`", re.ASCII)
_OWN_ROLES = {"sup", "sub", "superscript", "subscript", "code", "literal", "pep", "rfc"}
_KNOWN = re.compile(r"(?:list-|csv-)?table|image|figure|role|replace|unicode")
_CODE = re.compile(r"code|code-block|sourcecode|doctest|testcode|testoutput|ipython|math|prompt")
_UNSEEN = re.compile(
    r"toctree|contents|index|meta|highlight|(?:literal)?include|raw|todo|(?:py:)?(?:current)?module|auto\w+|"
    r"test(?:setup|cleanup)|tabularcolumns|sectnum|default-\w+|(?:rst-)?class_?"
)
_FRAMES = re.compile(
    r"container|only|tabs|tab-set|tab|tab-item|group-tab|grid|rubric|topic|sidebar|admonition|glossary"
)
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "smart_quotes": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "embed_stylesheet": False,
    "line_length_limit": 2**26,
    "output_encoding": "unicode",
}


def recognises(file: File, head: str) -> bool:
    return file.suffix in (".rst", ".rest") or file.name.name.endswith(".rst.txt")


def read(file: File) -> Document:
    markup = isolation.call(_as_html, source := file.text())
    return replace(markdown.titled(file, html.to_markdown(markup)), has_hidden=bool(_COMMENT.search(source)))


def _as_html(text: str) -> str:
    from docutils import core, nodes
    from docutils.parsers.rst import roles

    names = set(_ROLE.findall(text)) - _OWN_ROLES
    for name in names:
        roles.register_local_role(name, _words_of_role)  # type: ignore[arg-type]
    # docutils sees no role that touches a word, as in Chinese it does. An escaped space parts them and shows nothing.
    text = re.sub(r"(?<=[一-鿿])(?=:[a-z:]{1,60}:`)", r"\\ ", text)
    text = re.sub(r"(:`[^`\n]++`)(?=[一-鿿])", r"\1\\ ", text)
    tree = core.publish_doctree(_DIRECTIVE.sub(_directive, text), settings_overrides=_SETTINGS)
    # What docutils cannot parse, such as a table out of line, it quotes in a message. The quotation is kept.
    for message in list(tree.findall(nodes.system_message)):
        quoted = [
            one for one in message.findall(nodes.literal_block) if not re.search("Title|overline", message.astext())
        ]
        message.parent.replace(message, quoted)
    for picture in tree.findall(nodes.image):
        picture.attributes.update(uri="", loading="link", alt=picture.get("alt", ""))
        picture.attributes.pop("scale", None)
    return str(core.publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS))


def _words_of_role(name: str, source: str, text: str, *_: object) -> tuple[list[object], list[object]]:
    from docutils import nodes

    words = text.replace("\x00", "\\") if name == "math" else re.sub(r"^[~!]|(?<=.)<[^<>]*>$", "", text).strip()
    return [nodes.Text(words)], []


def _directive(found: re.Match[str]) -> str:
    indent, name, argument = found[1], found[2], found[3] or ""
    if _KNOWN.fullmatch(name):
        return found[0]
    if _UNSEEN.fullmatch(name) and not (name == "class" and argument):
        return f"{indent}.. unseen"
    if _CODE.fullmatch(name):
        return f"{indent}{argument}\n\n{indent}.. code::\n" if name == "math" and argument else f"{indent}.. code::\n"
    is_named = not _FRAMES.fullmatch(name) and ":" not in name
    words = f"{name.capitalize()}: {argument}" if is_named else argument * (name not in ("container", "only", "grid"))
    # A paragraph, and then the directive's content as a quotation, which needs no more than its indentation.
    return f"{indent}..\n\n{indent}{words}\n"
