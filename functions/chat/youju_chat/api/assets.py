"""The files under static/, served as they are written."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from fastapi import HTTPException, Response

_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript"}
_INLINE_SCRIPT = re.compile(r"<script>(.*?)</script>", re.DOTALL)
_POLICY = (
    "default-src 'none'; script-src {scripts}; connect-src {hosts}; style-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@dataclass(frozen=True, slots=True)
class Assets:
    """`version` is a digest of all files. It stands in their addresses, so that a browser fetches each only once."""

    files: Mapping[str, str]
    version: str

    def file(self, name: str, version: str | None = None) -> Response:
        if name not in self.files:
            raise HTTPException(404)
        return Response(
            self.files[name],
            media_type=_MEDIA_TYPES[PurePosixPath(name).suffix],
            headers={
                "Cache-Control": "public, max-age=31536000, immutable" if version == self.version else "no-cache",
                "X-Content-Type-Options": "nosniff",
                # The widget imports its modules from whichever site shows it.
                "Access-Control-Allow-Origin": "*",
            },
        )

    def page(self, name: str, other_hosts: Iterable[str] = ()) -> Response:
        """An HTML file, which may run only its own scripts and call only this service and `other_hosts`."""
        html = self.files[name]
        scripts = ["'self'", *map(_script_hash, _INLINE_SCRIPT.findall(html))]
        policy = _POLICY.format(scripts=" ".join(scripts), hosts=" ".join(["'self'", *other_hosts]))
        headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache", "Referrer-Policy": "same-origin"}
        return Response(html, media_type="text/html", headers=headers)


@cache
def assets() -> Assets:
    root = Path(__file__).parents[1] / "static"
    paths = sorted(path for path in root.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return Assets({name: text.replace("__VERSION__", version) for name, text in files.items()}, version)


def _script_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
