import gc
import hashlib
import tempfile

import pytest

from tests.support.files import document, jsonl, read, zipped


@pytest.mark.parametrize("lines", [1, 40_000])
def test_a_documents_original_outlives_its_archive_and_goes_with_the_document(lines, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = "保修期为两年。\r\n".encode("gbk") * lines
    original = document(zipped({"docs/a.txt": content}), "docs.zip").original
    assert (original.name, original.size) == ("a.txt", len(content))
    assert original.digest == hashlib.sha256(content).hexdigest()
    for _ in range(2):
        with original.open() as stream:
            assert stream.read() == content
    del original
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_record_has_no_original_since_its_file_holds_others():
    assert [one.original for one in read(jsonl({"text": "One"}, {"text": "Two"}), "faq.jsonl")] == [None, None]


@pytest.mark.parametrize("name", ["faq.jsonl", "docs.zip"])
def test_each_source_has_the_digest_of_the_file_that_was_given(name):
    records = jsonl(*({"text": f"Record {number} " * 500} for number in range(400))).encode()
    content = zipped({"faq.jsonl": records}) if name == "docs.zip" else records
    assert [one.file_digest for one in read(content, name)] == [hashlib.sha256(content).hexdigest()] * 400
