import pytest

from tests.support.files import document, zipped

NAMESPACES = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("w", "r", "m", "v", "wp", "a", "o", "mc"))


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(one if one[0] == '<' else run(one) for one in pieces)}</w:p>"


def word(body, address="", **parts):
    """Each keyword is a kind of part, and also its id."""
    links = "".join(f'<Relationship Id="{kind}" Type="any/{kind}" Target="{kind}"/>' for kind in parts)
    links += f'<Relationship Id="link" Type="any/hyperlink" Target="{address}" TargetMode="External"/>'
    files = {
        f"word/{kind}": xml if kind == "aFChunk" else f"<w:x {NAMESPACES}>{xml}</w:x>" for kind, xml in parts.items()
    }
    files |= {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": '<R><Relationship Id="r" Type="any/officeDocument" Target="/word/main.xml"/></R>',
        "word/_rels/main.xml.rels": f"<R>{links}</R>",
        "word/main.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
    }
    return document(zipped(files), "a.docx")


def field(instruction, result="", data=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}">{{}}</w:fldChar></w:r>' for kind in ("begin", "separate", "end")
    )
    code = "".join(f"<w:r><w:instrText>{half}</w:instrText></w:r>" for half in (instruction[:12], instruction[12:]))
    return begin.format(data) + code + separate.format("") + result + end.format("")


UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
STYLES = (
    f'<w:style w:styleId="Up"><w:rPr>{UP}</w:rPr></w:style>'
    '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="Hint"><w:basedOn w:val="Secret"/></w:style>'
)
HINT = '<w:rStyle w:val="Hint"/>'


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["10", run("-", UP), run("12", UP), " F"], "10⁻¹² F"),
        (["2", run("n+1", '<w:rStyle w:val="Up"/>')], "2^(n+1)"),
        (["H", run("2", DOWN), "O on the 1", run("st", UP)], "H₂O on the 1st"),
        (["€", run("8", "<w:strike/>"), run("0", "<w:dstrike/>"), run("65", '<w:strike w:val="0"/>')], "€~~80~~65"),
        ([run("Old rule. 旧规定。", "<w:strike/>")], "~~Old rule.~~ ~~旧规定。~~"),
        (["Shown", run(" secret", HINT), run(" too", f'{HINT}<w:vanish w:val="0"/>')], "Shown too"),
        (["5 k", run("W", '<w:rFonts w:ascii="Symbol"/>'), '<w:r><w:sym w:font="Symbol" w:char="B3"/></w:r>'], "5 kΩ≥"),
        (['<w:r><w:sym w:font="Wingdings 2" w:char="0052"/><w:sym w:font="Wingdings 2" w:char="00A3"/></w:r>'], "☑☐"),
        (["3 ", field('SYMBOL 109 \\f "Symbol"'), "s"], "3 μs"),
        ([field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), "Yes"], "☑Yes"),
        ([field('HYPERLINK "https://a.example/x" \\l "top"', run("Form")), "."], "[Form](https://a.example/x#top)."),
        ([f'<w:hyperlink r:id="link">{run("Ra")}{run("tes")}</w:hyperlink>'], "[Rates](https://b.example/)"),
        ([f'<w:hyperlink w:anchor="top">{run("Above")}</w:hyperlink>'], "Above"),
        (["Name:", f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('Click here')}</w:sdt>"], "Name:"),
    ],
)
def test_a_line_reads_as_word_shows_it(pieces, text):
    assert word(paragraph(*pieces), "https://b.example/", styles=STYLES).text == text


def math(name="", **parts):
    inner = "".join(f"<m:{part}><m:r><m:t>{text}</m:t></m:r></m:{part}>" for part, text in parts.items())
    return f"<m:{name}>{inner}</m:{name}>"


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        ("<m:r><m:t>1</m:t></m:r>" + math("f", num="1", den="2"), "1(1/2)"),
        (math("f", num="a+b", den="2c"), "((a+b)/(2c))"),
        (math("sSubSup", e="x", sub="1", sup="20"), "x₁²⁰"),
        ("<m:r><m:t>2</m:t></m:r>" + math("rad", deg="3", e="27"), "2 ³√(27)"),
        (math("nary", sub="0", sup="9", e="x"), "∫₀⁹ x"),
        (f"<m:m>{math('mr', e='1')}{math('mr', e='2')}</m:m>", "1; 2"),
    ],
)
def test_an_equation_keeps_its_figures_apart(equation, text):
    assert word(paragraph(f"<m:oMath>{equation}</m:oMath>")).text == text


def scheme(*levels):
    listed = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{text}"/>{more}</w:lvl>'
        for at, (kind, text, start, more) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    lists = (
        f'<w:num w:numId="{id}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for id, more in enumerate(["", "", restart], 1)
    )
    return f'<w:abstractNum w:abstractNumId="0">{listed}</w:abstractNum>{"".join(lists)}'


def item(depth, list_id=1):
    return paragraph("x", look=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>')


def labels(body, numbering):
    return [line.removesuffix("x").strip() for line in word(body, numbering=numbering).text.split("\n\n")]


def test_clauses_count_on_and_start_again_as_in_word():
    levels = [("upperRoman", "%1.", 4, ""), ("decimal", "%1.%2", 1, "<w:isLgl/>"), ("lowerLetter", "(%3)", 1, "")]
    body = "".join(
        [item(0), item(1), item(2), item(2), item(1), item(2), item(0, 0), item(0, 2), item(0, 3), item(0, 3)]
    )
    assert labels(body, scheme(*levels)) == ["IV.", "4.1", "(a)", "(b)", "4.2", "(a)", "", "V.", "I.", "II."]


def test_chinese_articles_run_through_their_chapters():
    levels = [
        ("chineseCounting", "第%1章", 10, ""),
        ("chineseCountingThousand", "第%2条", 109, '<w:lvlRestart w:val="0"/>'),
    ]
    assert labels((item(0) + item(1)) * 2, scheme(*levels)) == ["第十章", "第一百零九条", "第十一章", "第一百一十条"]


def test_a_heading_is_numbered_by_its_style():
    styles = '<w:style w:styleId="H"><w:name w:val="heading 2"/>'
    styles += '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    numbering = scheme(("decimal", "%1", 3, ""), ("decimal", "%1.%2", 1, '<w:pStyle w:val="H"/>'))
    assert (
        word(paragraph("Fees", look='<w:pStyle w:val="H"/>'), styles=styles, numbering=numbering).text == "## 3.1 Fees"
    )


def test_a_note_stands_where_its_mark_does():
    body = paragraph(
        "Free", '<w:r><w:footnoteReference w:id="2"/></w:r>', " post", '<w:r><w:endnoteReference w:id="2"/></w:r>'
    )
    notes = {
        f"{kind}s": f'<w:{kind} w:id="2">{paragraph(f" An {kind}")}</w:{kind}>' for kind in ("footnote", "endnote")
    }
    assert word(body, **notes).text == "Free (An footnote) post (An endnote)"


@pytest.mark.parametrize(
    "shape",
    [
        '<w:pict><v:rect style="margin-top:{top}pt;height:9pt"><w:txbxContent>{text}</w:txbxContent></v:rect></w:pict>',
        "<w:drawing><wp:anchor><wp:positionV><wp:posOffset>{top}</wp:posOffset></wp:positionV>"
        "<a:graphic><w:txbxContent>{text}</w:txbxContent></a:graphic></wp:anchor></w:drawing>",
    ],
)
def test_text_boxes_are_read_from_the_top(shape):
    boxes = [f"<w:r>{shape.format(top=top, text=paragraph(f'At {top}'))}</w:r>" for top in (100, 20, 60)]
    assert word(paragraph(*boxes)).text == "At 20\n\nAt 60\n\nAt 100"


@pytest.mark.parametrize(
    "chunk",
    [
        "<html><body><p>For 10<sup>3</sup> hours</p></body></html>",
        "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>For 10<sup>3</sup> hours</p>",
        r"{\rtf1 For 10{\super 3} hours}",
    ],
)
def test_an_embedded_file_is_part_of_the_body(chunk):
    assert word('<w:altChunk r:id="aFChunk"/>' + paragraph("End"), aFChunk=chunk).text == "For 10³ hours\n\nEnd"


def test_a_form_gives_labels_with_their_values():
    rows = [["姓名", "林晓", "部门", "财务"], ["工号", "07", "职级", "P5"]]
    cells = [
        [f"<w:tc>{paragraph(run(text, '' if at % 2 else '<w:b/>'))}</w:tc>" for at, text in enumerate(row)]
        for row in rows
    ]
    table = "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in cells)
    assert word(f"<w:tbl>{table}</w:tbl>").text == "- 姓名: 林晓\n- 部门: 财务\n- 工号: 07\n- 职级: P5"


def test_an_object_that_is_not_read_is_named():
    assert "MathType" in word(paragraph("Area", "<w:r><w:object><o:OLEObject/></w:object></w:r>")).warning
