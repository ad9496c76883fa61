"""A reader says when its file holds more than the text shows, since the file may then go to admins only."""

import docx
import pptx
import pytest

from tests.support.files import document, saved, zipped
from tests.support.files.pdf_files import drawn, text

MAIL = "From: a@shop.example\nSubject: Hello\nContent-Type: text/html\n{}\n<p>Shown</p>{}"


@pytest.mark.parametrize(
    ("name", "template", "hidden"),
    [
        ("a.html", "<!DOCTYPE html><style>p {{ display: none }}</style><p>Shown</p>{}", "<!-- Secret -->"),
        ("a.html", "<p>Shown</p>{}", "<p hidden>Secret</p>"),
        ("a.html", "<p>Shown</p>{}", '<p style="display:none">Secret</p>'),
        ("a.md", "Shown `<!-- code -->`\n\n{}", "<!-- Secret -->"),
        ("a.md", "Shown\n\n{}", "%% Secret %%"),
        ("a.rst", "Shown\n\n.. note:: A note\n\n.. _label:\n\n{}", ".. Secret"),
        ("a.adoc", "Shown\n\n{}", "// Secret"),
        ("a.rtf", r"{{\rtf1\viewkind4 Shown {}\par}}", r"{\v Secret}"),
        ("a.ipynb", '{{"cells": [{{"cell_type": "markdown", "source": "Shown {}"}}]}}', "<!-- Secret -->"),
        ("a.eml", MAIL.format("{}", ""), "Bcc: secret@shop.example\n"),
        ("a.eml", MAIL.format("", "{}"), "<p hidden>Secret</p>"),
    ],
)
def test_in_text_formats(name, template, hidden):
    plain, hiding = (document(template.format(part), name) for part in ("", hidden))
    assert (plain.has_hidden, hiding.has_hidden, hiding.text) == (False, True, plain.text)


def hide_words(file):
    file.paragraphs[0].add_run("Secret").font.hidden = True


def comment(file):
    file.add_comment(file.paragraphs[0].runs, "Secret")


def delete_words(file):
    deleted = f"<w:del {docx.oxml.ns.nsdecls('w')}><w:r><w:delText>Secret</w:delText></w:r></w:del>"
    file.paragraphs[0]._p.append(docx.oxml.parse_xml(deleted))


@pytest.mark.parametrize("hide", [None, hide_words, comment, delete_words])
def test_in_word(hide):
    file = docx.Document()
    file.add_paragraph("Shown")
    if hide:
        hide(file)
    found = document(saved(file), "a.docx")
    assert (found.text, found.has_hidden) == ("Shown", bool(hide))


@pytest.mark.parametrize("hidden", [None, "slide", "shape"])
def test_in_slides(hidden):
    file = pptx.Presentation()
    for title in ("Shown", "Secret"):
        slide = file.slides.add_slide(file.slide_layouts[5])
        slide.shapes.title.text = title
    slide._element.set("show", str(int(hidden != "slide")))
    slide.shapes.title._element.nvSpPr.cNvPr.set("hidden", str(int(hidden == "shape")))
    found = document(saved(file), "a.pptx")
    assert (found.has_hidden, "Secret" in found.text) == (bool(hidden), not hidden)


@pytest.mark.parametrize("hidden", ["", "<o:annotation><t:p>Secret</t:p></o:annotation>"])
def test_in_opendocument(hidden):
    spaces = " ".join(f'xmlns:{n[0]}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text"))
    body = f"<o:body><o:text><t:p>Shown{hidden}</t:p></o:text></o:body>"
    files = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<o:document-content {spaces}>{body}</o:document-content>",
    }
    assert document(zipped(files), "a.odt").has_hidden == bool(hidden)


@pytest.mark.parametrize(
    ("extra", "has_hidden"),
    [
        (lambda canvas: canvas.linkURL("https://a.example", (0, 0, 9, 9)), False),
        (lambda canvas: canvas.textAnnotation("Secret", Rect=(0, 0, 9, 9)), True),
        (lambda canvas: canvas.acroForm.textfield(value="Secret", fieldFlags="password"), True),
    ],
)
def test_in_pdf(extra, has_hidden):
    found = document(drawn([text("Shown"), extra]), "a.pdf")
    assert (found.text, found.has_hidden) == ("Shown", has_hidden)
