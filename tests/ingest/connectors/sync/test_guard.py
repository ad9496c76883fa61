"""A sync that looks like a passing fault is held."""

import shutil
from uuid import uuid4

import pytest

from tests.ingest.connectors.site.test_site import HTML, page, sitemap
from tests.support.files import write_tree

NOTES = {f"hr/{number}.md": f"# Note {number}\r\n\r\nRule {number} holds." for number in range(19)}
PAGES = [f"{number}.html" for number in range(30)]


@pytest.fixture
def share(base, tmp_path):
    write_tree(tmp_path / "share", NOTES | {"top.md": "At the top."})
    base.follow(tmp_path / "share")
    return tmp_path / "share"


@pytest.fixture(params=["/", "/sitemap.xml"])
def target(request, base, site):
    site.write({name: page(f"Page {name}.") for name in PAGES} | {"index.html": page("Start.", *PAGES)})
    if request.param != "/":
        site.write({"sitemap.xml": sitemap(*(f"{site.url}/{name}" for name in ["", *PAGES]))})
    assert base.follow(site.url + request.param).added == 31


def test_an_unmounted_share_changes_nothing_and_comes_back(base, share):
    before = base.texts
    away = share.rename(share.with_name("away"))
    write_tree(share, {"NOT_MOUNTED.txt": "Mount it."})
    for _ in range(2):
        info = base.sync()
        assert (info.status, info.error_code, info.held, base.texts) == ("held", "many_gone", 20, before)
    assert "20 of its 20" in info.error
    shutil.rmtree(share)
    away.rename(share)
    assert (base.sync().status, base.texts) == ("ok", before)


def test_an_acceptance_holds_for_one_sync(base, share):
    for name in list(NOTES)[:7]:
        (share / name).unlink()
    assert (base.sync().status, base.accept().deleted) == ("held", 7)
    shutil.rmtree(share / "hr")
    assert (base.sync().status, len(base.ids)) == ("held", 13)


def test_fewer_losses_a_move_and_an_exclusion_are_not_held(base, share):
    (share / "hr").rename(share / "people")
    assert base.sync().deleted == 19
    for number in range(6):
        (share / f"people/{number}.md").unlink()
    assert base.sync().deleted == 6
    assert base.follow(share, exclude=["people"]).deleted == 13


def test_files_that_turn_into_one_text_are_held_unless_they_were_copies(base, share):
    before = base.texts
    write_tree(share, dict.fromkeys(list(NOTES)[:5], "This file is in the cloud."))
    assert (base.sync().error_code, base.texts, base.accept().updated) == ("same_text", before, 5)
    write_tree(share, dict.fromkeys(list(NOTES)[:5], "A new licence."))
    assert base.sync().updated == 5


def test_files_of_one_template_may_all_be_edited(base, share):
    write_tree(share, {name: f"{text} It was checked." for name, text in NOTES.items()})
    assert base.sync().updated == 19


@pytest.mark.parametrize("names", [["", *PAGES], PAGES[5:]], ids=["all", "most"])
@pytest.mark.parametrize(
    "reply",
    [
        lambda _: (200, HTML, page("Back soon.").encode()),
        lambda request: (200, HTML, page("Sign in.", head=f'<meta name="next" content="{request.path}">').encode()),
        lambda request: (200, HTML, page(f"Sign in with your company account to view {request.path}.").encode()),
        lambda _: (200, HTML, page(f"系统维护中，请稍后再试。请求编号：{uuid4()}").encode()),
        (302, {"Location": "/sign-in.html"}, b""),
        (301, {"Location": "/sign-in.html"}, b""),
    ],
    ids=["maintenance", "sign-in", "own path", "request id", "302", "301"],
)
def test_a_site_behind_a_notice_changes_nothing(base, site, target, names, reply):
    before = base.texts
    site.write({"sign-in.html": page("Sign in.")})
    site.replies = {f"/{name}": reply for name in names}
    assert (base.sync().status, base.texts) == ("held", before)
    site.replies = {}
    assert (base.sync().status, base.texts) == ("ok", before)
