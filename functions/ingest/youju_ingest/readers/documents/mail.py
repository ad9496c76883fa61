"""MIME files: an e-mail with its attachments, a mailbox of them, or a web page saved as one file (MHTML)."""

import email
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import cast

from youju import isolation
from youju.sources import Document
from youju_ingest.readers import encodings
from youju_ingest.readers.documents import html
from youju_ingest.readers.files import File, digest

_HEADERS = re.compile(r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)++")
_SEPARATOR = re.compile(rb"(?m)^From \S+ .*\d:\d\d.*\n(?=[\w-]+:)")
# Mail programs name the narrow character set and send the wide one.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949"}


def recognises(file: File) -> bool:
    """By its bytes, since its parts may each have another encoding."""
    with file.open() as stream:
        headers = _HEADERS.match(stream.read(2**16).decode("latin-1").removeprefix("ï»¿").lstrip())
    if not headers or file.suffix in (".eml", ".mht", ".mhtml", ".mbox"):
        return bool(headers)
    names = set(re.findall(r"(?m)^[\w-]+", headers[0].lower()))
    return {"mime-version", "content-type"} <= names or {"message-id", "from", "date"} <= names


def read(file: File) -> Iterable[Document | File]:
    """Yields a message, and after it its attachments for the readers of their formats. Of a mailbox, its messages."""
    content = file.content().removeprefix(b"\xef\xbb\xbf").lstrip()
    sources = _SEPARATOR.split(content)[1:] if _SEPARATOR.match(content) else []
    if len(sources) > 1 or (sources and file.suffix == ".mbox"):
        named = {digest(source.rstrip().decode("latin-1")): source for source in sources}
        return (File.from_stream(io.BytesIO(source), f"{file.id}/{name}.eml") for name, source in named.items())
    # In a message that was copied from a screen, the line that ends the headers may hold spaces.
    message = email.message_from_bytes(re.sub(rb"(?m)^[ \t]++(?=\r?$)", b"", content))
    was_sent = "@" in _header(message["From"]) or "To" in message
    if message.get_content_type() in ("multipart/related", "text/html") and not was_sent:
        page = next((part for part in message.walk() if part.get_content_type() == "text/html"), message)
        address = str(message["Snapshot-Content-Location"] or page["Content-Location"])
        return [html.read_page(_text(page), file.id, address if address.startswith("http") else None, file.name.stem)]
    return _message(message, file)


def read_outlook(file: File) -> Iterator[Document | File]:
    from youju_ingest.readers.documents import outlook

    return _message(email.message_from_bytes(isolation.call(outlook.as_mime, file.content())), file)


def _message(message: Message, file: File) -> Iterator[Document | File]:
    subject = _header(message["Subject"])
    attachments: list[Message] = []
    body = list(_body(message, attachments))
    files: dict[str, File] = {}
    for part in attachments:
        name = _header(part.get_filename()).replace("\\", "/").rpartition("/")[2] or "attachment"
        name = f"{len(files) + 1}-{name}" if name in files else name
        files[name] = File.from_stream(io.BytesIO(_payload(part)), f"{file.id}/{name}")
    stated = {name: _header(message[name]) for name in ("From", "To", "Cc", "Date")} | {"Attachments": ", ".join(files)}
    head = "\n".join(f"- {name}: {value}" for name, value in stated.items() if value)
    text = "\n\n".join(filter(None, [subject and f"# {subject}", head, *body]))
    # Its attachments are judged as sources of their own, so whatever they keep back is in this file too.
    pages = (_payload(part).decode("latin-1") for part in message.walk() if part.get_content_type() == "text/html")
    has_hidden = bool(files or message["Bcc"]) or any(map(html.hides, pages))
    yield Document(file.id, text, subject or file.name.stem, created_at=_date(stated["Date"]), has_hidden=has_hidden)
    yield from files.values()


def _body(part: Message, attachments: list[Message]) -> Iterator[str]:
    kind = part.get_content_type()
    if part.is_multipart() and kind.startswith("multipart/"):
        parts = cast(list[Message], part.get_payload())
        if kind == "multipart/alternative":  # The richest comes last, and only HTML keeps tables and struck text.
            texts = ("\n\n".join(_body(one, attachments)).strip() for one in reversed(parts))
            yield next(filter(None, texts), "")
        else:
            yield from (text for one in parts for text in _body(one, attachments))
    elif kind in ("text/plain", "text/html") and not part.get_filename():
        yield html.to_markdown(_text(part)) if kind == "text/html" else _unwrapped(part)
    elif kind == "message/rfc822" or (part.get_filename() and not _is_decoration(part)):
        attachments.append(part)


def _is_decoration(part: Message) -> bool:
    is_inline = part.get_content_maintype() == "image" and part.get_content_disposition() != "attachment"
    return (is_inline and "Content-ID" in part) or part.get_content_subtype().endswith("signature")


def _unwrapped(part: Message) -> str:
    text = _text(part)
    if str(part.get_param("format")).lower() == "flowed":
        text = re.sub(r"(?<!\n--) \n(?=[^\n>])", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text)
    return text.strip()


def _payload(part: Message) -> bytes:
    if part.is_multipart():
        return cast(list[Message], part.get_payload())[0].as_bytes()
    return cast(bytes, part.get_payload(decode=True))


def _text(part: Message) -> str:
    return _decoded(_payload(part), part.get_content_charset())


def _decoded(data: bytes, charset: str | None) -> str:
    with suppress(LookupError, UnicodeError):
        return data.decode(_SUPERSETS.get(charset or "", charset or "unstated")).replace("\r\n", "\n")
    return encodings.decode(data, encodings.detect(io.BytesIO(data)) or "utf-8")


def _header(value: str | None) -> str:
    words = (word if isinstance(word, str) else _decoded(word, charset) for word, charset in decode_header(value or ""))
    return " ".join("".join(words).split())


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
