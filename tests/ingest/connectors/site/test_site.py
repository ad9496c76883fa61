"""A real static site, served by Python's file server."""

import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import pdf
from tests.support.hosts import Site
from youju.deadline import Deadline
from youju_ingest.connectors.site import connector, pages
from youju_ingest.connectors.site.addresses import item_path, normal

HTML = {"Content-Type": "text/html"}


def page(text, *links, head=""):
    menu = "".join(f'<a href="{link}">Menu entry</a>' for link in links)
    return f"<html><head>{head}</head><body><div>{menu} Cookies</div><main><h1>Title</h1><p>{text}</p></main></body>"


def sitemap(*addresses, kind="url"):
    root = "urlset" if kind == "url" else "sitemapindex"
    entries = "".join(f"<{kind}><loc> {each} </loc><lastmod>2024-05-06</lastmod></{kind}>" for each in addresses)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


@pytest.fixture
def docs(site):
    links = ("a.html#top", "a.html?utm_source=x", "指南", "../blog.html", "/files/m.pdf", "logo.png", "missing.html")
    site.write(
        {
            "docs/index.html": page("Welcome.", *links, "mailto:a@example.com", "index.html"),
            "docs/a.html": page("Returns take 30 days.", "./", "b.html"),
            "docs/b.html": page("Only a links here."),
            "docs/指南/index.html": page("保修两年。"),
            "docs/logo.png": b"\x89PNG",
            "blog.html": page("Outside the start path."),
            "files/m.pdf": pdf(["The kettle holds two litres."]),
        }
    )
    return f"{site.url}/docs"


DOCS = ["s/docs/a.html", "s/docs/b.html", "s/docs/index.html", "s/docs/指南/index.html", "s/files/m.pdf"]


def test_links_under_the_start_path_and_pdfs_are_read_and_cited_by_address(base, site, docs):
    info = base.follow(docs, name="s")
    assert (info.status, info.type, base.ids) == ("ok", "site", DOCS), info.error
    source = base.source("s/docs/a.html")
    assert (source.text, source.info.url) == ("# Title\n\nReturns take 30 days.", f"{docs}/a.html")
    assert source.info.created_at == datetime.fromtimestamp((site.root / "docs/a.html").stat().st_mtime, UTC)
    assert "two litres" in base.source("s/files/m.pdf").text
    assert not {"/blog.html", "/docs/logo.png"} & set(site.fetched())


def test_only_changed_pages_are_sent_and_those_behind_unchanged_ones_stay(base, site, docs):
    base.follow(docs, name="s")
    site.fetched()
    assert (base.sync().unchanged, site.fetched()) == (5, [])
    site.write({"docs/b.html": page("Changed.")})
    (site.root / "files/m.pdf").unlink()
    info = base.sync()
    assert (info.updated, info.deleted, info.embedded, site.fetched()) == (1, 1, 1, ["/docs/b.html"])
    base.catalog.delete_source("kb", "s/docs/a.html")
    assert (base.sync().deleted, base.ids) == (0, DOCS[1:-1])


def test_an_etag_is_echoed(base, site):
    def tagged(request):
        same = request.headers["If-None-Match"] == 'W/"1"'
        return (304, {}, b"") if same else (200, HTML | {"ETag": 'W/"1"'}, page("Tagged.").encode())

    site.replies["/"] = tagged
    base.follow(site.url)
    assert (base.sync().unchanged, site.fetched()) == (1, ["/"])


def test_a_sitemap_lists_the_pages_and_dates_them(base, site, docs):
    site.write(
        {
            "sitemap.xml": sitemap(f"{site.url}/part.xml.gz", kind="sitemap"),
            "part.xml.gz": gzip.compress(sitemap(f"{docs}/", f"{site.url}/blog.html").encode()),
        }
    )
    base.follow(f"{site.url}/sitemap.xml", name="s")
    assert base.ids == ["s/blog.html", "s/docs/index.html", "s/files/m.pdf"]
    assert base.source("s/blog.html").info.created_at == datetime(2024, 5, 6, tzinfo=UTC)
    site.write({"part.xml.gz": gzip.compress(sitemap(f"{docs}/").encode())})
    assert base.sync().deleted == 1
    for broken in (sitemap(f"{docs}/a.html")[:-5], "<html>Back soon</html>", sitemap()):
        site.write({"part.xml.gz": broken})
        assert base.sync().status == "failed"
    (site.root / "part.xml.gz").unlink()
    assert "404" in base.sync().error
    assert len(base.ids) == 2


def test_the_sitemap_and_llms_txt_are_found_and_twins_are_read_once(base, site, docs):
    site.write(
        {
            "robots.txt": f"Sitemap: {site.url}/map.xml",
            "map.xml": sitemap(f"{docs}/lone.html", f"{site.url}/blog.html"),
            "docs/lone.html": page("Nothing links here."),
            "llms.txt": "# Shop\n\n## Docs\n\n- [A](/docs/a.html.md): returns\n- [FAQ](docs/faq.md)",
            "docs/a.html.md": "Returns take 30 days.",
            "docs/faq.md": "# FAQ\n\n没有网页版本。",
        }
    )
    base.follow(docs, name="s")
    assert set(base.ids) - set(DOCS) == {"s/docs/lone.html", "s/docs/faq.md"}
    assert base.follow(f"{site.url}/llms.txt").added == 2


def test_robots_txt_and_meta_rules_are_obeyed(base, site, docs, monkeypatch):
    pauses = []
    monkeypatch.setattr(Deadline, "sleep", lambda _, seconds: pauses.append(seconds))
    monkeypatch.setattr("youju_ingest.connectors.site.fetcher.time", type("Clock", (), {"monotonic": lambda: 0}))
    site.write(
        {
            "robots.txt": "User-agent: *\nDisallow: /\n\nUser-agent: youju\nDisallow: /*.pdf$\nCrawl-delay: 7",
            "docs/a.html": page("Hidden.", "b.html", head='<meta name="ROBOTS" content="noindex, follow">'),
        }
    )
    base.follow(docs, name="s")
    assert base.ids == ["s/docs/b.html", "s/docs/index.html", "s/docs/指南/index.html"]
    assert "/files/m.pdf" not in site.fetched()
    assert set(pauses[1:]) == {7}
    site.write({"robots.txt": "User-agent: *\nDisallow: /"})
    assert "robots.txt" in base.sync().error
    site.replies["/robots.txt"] = (503, {}, b"")
    site.fetched()
    assert "503" in base.sync().error
    assert (site.fetched(), len(base.ids)) == ([], 3)


def test_a_busy_server_is_asked_again_when_it_says(base, site, docs, monkeypatch):
    pauses, replies = [], [(429, {"Retry-After": "30"}, b"")]
    monkeypatch.setattr(Deadline, "sleep", lambda _, seconds: pauses.append(seconds))
    monkeypatch.setattr("youju_ingest.connectors.site.fetcher.time", type("Clock", (), {"monotonic": lambda: 0}))
    site.replies["/docs/a.html"] = lambda _: replies and replies.pop()
    assert (base.follow(docs).added, max(pauses)) == (5, 30)


def test_a_page_that_is_down_fails_the_sync_and_deletes_nothing(base, site, docs):
    base.follow(docs, name="s")
    site.replies["/docs/a.html"] = (500, {}, b"")
    (site.root / "files/m.pdf").unlink()
    assert "a.html answered 500" in base.sync().error
    assert base.ids == DOCS and "30 days" in base.source("s/docs/a.html").text
    del site.replies["/docs/a.html"]
    assert (base.sync().deleted, base.source("s/docs/a.html").info.status) == (1, "indexed")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((404, {}, b""), "404"),
        ((302, {"Location": "/sign-in"}, b""), "redirects to"),
        ((301, {"Location": "/docs/"}, b""), "more than 5"),
        ((200, HTML, page("Back soon.").encode()), "out of reach"),
    ],
)
def test_a_site_that_has_vanished_deletes_nothing(base, site, docs, reply, reason):
    base.follow(docs, name="s")
    site.replies["/docs/"] = reply
    assert reason in base.sync().error
    assert base.ids == DOCS


def test_one_notice_in_place_of_every_page_deletes_nothing_until_a_full_sync(base, site, docs):
    names = ["a.html", "b.html", "c.html"]
    site.write({name: page(name) for name in names} | {"sitemap.xml": sitemap(*(f"{site.url}/{n}" for n in names))})
    base.follow(f"{site.url}/sitemap.xml")
    site.write(dict.fromkeys(names, page("Back soon.")))
    assert (base.sync().status, base.sync().status, len(base.ids)) == ("held", "held", 3)
    assert base.accept().deleted == 2


def test_a_redirect_to_a_private_address_is_not_followed(base, site, docs, tmp_path):
    with Site(tmp_path / "inner").serving() as inner:
        site.replies["/files/m.pdf"] = (302, {"Location": f"{inner.url.replace('127.0.0.1', 'localhost')}/m.pdf"}, b"")
        assert "YOUJU_SYNC_ALLOWED_HOSTS" in base.follow(docs).error
        assert inner.log == []


def test_a_page_that_needs_javascript_says_so(base, site):
    shell = '<body><noscript>Turn it on.</noscript><div id="app">Loading…</div><script src="a.js"></script></body>'
    site.write({"index.html": shell})
    assert "needs JavaScript" in base.follow(site.url, name="s").error
    site.write({"index.html": page("Short.", "app.html") + "<script></script>", "app.html": shell})
    assert (base.sync().status, base.info.added) == ("ok", 1)
    assert "needs JavaScript" in base.source("s/app.html").info.error


def test_the_format_and_encoding_come_from_the_reply(base, site):
    body = page("保修", "x").encode("gbk")
    site.replies["/view.php?id=1"] = (200, {"Content-Type": "text/html; charset=GBK"}, body)
    site.write({"index.html": page("Start.", "view.php?id=1")})
    base.follow(site.url, name="s")
    assert base.source("s/view.php?id=1").text == "# Title\n\n保修"


def test_pages_that_are_not_included_still_lead_on(base, site, docs):
    base.follow(docs, name="s", include=["b.html"], exclude=["*.pdf"])
    assert (base.ids, base.sync().unchanged) == (["s/docs/b.html"], 1)
    assert "/files/m.pdf" not in site.fetched()


def test_limits_are_named(base, site, docs, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PDF_BYTES", 10)
    assert "larger than the limit" in base.follow(docs, name="s").problems[0]
    monkeypatch.setattr(connector, "MAX_PAGES", 3)
    assert "limit of 3 pages" in base.sync().error
    assert base.ids == DOCS


@pytest.mark.parametrize("status", [302, 303, 307, 401, 403])
@pytest.mark.parametrize("path", ["/docs/a.html", "/docs/%E6%8C%87%E5%8D%97", "/files/m.pdf"])
def test_a_reply_that_may_pass_deletes_and_overwrites_nothing(base, site, docs, status, path):
    base.follow(docs, name="s")
    before = base.texts
    site.write({"sign-in.html": page("Sign in.")})
    site.replies[path] = (status, {"Location": "/sign-in.html"}, b"")
    assert (base.sync().status, base.texts, base.accept().status, base.texts) == ("ok", before, "ok", before)
    site.replies[path] = (410, {}, b"")
    assert base.sync().deleted


@pytest.mark.parametrize("reply", [(403, {}, b""), (404, {}, b""), (503, {}, b""), (200, {}, b"<urlset><url>")])
def test_a_found_sitemap_that_cannot_be_read_keeps_the_pages_that_still_answer(base, site, docs, reply):
    lone = {"docs/lone.html": page("Nothing links here."), "docs/old.html": page("Soon gone.")}
    site.write(lone | {"sitemap.xml": sitemap(f"{docs}/lone.html?a=1&b=2", f"{docs}/old.html")})
    base.follow(docs, name="s")
    site.replies["/sitemap.xml"] = reply
    (site.root / "docs/old.html").unlink()
    assert [base.sync().deleted for _ in range(2)] == [1, 0]
    assert set(base.ids) - set(DOCS) == {"s/docs/lone.html?a=1&b=2"}


@pytest.mark.parametrize(
    ("path", "rule", "is_indexed"),
    [
        ("files/m.pdf", "noindex", False),
        ("docs/b.html", "googlebot: nofollow, noindex", True),
        ("docs/b.html", "max-image-preview: none", True),
        ("docs/b.html", "unavailable_after: Friday, 25 Jun 2100 15:00:00 PST, NoIndex", False),
        ("docs/b.html", "Youju: none", False),
    ],
)
def test_the_robots_header_binds_those_whom_it_names(base, site, docs, path, rule, is_indexed):
    headers = {"X-Robots-Tag": rule} | (HTML if path.endswith("html") else {})
    site.replies[f"/{path}"] = (200, headers, (site.root / path).read_bytes())
    base.follow(docs, name="s")
    assert (f"s/{path}" in base.ids) == is_indexed


def test_a_page_is_stored_under_its_canonical_address_where_that_has_a_page(base, site):
    def naming(address, text):
        return page(text, head=f'<link rel="canonical" href="{address}">')

    site.write({"index.html": page("Start.", "a.html?ref=nav", "b.html", "c.html"), "a.html": naming("a.html", "A.")})
    site.write({"b.html": naming("/", "A careless template."), "c.html": naming("none.html", "A dead address.")})
    site.replies["/a.html?ref=nav"] = (200, HTML, naming("/a.html", "A, from the menu.").encode())
    base.follow(site.url, name="s")
    assert (base.sync().unchanged, base.ids) == (4, ["s/a.html", "s/b.html", "s/c.html", "s/index.html"])


def test_a_sitemap_over_the_limit_is_refused_before_any_page_is_fetched(base, site):
    addresses = [f"{site.url}/{'blog' if number else 'docs'}/{number}.html" for number in range(5001)]
    site.write({"sitemap.xml": sitemap(*addresses), "docs/0.html": page("The manual.")})
    info = base.follow(f"{site.url}/sitemap.xml")
    assert (info.error_code, [path for path, _ in site.log]) == ("too_many_pages", ["/robots.txt", "/sitemap.xml"])
    assert base.follow(f"{site.url}/sitemap.xml", exclude=["blog"]).added == 1


@given(st.text(st.sampled_from("a/.%2F?#&=:@[] \n文\x00")), st.sampled_from(["", "http://", "//"]))
def test_any_link_has_one_spelling_or_none(link, start):
    if url := normal(start + link, "https://example.com/docs/"):
        assert url.isascii() and len(url.split()) == 1
        assert normal(url) == url
        assert "\x00" not in item_path(url)
