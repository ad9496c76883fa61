"""Reading bytes as an upload would, and small files of each binary format built in code."""

import io
import json
import zipfile

from youju.sources import Conversation, Document, Unread
from youju_ingest.readers import read_stream


def read(content, name):
    return list(read_stream(io.BytesIO(content.encode() if isinstance(content, str) else content), name))


def _only(kind, content, name):
    [item] = read(content, name)
    assert isinstance(item, kind), item
    return item


def document(content, name):
    return _only(Document, content, name)


def conversation(content, name):
    return _only(Conversation, content, name)


def refusal(content, name, status="failed"):
    unread = _only(Unread, content, name)
    assert (unread.id, unread.status) == (name, status), unread
    return unread.reason


def said(chat):
    return [(message.role, message.content) for message in chat.messages]


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def saved(office_file):
    buffer = io.BytesIO()
    office_file.save(buffer)
    return buffer.getvalue()


PICTURE = None


def pdf(*pages, trailer="", named_characters=True):
    """A PDF with each page's lines in a font that is not embedded. PICTURE stands for a scanned page."""
    characters = sorted({character for lines in pages for line in lines or [] for character in line})
    codes = {character: f"{code:04X}" for code, character in enumerate(characters, 1)}
    names = "".join(f"1 beginbfchar <{code}> <{ord(one):04X}> endbfchar\n" for one, code in codes.items())
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{6 + 2 * at} 0 R' for at in range(len(pages)))}] >>",
        "<< /Type /Font /Subtype /Type0 /BaseFont /F /Encoding /Identity-H /DescendantFonts [4 0 R]"
        f"{' /ToUnicode 5 0 R' * named_characters} >>",
        "<< /Type /Font /Subtype /CIDFontType2 /BaseFont /F /CIDToGIDMap /Identity "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>",
        _stream(f"begincmap\n1 begincodespacerange <0000> <FFFF> endcodespacerange\n{names}endcmap"),
    ]
    for lines in pages:
        shown = " ".join(f"<{''.join(map(codes.get, line))}> Tj T*" for line in lines or [])
        picture = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            _stream(picture if lines is PICTURE else f"BT /F 8 Tf 14 TL 20 760 Td {shown} ET"),
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{end}".encode()


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"
