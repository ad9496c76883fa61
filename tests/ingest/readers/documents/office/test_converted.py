"""LibreOffice saved terms.doc from RTF below and a text box, roadmap.ppt from three slides, one hidden."""

import gzip
from pathlib import Path

import pytest

from tests.support.files import document, refusal, zipped
from youju.sources import PAGE_BREAK

RTF = (
    r"{\rtf1\ansi\ansicpg936{\fonttbl{\f0\fcharset0 Arial;}{\f1\froman\fcharset2 Symbol;}{\f2\fcharset134 SimSun;}}"
    r"\f0 Rated {\i for} 10{\super 6} cycles at 25 {\f1 m}m{\v  or less}, for {\strike 80}65 euros.\par"
    r"\trowd\cellx2000\cellx4000\intbl {\f2\'b7\'bf\'d0\'cd}\cell Fee\cell\row"
    r"\trowd\cellx2000\cellx4000\intbl A\cell 9\cell\row\pard\par}"
)
TEXT = "Rated for 10⁶ cycles at 25 μm, for ~~80~~65 euros.\n\n| 房型 | Fee |\n| --- | --- |\n| A | 9 |"


def sample(name):
    return gzip.decompress((Path(__file__).parent / "samples" / f"{name}.gz").read_bytes())


def open_document(kind, body, manifest="<manifest/>"):
    spaces = {name: name for name in ("office", "text", "style")} | {"draw": "drawing", "show": "presentation"}
    declared = " ".join(
        f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in spaces.items()
    )
    looks = {"up": 'style:text-position="super 58%"', "off": 'text:display="none"', "skip": 'show:visibility="hidden"'}
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {look}/></style:style>'
        for name, look in looks.items()
    )
    content = (
        f"<office:document-content {declared}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": media_type, "META-INF/manifest.xml": manifest, "content.xml": content})


def test_rtf_and_doc_read_as_word_shows_them():
    assert document(RTF, "misnamed.doc").text == TEXT
    assert document(sample("terms.doc"), "misnamed.rtf").text == f"{TEXT}\n\nBoxed 2³"
    assert document(sample("terms.doc"), "a.doc").has_hidden


def test_rtf_symbol_fields_and_switches_outside_groups():
    field = r'{\field{\*\fldinst SYMBOL 177 \\f "Symbol" \\s 10}{\fldrslt\fs20}}'
    assert (
        document(rf"{{\rtf1 40{field}2 and 3\super 2\nosupersub  \v no\v0 more}}", "a.rtf").text == "40±2 and 3² more"
    )


def test_old_slides_are_read_without_the_hidden_one_and_its_notes():
    deck = document(sample("roadmap.ppt"), "a.ppt")
    assert "PPTX" in deck.warning and deck.has_hidden
    assert (deck.title, deck.text) == (
        "Roadmap",
        "# Roadmap\n\n- Ship in May\n\n# 预算\n\n- 四十万元\n\nSpoken note\n\n*",
    )


def test_odt_marks_raised_text_and_drops_hidden_text():
    body = '<text:p>10<text:span text:style-name="up">6</text:span>'
    body += '<text:span text:style-name="off">x</text:span> Pa</text:p>'
    assert document(open_document("text", body), "a.odt").text == "10⁶ Pa"


def test_odp_slides_are_pages():
    slide = '<draw:page draw:style-name="{}"><draw:frame><draw:text-box>'
    slide += "<text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"
    body = slide.format("", "One") + slide.format("skip", "Two") + slide.format("", "Three")
    assert document(open_document("presentation", body), "a.odp").text.split(PAGE_BREAK) == ["One", "", "Three"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RTF[:-40], "truncated"),
        (sample("terms.doc")[:3000], "truncated"),
        (
            sample("terms.doc").replace(
                "WordDocument\0\0\0\0".encode("utf-16-le") + bytes(32) + b"\x1a",
                "EncryptedPackage".encode("utf-16-le") + bytes(32) + b"\x22",
            ),
            "password",
        ),
        (open_document("text", "", "<manifest><encryption-data/></manifest>"), "password"),
    ],
    ids=["cut rtf", "cut doc", "locked docx", "locked odt"],
)
def test_an_unreadable_file_names_its_cause(content, cause):
    assert cause in refusal(content, "a.doc")
