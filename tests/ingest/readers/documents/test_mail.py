from email.message import EmailMessage

import docx
import pytest

from tests.support.files import document, read, saved


def message(subject="机房迁移", text="周六凌晨两点迁移。", **content):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "运维 <it@a.example>", subject, "Tue, 03 Mar 2026 10:00:00 +0800"
    mail.set_content(text, **content)
    return mail


@pytest.mark.parametrize("charset", ["utf-8", "gbk"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
def test_a_message_is_decoded_and_dated(charset, transfer):
    mail = document(message(charset=charset, cte=transfer).as_bytes().replace(b"\n", b"\r\n"), "saved")
    assert mail.text == (
        "# 机房迁移\n\n- From: 运维 <it@a.example>\n- Date: Tue, 03 Mar 2026 10:00:00 +0800\n\n周六凌晨两点迁移。"
    )
    assert (mail.title, mail.created_at.isoformat()) == ("机房迁移", "2026-03-03T10:00:00+08:00")


def test_raw_headers_and_a_character_set_that_is_too_narrow():
    content = "Subject: 朱镕基的讲话\nContent-Type: text/plain; charset=gb2312\n\n镕".encode("gbk")
    assert document(content, "a.eml").text == "# 朱镕基的讲话\n\n镕"


def test_the_body_is_given_once_and_attachments_are_sources_of_their_own():
    word = docx.Document()
    word.add_paragraph("Ninety euros")
    mail = message(text="Now 9 7")
    mail.add_alternative("<p>Now <s>9</s> 7</p>", subtype="html")
    mail.add_attachment(saved(word), "application", "octet-stream", filename="../报价.docx")
    mail.add_attachment(b"PK\x03\x04cut", "application", "zip", filename="cut.zip")
    mail.add_attachment(b"\x89PNG", "image", "png", filename="logo.png", disposition="inline", cid="<logo>")
    mail.add_attachment(message("Earlier", "The first offer"))
    body, offer, cut, earlier = read(mail.as_bytes(), "a.eml")
    assert body.text.endswith("\n\nNow ~~9~~ 7")
    assert (offer.id, offer.text) == ("a.eml/报价.docx", "Ninety euros")
    assert (cut.id, cut.status, earlier.title) == ("a.eml/cut.zip", "failed", "Earlier")


def test_a_mailbox_gives_each_message():
    box = b"".join(b"From a@a.example Tue Mar  3 10:00:00 2026\n" + message(name).as_bytes() + b"\n" for name in "AB")
    first, second = read(box, "Inbox.mbox")
    assert (first.title, second.title) == ("A", "B")
    assert first.id != second.id


def test_a_page_saved_as_one_file_is_that_page():
    page = EmailMessage()
    page["Snapshot-Content-Location"] = "https://a.example/cards"
    page.set_content("<title>Cards</title><nav>Home</nav><p>Up to €250</p>", subtype="html", cte="quoted-printable")
    page.add_related(b"\x89PNG", "image", "png")
    found = document(page.as_bytes(), "export.doc")
    assert (found.title, found.url, found.text) == ("Cards", "https://a.example/cards", "Up to €250")


def test_a_memo_is_not_mail():
    memo = "From: Li\nDate: today\n\nBring keys."
    assert document(memo, "a.txt").text == memo
