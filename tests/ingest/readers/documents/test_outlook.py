from datetime import UTC, datetime

from aspose.email_foss.msg import MapiMessage

from tests.support.files import document, read, refusal

SENT = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
TEXT, TIME = 0x1F, 0x40


def message(subject, body):
    made = MapiMessage.create(subject, body)
    made.set_property(0x0C1A, TEXT, "张伟")
    made.set_property(0x0C1F, TEXT, "wei@shop.example")
    made.set_property(0x0039, TIME, SENT)
    made.add_recipient("ada@shop.example", display_name="King, Ada")
    return made


def test_a_message_reads_as_its_eml_would():
    made = message("三月报价", "单价 240 元。\r\n\r\n含税。")
    made.add_recipient("/O=EXCHANGE/CN=BO", display_name="Bo", recipient_type=2)
    mail = document(made.to_bytes(), "offer.msg")
    assert mail.text == (
        "# 三月报价\n\n- From: 张伟 <wei@shop.example>\n- To: King, Ada <ada@shop.example>\n- Cc: Bo\n"
        "- Date: Mon, 02 Mar 2026 09:30:00 +0000\n\n单价 240 元。\n\n含税。"
    )
    assert (mail.title, mail.created_at, mail.has_hidden) == ("三月报价", SENT, False)


def test_html_is_preferred_and_blind_copies_stay_hidden():
    made = message("Prices", "300 240")
    made.body_html = "<p><del>300</del> 240</p>"
    made.add_recipient("boss@shop.example", recipient_type=3)
    mail = document(made.to_bytes(), "a.msg")
    assert mail.text.endswith("~~300~~ 240") and "boss" not in mail.text and mail.has_hidden


def test_attachments_and_attached_messages_are_sources_of_their_own():
    made = message("Forward", "See these.")
    made.add_attachment("价格.txt", "台灯 120 元".encode())
    made.add_attachment("image001.png", b"\x89PNG", content_id="logo@1")
    made.add_embedded_message_attachment(message("Earlier", "The first offer."), filename="earlier.msg")
    outer, prices, earlier = read(made.to_bytes(), "a.msg")
    assert (outer.id, prices.id, earlier.id) == ("a.msg", "a.msg/价格.txt", "a.msg/earlier.msg")
    assert (prices.text, earlier.title, earlier.created_at) == ("台灯 120 元", "Earlier", SENT)
    assert earlier.text.endswith("The first offer.")


def test_a_cut_message_fails():
    assert "damaged" in refusal(message("A", "B").to_bytes()[:700], "a.msg")
