"""The picture that a page names by a relative path, or holds as data. Nothing is fetched."""

import base64
import posixpath
import re
from urllib.parse import unquote

from youju_ingest.readers.files import File

_DATA = re.compile(r"data:image/(?!svg)[\w+.-]+;base64,")
_NOT_RELATIVE = re.compile(r"[/\\]|[a-zA-Z][\w+.-]*:")
_PICTURE = re.compile(r".*\.(?:png|jpe?g|webp|gif|bmp|tiff?)", re.IGNORECASE)


def content(page: File, source: str) -> bytes | None:
    """None where Youju does not look: on a site, or for another format. Raises if the picture should be there."""
    if data := _DATA.match(source):
        return base64.b64decode(unquote(source[data.end() :]) + "==")
    path = unquote(re.split("[?#]", source)[0])
    if page.siblings is None or _NOT_RELATIVE.match(path) or not _PICTURE.fullmatch(path):
        return None
    if file := page.siblings(posixpath.normpath(posixpath.join(page.name.parent, path.replace("\\", "/")))):
        return file.content()
    raise FileNotFoundError(path)
