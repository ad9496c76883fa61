"""A page picture beside PDFium's own rendering, and the memory that a large file takes on its way in and out:
`python -m tests.benchmarks.features.originals [MEGABYTES] [PDF]`.
"""

import hashlib
import math
import os
import resource
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import pypdfium2 as pdfium

from tests.benchmarks import corpus
from tests.benchmarks.scale.library import runtime_for, scratch_database
from tests.benchmarks.timing import report, seconds
from tests.support.files import pdf_files
from tests.support.service import build_app, served
from youju.db.sources.originals import Originals
from youju.originals.addresses import Citation, page_url
from youju.originals.drawing import PIXELS
from youju_cli.postgres.server import EmbeddedServer

_PAGES = 20
_ROUNDS = 3


def compare_pages(client, database, content):
    """Over HTTP, with 1,200 characters marked. PDFium opens the file and renders the page at the same size."""
    client.post("/api/knowledge/a/files", files={"file": ("a.pdf", content)}).raise_for_status()

    def render(number):
        with pdfium.PdfDocument(content) as document:
            page = document[number - 1]
            page.render(scale=math.sqrt(PIXELS / math.prod(page.get_size()))).to_pil()

    ours, theirs = [], []
    for number in [*range(1, min(len(pdfium.PdfDocument(content)), _PAGES) + 1)] * _ROUNDS:
        original = Originals(database).find([("a", "a.pdf", number)])[0].original
        token = Citation.of(original.page_text, original.page_text[:1200], []).token(original)
        address = page_url("a", "a.pdf", number, token)
        ours.append(seconds(lambda address=address: client.get(address).raise_for_status()))
        theirs.append(seconds(lambda number=number: render(number)))
    ours, theirs = median(ours) * 1000, median(theirs) * 1000
    report("A marked page", f"{ours:.0f} ms, PDFium alone {theirs:.0f} ms: {ours / theirs:.1f}x")


def measure_large_file(client, folder, megabytes):
    """The growth of this process's peak memory. It holds both the service and its client."""
    body, mark, trailer = pdf_files.drawn(pdf_files.text("A large file.")).rpartition(b"startxref")
    with (path := Path(folder, "large.pdf")).open("wb") as file:
        file.write(body)
        file.writelines(b"%" + os.urandom(499_999).hex().encode() + b"\n" for _ in range(megabytes))
        file.write(mark + trailer)
    client.post("/api/knowledge/a/files", files={"file": ("small.pdf", body + mark + trailer)}).raise_for_status()
    received, before = hashlib.sha256(), _peak_megabytes()

    def download():
        with client.stream("GET", "/api/knowledge/a/originals/large.pdf") as reply:
            for part in reply.iter_bytes():
                received.update(part)

    with path.open("rb") as file:
        inward = seconds(lambda: client.post("/api/knowledge/a/files", files={"file": file}).raise_for_status())
        outward = seconds(download)
        file.seek(0)
        assert received.digest() == hashlib.file_digest(file, "sha256").digest()
    grown = _peak_megabytes() - before
    report(f"A file of {megabytes} MB", f"in {inward:.1f} s, out {outward:.1f} s, peak memory {grown:+.0f} MB")


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


def _typed_pages():
    texts = (" ".join(document.text.split()) for document in corpus.documents("pages", _PAGES, 10))
    pages = ("\n".join(text[at : at + 85] for at in range(0, 85 * 45, 85)) for text in texts)
    return pdf_files.drawn(*map(pdf_files.text, pages))


def main(megabytes="100", pdf=None):
    with TemporaryDirectory() as home, EmbeddedServer(Path(home)) as server, scratch_database(server) as url:
        runtime = runtime_for(url, corpus.InstantEmbedder())
        with served(build_app(runtime)) as site, httpx.Client(base_url=site, timeout=600) as client:
            measure_large_file(client, home, int(megabytes))
            compare_pages(client, runtime.database, Path(pdf).read_bytes() if pdf else _typed_pages())
        runtime.database.release()


if __name__ == "__main__":
    main(*sys.argv[1:])
