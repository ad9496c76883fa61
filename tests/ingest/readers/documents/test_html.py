import pytest

from tests.support.files import document, refusal
from youju_ingest.readers.limits import MAX_HTML_DEPTH


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("$<s>59</s>44 for 10<sup><b>-</b>5</sup> CO<sub>2</sub><sup>[1]</sup>", "$~~59~~44 for 10⁻⁵ CO₂[1]"),
        ('<span style="text-decoration: line-through">9</span>7', "~~9~~7"),
        ('<style>.a{color:red}.c3{vertical-align:super}</style>10<span class="a c3">3</span>', "10³"),
        ("<del><p>Old</p></del><p>New</p>", "~~Old~~\n\nNew"),
        ('<ol start="9"><li>a<li value="20">b<li>c</ol>', "9. a\n20. b\n21. c"),
        ('<ol type="A"><li>a<li>b</ol><ol reversed type="i"><li>c<li>d</ol>', "A. a\nB. b\n\nii. c\ni. d"),
        ('<input type="checkbox" checked>Paid <input type="checkbox">Sent', "☑ Paid ☐ Sent"),
        ("<math><mfrac><mn>3</mn><msup><mn>2</mn><mn>4</mn></msup></mfrac></math>", "(3/(2⁴))"),
        ('<a href="https://b.example/x">Form</a> <a href="/y">here</a>', "[Form](https://b.example/x) here"),
        ('<link rel="canonical" href="https://b.example/"><a href="https://b.example/x">Form</a>', "Form"),
        ('<p>Press <img alt="Start"> twice</p><img alt="Logo">', "Press Start twice"),
        ("<div>Cookies</div><h1>Fees</h1><main>Four euros a month</main>", "# Fees\n\nFour euros a month"),
        ('<?xml version="1.0"?><html><head><title/><script src="a"/></head><body>a<br/>b<a id="x"/>c', "a\nbc"),
        ("<table><tr><th>Size<td>S<tr><th>Colour<td>Red</table>", "- Size: S\n- Colour: Red"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(markup, text):
    assert document(markup, "a.html").text == text


@pytest.mark.parametrize(
    ("icon", "text"),
    [
        ('<img alt="Yes">', "Yes"),
        ('<svg aria-label="支持"><path/></svg>', "支持"),
        ("<svg><title>No</title></svg>", "No"),
        ('<span role="img" aria-label="Yes"><svg aria-hidden="true"></svg></span>', "Yes"),
        ('<i class="fa fa-check" aria-hidden="true"></i>', "✓"),
    ],
)
def test_an_icon_in_a_cell_is_read(icon, text):
    page = f"<table><tr><th>Feature<th>Plus<tr><td>Log<td>{icon}</table>"
    assert document(page, "a.html").text.endswith(f"| Log | {text} |")


def test_a_remark_in_code_is_no_title():
    assert document("<pre># install\nmake</pre><h1>Setup</h1>", "a.html").title == "Setup"


@pytest.mark.parametrize("tags", ["<div>", "<span>", "<ul><li>", "<table><tbody><tr><td>"])
def test_the_depth_limit_holds_from_both_sides(tags):
    times = MAX_HTML_DEPTH // tags.count("<")
    assert document(tags * times + "Deep", "a.html").text.endswith("Deep")
    for too_many in (times + 1, 100_000):
        assert f"{MAX_HTML_DEPTH} levels" in refusal(tags * too_many + "Deep", "a.html")
