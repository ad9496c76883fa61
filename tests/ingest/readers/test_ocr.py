import io
import random
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.files import document, pdf, refusal
from tests.support.files.pdf_files import NOTICE, drawn, manual, notice, pasted, picture, scan_of, table, text
from tests.support.models.server import ModelServer, Reply
from youju.errors import ProviderUnavailableError
from youju.runtime import Runtime
from youju.settings import Settings
from youju.sources import PAGE_BREAK
from youju_ingest.readers import ocr
from youju_ingest.readers.ocr import scans


@pytest.fixture(autouse=True)
def coarse_rendering(monkeypatch):
    """The tests' pages have large type, and the time of OCR grows with the pixels."""
    monkeypatch.setattr("youju_ingest.readers.pdf.reader.PIXELS", 500_000)


def saved(image, kind="PNG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def noise(size=(300, 400)):
    return Image.frombytes("L", (30, 40), random.Random(1).randbytes(1200)).resize(size, Image.Resampling.BICUBIC)


def test_only_the_scanned_page_is_recognised_and_it_keeps_its_place():
    seen = []
    with ocr.reporting(seen.append):
        handbook = document(manual(), "a.pdf")
    _, typed, scanned = handbook.text.split(PAGE_BREAK)
    assert "| Glacier G5 | 420 litres | 44 dB | 5 years |" in typed
    assert scanned.replace("#", "").split() == NOTICE
    assert (handbook.unreadable_pages, handbook.warning) == ((), None)
    assert seen == [ocr.Progress("a.pdf", 0, 1, None), ocr.Progress("a.pdf", 1, 1, 0)]


@pytest.mark.parametrize("angle", [3, 180, 270])
def test_a_photograph_is_read_however_it_was_held(angle):
    photograph = notice().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    found = document(saved(photograph, "JPEG"), "notice.jpg")
    assert (found.text.replace("#", "").split(), found.paged) == (NOTICE, False)
    assert found.original.has_pages and [line.text for line in found.scanned_lines] == NOTICE
    for line in found.scanned_lines:
        box = [edge * side for edge, side in zip(line[2:], photograph.size * 2, strict=True)]
        photograph.paste(255, [round(edge) for edge in box])
    assert photograph.getextrema()[0] > 128


def test_a_scanned_table_keeps_its_rows():
    rows = [["Part", "Care", "Price"], ["Pump", "Drain it before\nthe first frost", "48"], ["Hose", "Coil it", "12"]]
    scan = scan_of(table(rows, x=20, y=20)).crop((0, 0, 480, 240)).rotate(1, Image.Resampling.BICUBIC, fillcolor=255)
    assert document(saved(scan), "a.png").text.split("\n")[2:] == [
        "| Pump | Drain it before the first frost | 48 |",
        "| Hose | Coil it | 12 |",
    ]


def test_scanned_columns_are_read_one_after_the_other():
    left = "The ferry leaves the north pier\nevery forty minutes and takes\nbicycles at no further charge."
    right = "In winter the last crossing is\nat six unless the wind is too\nstrong for the boat to moor."
    scan = scan_of([text(left, x=10, y=30), text(right, x=176, y=30)]).crop((0, 0, 700, 160))
    assert document(saved(scan), "a.png").text.split() == f"{left} {right}".split()


def test_a_tiffs_illegible_pages_are_named_and_its_blank_ones_are_not():
    others = [noise(), noise(), Image.new("L", (300, 400), 255)]
    fax = document(saved(notice(), "TIFF", save_all=True, append_images=others), "fax.tif")
    assert NOTICE[1] in fax.text.split(PAGE_BREAK)[0]
    assert (fax.unreadable_pages, fax.warning) == ((2, 3), "Pages 2-3 were not read: OCR gave no legible text.")


def test_dark_text_on_a_transparent_ground_is_read():
    lettering = Image.new("RGBA", notice().size)
    lettering.putalpha(notice().point(lambda shade: 255 - shade))
    assert NOTICE[1] in document(saved(lettering), "a.png").text


def test_what_shows_no_text_gives_no_document():
    assert "no legible text" in refusal(saved(noise()), "cloud.png", "skipped")
    assert "Page 1 was not read" in refusal(drawn(picture(noise())), "a.pdf")
    assert "garbled" in refusal(pdf(["本产品的保修期为两年，自购买之日起计算。"], named_characters=False), "a.pdf")


@pytest.mark.parametrize(
    ("mode", "size"), [("RGB", (48, 48)), ("RGB", (200, 60)), ("RGB", (512, 512)), ("RGBA", (600, 600))]
)
def test_an_icon_is_not_put_through_ocr(mode, size):
    seen = []
    with ocr.reporting(seen.append):
        assert "icon" in refusal(saved(noise(size).convert(mode)), "logo.png", "skipped")
    assert not seen


def test_the_background_of_slides_is_not_put_through_ocr():
    seen = []
    with ocr.reporting(seen.append):
        slides = document(drawn(*([picture(noise()), text(title, y=300)] for title in ("Goals", "Risks"))), "a.pdf")
    assert (slides.text, seen) == (f"Goals{PAGE_BREAK}Risks", [])


def test_a_typed_pdf_loads_no_engine(tmp_path):
    (tmp_path / "a.pdf").write_bytes(drawn(text("Typed")))
    script = (
        "import sys, pathlib; from youju import isolation; from youju_ingest.readers import read_paths\n"
        "print(next(iter(read_paths([pathlib.Path('a.pdf')]))).text)\n"
        "loaded = \"sorted({'cv2', 'onnxruntime', 'rapidocr'} & set(__import__('sys').modules))\"\n"
        "print(eval(loaded), isolation.call(eval, loaded))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "Typed\n[] []\n"


@pytest.fixture
def server(monkeypatch):
    """A hosted model, where the engine is not installed, as on Lambda."""
    monkeypatch.setattr(scans, "find_spec", lambda name: None)
    with ModelServer() as server:
        yield server


def on_lambda(settings, seconds_left=lambda: 900, is_request=False, database=None):
    runtime = Runtime(Settings(**settings), database)
    return ocr.deployed(lambda: runtime, seconds_left, is_request)


def scanned(count):
    return drawn(*[picture(notice())] * count)


def test_on_lambda_the_model_reads_the_scanned_page(server):
    server.chat.always("```markdown\n# 仓库通知\n```")
    with on_lambda(server.settings, lambda: 27, is_request=True):
        assert document(manual(), "a.pdf").text.split(PAGE_BREAK)[2] == "# 仓库通知"
    (request,) = server.chat.requests
    assert "data:image/jpeg;base64," in str(request.body)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("NO_TEXT"), "no legible text"),
        (Reply("The first half", finish="length"), "no legible text"),
        (Reply(status=400, body={"error": {"message": "no images"}}), "refused the picture"),
    ],
)
def test_a_page_that_the_model_does_not_read_is_named(server, reply, cause):
    server.chat.always(reply)
    with on_lambda(server.settings):
        handbook = document(manual(), "a.pdf")
    assert handbook.unreadable_pages == (3,) and cause in handbook.warning


@pytest.mark.parametrize(("reply", "pages"), [("仓库通知", (3,)), ("Depot notice", ())])
def test_nova_is_not_trusted_with_chinese(server, reply, pages):
    server.chat.always(reply)
    with on_lambda(server.settings | {"llm_model": "us.amazon.nova-pro-v1:0"}):
        handbook = document(manual(), "a.pdf")
    assert (handbook.unreadable_pages, reply in handbook.text) == (pages, not pages)
    assert not pages or "YOUJU_LLM_MODEL" in handbook.warning


def test_a_request_keeps_the_text_of_a_document_whose_pictures_it_has_no_time_for(server):
    pages = ([text(f"Step {step} " * 20), pasted(notice().rotate(step))] for step in range(9))
    with on_lambda(server.settings, lambda: 27, is_request=True):
        guide = document(drawn(*pages), "a.pdf")
    assert "Step 8" in guide.text and "9 of its pictures" in guide.warning and "/uploads" in guide.warning


def test_an_outage_of_the_model_is_raised_so_that_the_file_is_tried_again(server):
    server.chat.always(Reply(status=401, body={"error": {"message": "bad key"}}))
    with on_lambda(server.settings), pytest.raises(ProviderUnavailableError):
        document(manual(), "a.pdf")


def test_without_a_model_the_setting_is_named(server, database):
    with on_lambda({}, database=database):
        handbook = document(manual(), "a.pdf")
        assert "YOUJU_LLM_MODEL" in handbook.warning and handbook.transient
        assert "YOUJU_LLM_MODEL" in refusal(scanned(1), "a.pdf")


def test_a_request_refuses_a_long_scan_at_once_and_says_where_to_send_it(server):
    with on_lambda(server.settings, lambda: 27, is_request=True):
        assert "/uploads" in refusal(scanned(9), "a.pdf")
    assert not server.chat.requests


def test_the_worker_names_the_pages_that_it_has_no_time_for(server):
    with on_lambda(server.settings, lambda: 100 if server.chat.requests else 900):
        book = document(scanned(10), "a.pdf")
    assert (book.unreadable_pages, book.warning) == (
        (9, 10),
        "Pages 9-10 were not read: OCR ran out of time. Split the file.",
    )
