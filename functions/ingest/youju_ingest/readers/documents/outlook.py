"""Outlook's MSG, rewritten as the MIME message that the mail reader knows."""

from dataclasses import replace
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.policy import default
from email.utils import format_datetime

from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants
from oxmsg.storage import Storage

_RECIPIENTS = {1: "To", 2: "Cc", 3: "Bcc"}
# Names are kept as text: a parser of addresses would refuse or rewrite many of them.
_HEADERS = HeaderRegistry()
for _name in ("from", "to", "cc", "bcc"):
    _HEADERS.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_PICTURES = (".png", ".jpg", ".jpeg", ".gif")
_PROPERTIES = "__properties_version1.0"
_ATTACHED_MESSAGE = "__substg1.0_3701000D"


def as_mime(content: bytes) -> bytes:
    with OleFileIO(content) as container:
        return _mime(Storage.from_ole(container)).as_bytes()


def _mime(storage: Storage) -> EmailMessage:
    message, mime = Message(storage), EmailMessage(default.clone(header_factory=_HEADERS))
    for name, value in _headers(message).items():
        if value:
            mime[name] = " ".join(value.split())
    if html := message.html_body:
        mime.set_content(html, subtype="html")
    else:
        mime.set_content(message.body or "")
    for attached in storage.iter_attachment_storages():
        _attach(mime, attached)
    return mime


def _headers(message: Message) -> dict[str, str | None]:
    people: dict[str, list[str]] = {name: [] for name in _RECIPIENTS.values()}
    for one in message.recipients:
        kind = _RECIPIENTS.get(one.properties.int_prop_value(constants.PID_RECIPIENT_TYPE) or 1, "Bcc")
        people[kind].append(_person(one.name, one.email_address))
    stated = message.properties.str_prop_value
    address = stated(constants.PID_SENDER_SMTP_ADDRESS) or stated(constants.PID_SENDER_EMAIL_ADDRESS)
    date = message.sent_date or message.properties.date_prop_value(constants.PID_MESSAGE_DELIVERY_TIME)
    return {
        "Subject": message.subject,
        "From": _person(stated(constants.PID_SENDER_NAME) or "", address or "") or message.sender,
        "Date": format_datetime(date) if date else None,
        **{name: ", ".join(listed) for name, listed in people.items()},
    }


def _person(name: str, address: str) -> str:
    """Within one company, Exchange gives a path in its directory for an address."""
    return name if "@" not in address else address if name in ("", address) else f"{name} <{address}>"


def _attach(mime: EmailMessage, storage: Storage) -> None:
    attachment = Attachment(storage)
    stated = attachment.properties.str_prop_value
    name = attachment.file_name or stated(constants.PID_ATTACH_FILENAME) or stated(constants.PID_DISPLAY_NAME)
    name = " ".join((name or "attachment").split())
    inner = next((one for one in storage.storages if one.name == _ATTACHED_MESSAGE), None)
    if inner and any(stream.name == _PROPERTIES for stream in inner.streams):
        # An attached message's properties have a shorter header than a file's, which is all that the library knows.
        streams = (
            replace(one, bytes_=bytes(len(one.bytes_) % 16) + one.bytes_) if one.name == _PROPERTIES else one
            for one in inner.streams
        )
        mime.add_attachment(_mime(replace(inner, streams=tuple(streams))), filename=name)
    elif content := attachment.file_bytes:
        is_inline = stated(constants.PID_ATTACH_CONTENT_ID) and name.lower().endswith(_PICTURES)
        if not is_inline:
            mime.add_attachment(content, "application", "octet-stream", filename=name)
