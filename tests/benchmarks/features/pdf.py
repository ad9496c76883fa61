"""Reading PDFs: typed pages a second, the memory that 1,000 pages take, and the accuracy and time of OCR.

Memory is the peak of this process and its parser's together, while nothing is embedded or stored. Linux only.
The Chinese scan needs a Chinese font on the machine.
"""

import argparse
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path

from tests.benchmarks import ROOT
from youju import isolation
from youju_ingest.readers import read_paths


def prose(name, pattern):
    """The manual's own sentences, without their markup."""
    lines = (line for path in sorted(ROOT.glob(name)) for line in path.read_text().splitlines())
    plain = (re.sub(r"\]\(.*?\)|[][`*<>&]", "", line) for line in lines if not line.startswith(("|", " ", "#")))
    return " ".join(line for line in plain if re.search(pattern, line))


def typed_page(words, size):
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.platypus import Paragraph

    from tests.support.files.pdf_files import HEIGHT, WIDTH, font_for

    def draw(canvas):
        font = font_for(words)
        style = ParagraphStyle("", fontName=font, fontSize=size, leading=1.4 * size)
        style.wordWrap = None if font == "Helvetica" else "CJK"
        flow = Paragraph(words, style)
        flow.drawOn(canvas, 72, HEIGHT - 72 - flow.wrapOn(canvas, WIDTH - 144, HEIGHT)[1])

    return draw


def timed(path):
    started = time.perf_counter()
    (document,) = read_paths([path])
    return document.text, time.perf_counter() - started


def peak_megabytes():
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in (os.getpid(), isolation.call(os.getpid)))
    return sum(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) * 1024 / 1e6


def measure_book(path):
    """In a process of its own, which has not drawn the book."""
    text, seconds = timed(path)
    pages = text.count("\f") + 1
    print(f"Typed: {pages:,} pages of {len(text.split()) // pages} words, {pages / seconds:.0f} pages a second")
    print(f"Peak memory: {peak_megabytes():.0f} MB", flush=True)


def measure_scan(folder, name, words, unit):
    from PIL import Image

    from tests.support.files.pdf_files import drawn, picture, scan_of

    scan = scan_of(typed_page(words, 11), dpi=200).rotate(0.5, Image.Resampling.BICUBIC, fillcolor=255)
    scan.save(jpeg := io.BytesIO(), "JPEG", quality=60)
    (path := folder / f"{name}.pdf").write_bytes(drawn(picture(Image.open(jpeg))))
    text, seconds = timed(path)
    expected, found = (re.findall(unit, one) for one in (words, text))
    right = sum(block.size for block in SequenceMatcher(None, expected, found, autojunk=False).get_matching_blocks())
    print(f"OCR, {name}: {right / max(len(expected), len(found)):.1%} of {len(expected)} right, in {seconds:.1f} s")


def main(pages):
    from tests.support.files.pdf_files import drawn, notice, text

    english = [word for word in prose("docs/*.md", r"[a-z]+ [a-z]+ [a-z]+ [a-z]+").split() if word.isascii()]
    starts = (number * 37 % (len(english) - 550) for number in range(pages))
    book = [
        [text("Handbook", y=40), typed_page(" ".join(english[at : at + 550]), 10), text(str(number), x=290, y=810)]
        for number, at in enumerate(starts, 1)
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "book.pdf").write_bytes(drawn(*book))
        subprocess.run([sys.executable, "-m", __spec__.name, "--book", folder / "book.pdf"], check=True)
        notice().save(folder / "first.png")
        print(f"OCR, loading the engine and reading three lines: {timed(folder / 'first.png')[1]:.1f} s")
        measure_scan(folder, "English words", " ".join(english[:500]), r"\w+")
        chinese = re.sub("[ -~]", "", prose("README.zh-CN.md", "[一-鿿]{8}"))
        measure_scan(folder, "Chinese characters", chinese[:1300], "[一-鿿]")
        print(f"OCR, peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--book", type=Path, help="measure the reading of this PDF alone")
    options = parser.parse_args()
    measure_book(options.book) if options.book else main(options.pages)
