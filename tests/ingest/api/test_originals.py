"""Keeping the files that sources came from, and serving them, their pages and their pictures."""

import io
import random
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.files import pdf_files
from tests.support.service import add_documents, bearer, client_for
from youju.db.keys import Keys
from youju.originals.matching import PageCharacters
from youju.originals.objects import Objects
from youju.s3 import BucketUnavailableError
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.s3.worker import Worker
from youju_ingest.connectors.service import ConnectorService
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.connectors.targets import NewConnector, spec_of

NOTE = "# 退货\r\n\r\n七天内可以退货。".encode("gb18030")
WARRANTY = "The warranty of the Glacier freezer lasts five years."
SALARIES = "Porters earn 3,100 euros each month, and drivers somewhat more than that for every night shift."
QUESTION = {"message": "How long does the warranty of the Glacier freezer last?", "knowledge": ["kb"]}


def handbook(warranty=WARRANTY):
    """The warranty's baseline is 400 points below the top of page 2, in a section of its own."""
    return pdf_files.drawn(
        pdf_files.text("This handbook describes the depot."),
        [
            pdf_files.text("Salaries", size=18),
            pdf_files.text("\n".join([SALARIES] * 14), y=150),
            pdf_files.text("Service", y=370, size=18),
            pdf_files.text(warranty, y=400),
        ],
    )


def upload(client, name, content, base="kb"):
    [outcome] = client.post(f"/api/knowledge/{base}/files", files={"file": (name, content)}).json()["sources"]
    return outcome


def listed(client, **options):
    return client.get("/api/knowledge/kb/sources", **options).json()["sources"]


def stored_files(runtime):
    with runtime.database.connection() as connection:
        return connection.execute("SELECT count(*) FROM files").fetchone()[0]


def key(runtime, role="chat", **rights):
    return bearer(Keys(runtime.database).create(f"{role} {random.random()}", role, **rights)[0])


def marked(reply):
    """The box around the marks, in fractions of the picture."""
    assert reply.headers["content-type"] == "image/jpeg", reply.text
    pixels = np.asarray(Image.open(io.BytesIO(reply.content)), dtype=int)
    ys, xs = np.nonzero((pixels[..., 0] > 230) & (pixels[..., 2] < 140))
    height, width, _ = pixels.shape
    return (xs.min() / width, ys.min() / height, xs.max() / width, ys.max() / height) if len(xs) else None


def test_equal_content_is_kept_once_and_goes_with_its_last_source(client, runtime):
    large = handbook().replace(b"%%EOF", b"%" + random.Random(1).randbytes(1_200_000).hex().encode() + b"\n%%EOF")
    for name in ("a.md", "说明/b 100%?.md"):
        upload(client, name, NOTE)
    upload(client, "a.md", NOTE, base="other")
    assert [client.get(source["original_url"]).content for source in listed(client)] == [NOTE, NOTE]
    assert client.get("/api/knowledge/kb/originals").json() == {"kept": True, "files": 1, "bytes": len(NOTE)}

    upload(client, "a.md", large)
    assert client.get(client.get("/api/knowledge/kb/sources/a.md").json()["original_url"]).content == large
    upload(client, "a.md", "A third version.")
    assert stored_files(runtime) == 2
    client.delete("/api/knowledge/kb/sources/a.md")
    assert stored_files(runtime) == 1
    client.delete("/api/knowledge/kb")
    assert client.get("/api/knowledge/other/originals/a.md").content == NOTE
    client.delete("/api/knowledge/other")
    assert stored_files(runtime) == 0


def test_writers_and_deleters_of_the_same_content_lose_nothing(client, runtime):
    def churn(base):
        for turn in range(12):
            upload(client, "a.md", content := f"Version {turn % 2}", base)
            assert client.get(f"/api/knowledge/{base}/originals/a.md").text == content
            if turn % 3 == 2:
                client.delete(f"/api/knowledge/{base}/sources/a.md").raise_for_status()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(churn, "abc"))
    assert stored_files(runtime) == 0


def test_a_failed_version_leaves_the_original_and_a_text_written_over_it_does_not(client, runtime):
    upload(client, "a.pdf", handbook())
    assert upload(client, "a.pdf", handbook()[:500])["status"] == "failed"
    assert client.get("/api/knowledge/kb/originals/a.pdf").content == handbook()
    add_documents(client, "kb", {"id": "a.pdf", "text": "Typed in."})
    assert client.get("/api/knowledge/kb/originals/a.pdf").json()["error"]["code"] == "original_not_found"
    assert stored_files(runtime) == 0


def test_a_source_without_an_original_gets_it_with_nothing_embedded_and_it_can_be_turned_off(runtime, make_runtime):
    off, on = client_for(make_runtime(keep_originals=False)), client_for(runtime)
    upload(off, "a.md", NOTE)
    assert listed(off)[0]["original_url"] is None
    assert off.get("/api/knowledge/kb/originals").json() == {"kept": False, "files": 0, "bytes": 0}
    embedded = runtime.embedder.embedded

    assert upload(on, "a.md", NOTE)["status"] == "unchanged"
    assert on.get(listed(on)[0]["original_url"]).content == NOTE
    assert runtime.embedder.embedded == embedded
    upload(off, "a.md", NOTE)
    assert stored_files(runtime) == 0


@pytest.mark.parametrize("way", ["command", "--url", "connector"])
def test_every_way_in_keeps_the_file(youju, client, runtime, make_runtime, serve, tmp_path, way):
    (tmp_path / "a.pdf").write_bytes(handbook())
    if way == "connector":
        record = ConnectorService(runtime).add("kb", spec_of(NewConnector(target=str(tmp_path)), local=True))
        Runner(make_runtime(keep_originals=False)).run(record.id, only_if_wanted=False)
        with runtime.database.connection() as connection:
            connection.execute("UPDATE origin_items SET reader = 2")  # As an earlier release left them.
        embedded = runtime.embedder.embedded
        Runner(runtime).run(record.id, only_if_wanted=False)
        assert runtime.embedder.embedded == embedded
    else:
        youju("ingest", tmp_path / "a.pdf", "-k", "kb", *(("--url", serve(runtime)) if way == "--url" else ()))
    (tmp_path / "a.pdf").unlink()
    [source] = listed(client)
    assert client.get(source["original_url"]).content == handbook()
    assert marked(client.get(source["page_image_url"])) is None


@pytest.mark.slow
def test_a_backup_holds_the_originals(installed, tmp_path):
    (tmp_path / "a.md").write_bytes(NOTE)
    installed("ingest", tmp_path / "a.md", "-k", "kb").succeeded()
    installed("backup", tmp_path / "a.dump").succeeded()
    restored = installed.using(YOUJU_HOME=str(tmp_path / "restored"))
    restored("restore", tmp_path / "a.dump").succeeded()
    with restored.serving() as (_, url), httpx.Client(base_url=url, timeout=60) as client:
        assert client.get(listed(client)[0]["original_url"]).content == NOTE


def test_with_a_bucket_the_file_lies_there_and_a_failed_deletion_is_made_up_for(aws, make_runtime, monkeypatch):
    client = client_for(runtime := make_runtime(bucket=aws.bucket))

    def objects():
        return aws.s3.list_objects_v2(Bucket=aws.bucket, Prefix="originals/")["KeyCount"]

    aws.put("knowledge/kb/a.pdf", handbook())
    Worker(runtime).handle(aws.queued(), Invocation(SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000)))
    upload(client, "b.pdf", handbook())
    upload(client, "c.md", NOTE)
    assert objects() == 2
    source = listed(client)[0]
    download = httpx.get(client.get(source["original_url"], follow_redirects=False).headers["location"])
    assert download.content == handbook()
    assert download.headers["content-disposition"] == "attachment; filename*=UTF-8''a.pdf"
    assert marked(client.get(source["page_image_url"])) is None

    def refuse(*_):
        raise BucketUnavailableError("S3 is away.")

    with monkeypatch.context() as patch:
        patch.setattr(Objects, "delete", refuse)
        assert client.delete("/api/knowledge/kb/sources/c.md").is_success
    assert objects() == 2
    client.delete("/api/knowledge/kb")
    assert objects() == 0


def test_nothing_in_an_original_can_run_in_the_services_origin(client):
    upload(client, 'a";\u202e.html', "<html><body><p>Returns take seven days.</p><script>alert(1)</script>")
    headers = client.get(listed(client)[0]["original_url"]).headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''a%22%3B%E2%80%AE.html"
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-security-policy"].startswith("sandbox")


def test_only_those_who_may_read_the_whole_source_get_the_file_or_a_whole_page(client, runtime):
    upload(client, "a.pdf", handbook())
    upload(client, "a.md", NOTE, base="other")
    [source] = listed(client)
    reader = key(runtime, knowledge=["kb"], read_sources=True)
    stranger = key(runtime, knowledge=["other"], read_sources=True)
    widget = key(runtime, knowledge=["kb"], origins=["https://shop.example"]) | {"Origin": "https://shop.example"}
    [cited] = client.post("/api/chat", json=QUESTION, headers=reader).json()["references"]

    for address in (source["original_url"], source["page_image_url"]):
        assert [client.get(address, headers=each).status_code for each in (reader, stranger, widget)] == [200, 403, 403]
    assert client.get(cited["page_image_url"], headers=stranger).status_code == 403
    assert cited["original_url"] == source["original_url"]
    assert client.post("/api/chat", json=QUESTION, headers=widget).json()["references"][0]["original_url"] is None
    assert listed(client, headers=widget)[0]["original_url"] is None


def test_a_file_that_held_credentials_is_for_admins_only(client, runtime):
    upload(client, "a.pdf", handbook(f"{WARRANTY}\nThe token is ghp_{'a1B2' * 9}"))
    reader, admin = key(runtime, read_sources=True), key(runtime, "admin")
    [cited] = client.post("/api/chat", json=QUESTION, headers=admin).json()["references"]
    [for_reader] = client.post("/api/chat", json=QUESTION, headers=reader).json()["references"]

    assert for_reader["original_url"] is for_reader["page_image_url"] is None
    assert listed(client, headers=reader)[0]["original_url"] is None
    for address in (cited["original_url"], cited["page_image_url"]):
        assert [client.get(address, headers=each).status_code for each in (reader, admin)] == [403, 200]


def test_a_citation_marks_its_words_on_the_page_and_ends_when_the_file_changes(client):
    upload(client, "a.pdf", handbook())
    [cited] = client.post("/api/chat", json=QUESTION).json()["references"]
    left, top, right, bottom = marked(client.get(cited["page_image_url"]))
    assert (left * pdf_files.WIDTH, right * pdf_files.WIDTH) == pytest.approx((72, 320), abs=6)
    assert (top * pdf_files.HEIGHT, bottom * pdf_files.HEIGHT) == pytest.approx((391, 403), abs=3)
    assert client.get("/api/knowledge/kb/pages/a.pdf?page=3").status_code == 404

    upload(client, "a.pdf", handbook(WARRANTY.replace("five", "nine")))
    assert "has changed" in client.get(cited["page_image_url"]).json()["error"]["message"]


def test_a_caller_who_may_see_only_the_passage_gets_only_that_part_and_cannot_ask_for_another(client, runtime):
    upload(client, "a.pdf", handbook())
    visitor = key(runtime, knowledge=["kb"])
    address = client.post("/api/chat", json=QUESTION | {"top_k": 1}, headers=visitor).json()["references"][0][
        "page_image_url"
    ]

    reply = client.get(address, headers=visitor)
    assert marked(reply) and Image.open(io.BytesIO(reply.content)).height < 150
    start, token = address.split("cited=")
    for forged in (f"{start}cited=0-{token.partition('-')[2]}", address.replace("page=2", "page=1"), f"{start}cited="):
        assert client.get(forged, headers=visitor).status_code == 404


def test_on_a_scan_the_cited_line_is_marked_where_ocr_read_it(client):
    page = [pdf_files.text("Porters earn 3,100 euros each month.", size=16), pdf_files.text(WARRANTY, y=400, size=16)]
    pdf_files.scan_of(page, dpi=90).save(scan := io.BytesIO(), "PNG")
    upload(client, "scan.png", scan.getvalue())
    [cited] = client.post("/api/chat", json=QUESTION).json()["references"]
    _, top, _, bottom = marked(client.get(cited["page_image_url"]))
    assert bottom * pdf_files.HEIGHT == pytest.approx(405, abs=8)
    assert top * pdf_files.HEIGHT == pytest.approx(385, abs=8)


def test_a_reference_carries_the_picture_of_its_passage_for_its_bases_readers_only(client, runtime):
    def section(title, colour):
        Image.new("RGB", (300, 200), colour).save(content := io.BytesIO(), "PNG")
        return f"# {title}\n\nTo start the {title.lower()}, press the button in the picture.", content.getvalue()

    sections = [section("Kettle", "red"), ("# Care\n\nWipe it dry.", None), section("Freezer", "blue")]
    text = "\n\n".join(words for words, _ in sections)
    pictures = [
        {
            "content": b64encode(content).decode(),
            "alt": "Panel",
            **dict.fromkeys(("start", "end"), text.index(words) + len(words)),
        }
        for words, content in sections
        if content
    ]
    original = {"name": "a.md", "content": b64encode(NOTE).decode()}
    add_documents(client, "kb", {"id": "a", "text": text, "pictures": pictures, "original": original})
    upload(client, "a.md", "Other", base="other")
    visitor, stranger = key(runtime, knowledge=["kb"]), key(runtime, knowledge=["other"])
    question = {"message": "Which button starts the freezer?", "knowledge": ["kb"], "top_k": 1}

    [picture] = client.post("/api/chat", json=question, headers=visitor).json()["references"][0]["pictures"]

    reply = client.get(picture["url"], headers=visitor)
    assert (picture["alt"], reply.headers["content-type"], reply.content) == ("Panel", "image/png", sections[2][1])
    assert client.get(picture["url"], headers=stranger).status_code == 403
    assert client.get(picture["url"].replace("/kb/", "/other/"), headers=stranger).status_code == 404
    assert client.get(f"/api/knowledge/kb/pictures/{sha256(NOTE).hexdigest()}", headers=visitor).status_code == 404


def test_a_file_that_only_claims_to_have_pages_has_none(client):
    original = {"name": "a.eps", "content": b64encode(b"%!PS-Adobe-3.0 EPSF-3.0").decode(), "has_pages": True}
    add_documents(client, "kb", {"id": "a", "text": "Words", "original": original})
    assert client.get(listed(client)[0]["page_image_url"]).status_code == 404


def test_words_are_found_through_markup_ligatures_and_another_order():
    shown = "Total 5\r\nThe \ufb01rst café costs 4.50 €\r\nand the sec\x02ond is free.\r\nTotal 5"
    text = "| Total | 5 |\n\nand the **second** is free. The first cafe\u0301 costs 4.50 €\n\nTotal 5"
    characters = PageCharacters(shown)

    def found(words):
        at = text.rindex(words)
        return [shown[slice(*run)] for run in characters.find(text, (at, at + len(words)))]

    assert found("and the **second** is free. The first") == ["and the sec\x02ond is free.", "The \ufb01rst"]
    assert list(characters.find(text, (len(text) - 7, len(text)))) == [(len(shown) - 7, len(shown))]


@given(st.text("ab 冷库，.\n", max_size=60), st.data())
def test_a_span_of_a_page_that_shows_its_text_is_found_in_its_place(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    runs = PageCharacters(text).find(text, (start, end))
    found = {at for run in runs for at in range(*run) if text[at].isalnum()}
    assert found == {at for at in range(start, end) if text[at].isalnum()}
