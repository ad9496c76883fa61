"""Which office format a zip or a compound file holds."""

import zipfile
from collections.abc import Callable
from dataclasses import replace

from youju.sources import Document
from youju_ingest.readers.documents.markup import epub
from youju_ingest.readers.documents.office import converted, slides, word
from youju_ingest.readers.documents.office.package import Package
from youju_ingest.readers.documents.sheets import workbook
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError
from youju_ingest.readers.files import File

_COMPOUND_FILE_MARK = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OLD_SLIDES = "In a .ppt file, raised figures read as plain ones. Save it as PPTX."


def read_package(file: File, archive: zipfile.ZipFile, embedded: Callable[[bytes, str], str]) -> Document | None:
    """None for an ordinary archive."""
    package = Package(archive)
    media_type = package.content("mimetype") if "mimetype" in package else b""
    if "META-INF/container.xml" in package and (b"epub" in media_type or file.suffix == ".epub"):
        return epub.read(file, package)
    if "[Content_Types].xml" not in package and "META-INF/manifest.xml" not in package:
        return None
    match package.main_part.partition("/")[0] or media_type.rpartition(b".")[2].decode().partition("-")[0].strip():
        case "word":
            return word.read(file, package, embedded)
        case "ppt":
            return slides.read(file, package)
        case "xl" | "spreadsheet":
            return workbook.read(file)
        case "text":
            return converted.read(file, "odt")
        case "presentation":
            return converted.read(file, "odp")
    raise UnreadableError(
        "This kind of office document is not supported. Save it as DOCX, PPTX, XLSX or PDF.", "unsupported"
    )


def read_binary(file: File, head: bytes) -> Document | None:
    """RTF, and the compound files of Office 97, which also hold newer files that have a password."""
    if head.lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"{\\rtf"):
        return converted.read(file, "rtf")
    names = _compound_parts(file, head)
    if "encryptedpackage" in names:
        raise UnreadableError(ENCRYPTED, "encrypted")
    if "worddocument" in names:
        return replace(converted.read(file, "doc"), warning=word.OBJECTS_UNREAD if "objectpool" in names else None)
    if "powerpoint document" in names:
        return replace(converted.read(file, "ppt"), warning=_OLD_SLIDES)
    if names & {"workbook", "book"}:
        return workbook.read(file)
    return None


def is_outlook_message(file: File, head: bytes) -> bool:
    return "__properties_version1.0" in _compound_parts(file, head)


def _compound_parts(file: File, head: bytes) -> set[str]:
    if not head.startswith(_COMPOUND_FILE_MARK):
        return set()
    import olefile

    with file.open() as stream:
        return {path[0].lower() for path in olefile.OleFileIO(stream).listdir()}
