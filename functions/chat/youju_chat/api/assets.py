"""The files under static/. Modules and styles are joined in memory, since on Lambda each file is an invocation."""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from html import escape
from pathlib import Path

from fastapi import HTTPException, Response

_BUNDLES = {"page.js": "page/main.js", "panel.js": "widget/panel.js", "shop.js": "shop/shop.js"}
_IMPORT = re.compile(r'^import (\{[^}]*\}|\w+) from "([^"]+)".*;$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const) (\w+))", re.MULTILINE)
_INLINE_SCRIPT = re.compile(r"<script>(.*?)</script>", re.DOTALL)
_POLICY = (
    "default-src 'none'; script-src {scripts}; connect-src {hosts}; style-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True, slots=True)
class Assets:
    """`version` is a digest of all files. It stands in the bundles' addresses, so a browser fetches each only once."""

    files: Mapping[str, str]
    version: str

    def loader(self) -> Response:
        return _script(self.files["widget.js"], "no-cache")

    def bundle(self, name: str, version: str) -> Response:
        if name not in _BUNDLES:
            raise HTTPException(404)
        caching = "public, max-age=31536000, immutable" if version == self.version else "no-cache"
        return _script(_link(self.files, _BUNDLES[name]), caching)

    def page(self, name: str, other_hosts: Iterable[str] = (), **values: str) -> Response:
        """An HTML file, which may run only its own scripts and call only this service and `other_hosts`.

        Each of `values` takes the place of its name, written as __NAME__.
        """
        html = self.files[name]
        for placeholder, value in values.items():
            html = html.replace(f"__{placeholder.upper()}__", escape(value))
        scripts = ["'self'", *map(_script_hash, _INLINE_SCRIPT.findall(html))]
        policy = _POLICY.format(scripts=" ".join(scripts), hosts=" ".join(["'self'", *other_hosts]))
        headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache", "Referrer-Policy": "same-origin"}
        return Response(html, media_type="text/html", headers=headers)


@cache
def assets() -> Assets:
    root = Path(__file__).parents[1] / "static"
    paths = sorted(path for path in root.rglob("*") if path.suffix in (".css", ".html", ".js"))
    files = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return Assets({name: text.replace("__VERSION__", version) for name, text in files.items()}, version)


def _link(files: Mapping[str, str], entry: str) -> str:
    """One module with the entry's exports, in which each imported module is a function that has been called.

    It knows `import { names }`, the import of a style sheet, and `export` before a function, a class or a constant.
    """
    imports = {name: [_imported(name, found) for found in _IMPORT.finditer(text)] for name, text in files.items()}
    needed = [entry]
    for name in needed:
        needed += [other for other in imports[name] if other not in needed]
    *others, _ = TopologicalSorter({name: imports[name] for name in needed}).static_order()
    modules = [f'modules["{name}"] = (() => {{\n{_body(name, files[name])}\n}})();' for name in others]
    return "\n".join(["const modules = {};", *modules, _without_imports(entry, files[entry])])


def _body(name: str, text: str) -> str:
    if name.endswith(".css"):
        return f"const sheet = new CSSStyleSheet();\nsheet.replaceSync({json.dumps(text)});\nreturn sheet;"
    exported = ", ".join(found[2] for found in _EXPORT.finditer(text))
    return _EXPORT.sub(r"\1", _without_imports(name, text)) + f"return {{ {exported} }};"


def _without_imports(name: str, text: str) -> str:
    return _IMPORT.sub(lambda found: f'const {found[1]} = modules["{_imported(name, found)}"];', text)


def _imported(importer: str, statement: re.Match[str]) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), statement[2]))


def _script(text: str, caching: str) -> Response:
    # The widget imports its module from whichever site shows it.
    headers = {"Cache-Control": caching, "X-Content-Type-Options": "nosniff", "Access-Control-Allow-Origin": "*"}
    return Response(text, media_type="text/javascript", headers=headers)


def _script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
