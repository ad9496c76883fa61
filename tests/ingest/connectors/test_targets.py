"""Targets and the address guard, as pure functions: nothing here opens a socket."""

import pytest

from youju.errors import InvalidRequestError
from youju_ingest.connectors.http.guard import PrivateAddressError, is_public, permitted_addresses
from youju_ingest.connectors.targets import NewConnector, default_name, interval_text, seconds_of, spec_of

PRIVATE = (
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200"),
    *("224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1%eth0", "fd00:ec2::254", "fec0::1", "ff02::1"),
    *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
)


def test_only_public_addresses_pass():
    assert not any(map(is_public, PRIVATE))
    assert all(map(is_public, ("8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808")))


def test_each_lookup_is_judged_by_all_its_addresses():
    answers = [["8.8.8.8"], ["8.8.8.8", "10.0.0.1"]]
    assert permitted_addresses("a.example", 443, (), lambda _: answers.pop(0)) == ["8.8.8.8"]
    with pytest.raises(PrivateAddressError, match="YOUJU_SYNC_ALLOWED_HOSTS"):
        permitted_addresses("a.example", 443, (), lambda _: answers.pop(0))


def test_an_allowed_host_is_matched_whole():
    def permitted(host, port):
        return permitted_addresses(host, port, ("Wiki.corp", "git.corp:8443", "fd00::1"), lambda _: ["10.0.0.1"])

    assert permitted("wiki.corp", 80) and permitted("git.corp", 8443) and permitted("[fd00::1]", 80)
    for host in ("a.wiki.corp", "wiki.corp.example", "git.corp"):
        with pytest.raises(PrivateAddressError):
            permitted(host, 443)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (
            " HTTPS://Docs.Example.com:443/指南#top",
            ("site", "https://docs.example.com/%E6%8C%87%E5%8D%97", "docs.example.com"),
        ),
        ("https://ann:s%40cret@code.example/a/b.git/", ("git", "https://code.example/a/b.git", "b")),
        ("git+https://code.example/a/b", ("git", "https://code.example/a/b", "b")),
        ("https://github.com/a/b", ("git", "https://github.com/a/b", "b")),
    ],
)
def test_a_target_gives_the_type_and_the_name(target, expected):
    spec = spec_of(NewConnector(target=target))
    assert (spec.type, spec.target, default_name(spec)) == expected
    assert (spec.username, spec.token) == (("ann", "s@cret") if "@" in target else (None, None))


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"target": "."}, "must start with https://"),
        ({"target": "git+file:///srv/a.git"}, "must start with https://"),
        ({"target": "git@code.example:a/b.git"}, "https address"),
        ({"target": "ftp://a.example/"}, "https address"),
        ({"target": "https://"}, "not a valid address"),
        ({"target": "https://ann:secret@a.example/"}, "sign-in"),
        ({"target": "https://a.example/b", "branch": "main"}, "ends in .git"),
        ({"target": "https://a.example/b.git", "base_url": "javascript:alert(1)"}, "base URL"),
        ({"target": "https://a.example/", "every": "0m"}, "30m"),
        ({"target": "https://a.example/", "every": "60"}, "30m"),
        ({"target": "https://a.example/", "include": ["a\x00"]}, "NUL"),
        ({"target": "https://a.example/", "exclude": ["a\\"]}, ".gitignore"),
    ],
)
def test_a_bad_request_names_its_cause(request_, reason):
    with pytest.raises(InvalidRequestError, match=reason):
        spec_of(NewConnector(**request_))


def test_intervals_are_shown_in_the_largest_whole_unit():
    assert [interval_text(seconds_of(text)) for text in ("60m", "1h 30m", "1W", "45s")] == ["1h", "90m", "7d", "45s"]
