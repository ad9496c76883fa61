"""OpenDocument with its raised text marked, its hidden text and slides emptied, and the end of each slide shown."""

import io
import zipfile
from xml.etree.ElementTree import Element, SubElement, tostring

from youju_ingest.readers.documents.inline import lowered, raised
from youju_ingest.readers.documents.office.package import Package, attribute, tag
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError

SLIDE_END = "\ue0f0"

_NAMESPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}{}"


def prepared(content: bytes) -> tuple[bytes, bool]:
    """The file, and whether it has hidden content, deleted text or comments."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    package, names = Package(archive), archive.namelist()
    if b"encryption-data" in package.content("META-INF/manifest.xml"):
        raise UnreadableError(ENCRYPTED, "encrypted")
    body = package.xml("content.xml")
    parts = [package.xml("styles.xml"), body] if "styles.xml" in names else [body]
    styles = {attribute(one, "name"): one for part in parts for one in part.iterfind(".//{*}style")}
    has_hidden = False
    for element in list(body.iter()):
        has_hidden |= _rewrite(element, styles) or tag(element) in ("annotation", "deletion", "hidden-text")
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as copy:
        for name in names:
            if name == "mimetype" or name.endswith(".xml"):
                copy.writestr(name, tostring(body, "utf-8") if name == "content.xml" else package.content(name))
    return result.getvalue(), has_hidden


def _rewrite(element: Element, styles: dict[str | None, Element]) -> bool:
    """Return whether it was hidden."""
    style = styles.get(attribute(element, "style-name"))
    lineage = [style, styles.get(attribute(style, "parent-style-name"))] if style is not None else []

    def stated(name: str) -> str:
        values = (attribute(look, name) for one in lineage if one is not None for look in one)
        return next(filter(None, values), "")

    position = stated("text-position").partition(" ")[0]
    is_hidden = "none" in (stated("display"), attribute(element, "display")) or stated("visibility") == "hidden"
    if is_hidden:
        element[:], element.text = [], None
    elif tag(element) == "span" and element.text and position.rstrip("%") not in ("", "0"):
        element.text = (lowered if position.startswith(("sub", "-")) else raised)(element.text)
    if tag(element) == "page":
        end = element
        for space, name in (("drawing", "frame"), ("drawing", "text-box"), ("text", "p")):
            end = SubElement(end, _NAMESPACE.format(space, name))
        end.text = SLIDE_END
    return is_hidden
