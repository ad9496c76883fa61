"""The files under static/: the HTML, and the scripts that `make page` builds from functions/chat/web/."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

from fastapi import HTTPException, Response

_BUNDLES = ("page.js", "panel.js", "shop.js")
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
        return _script(self.files[name], caching)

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
    paths = sorted(path for path in root.iterdir() if path.suffix in (".html", ".js"))
    files = {path.name: path.read_text(encoding="utf-8") for path in paths}
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return Assets({name: text.replace("__VERSION__", version) for name, text in files.items()}, version)


def _script(text: str, caching: str) -> Response:
    # The widget imports its module from whichever site shows it.
    headers = {"Cache-Control": caching, "X-Content-Type-Options": "nosniff", "Access-Control-Allow-Origin": "*"}
    return Response(text, media_type="text/javascript", headers=headers)


def _script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
