"""Removal of credentials that people paste into chats or leave in documents.

A secret is known by its issuer's prefix, or by what stands before it: a URL's user, a header, a name such as
`api_key`. Randomness alone is never enough, since commit hashes and ids look the same.

A password that a document tells its reader, in a sentence or after a label, is knowledge and stays. One that is written
for a program goes, as does any in a chat or in code.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from youju.sources import Conversation, Document

MARK = "[credential removed]"

_PREFIXED = "|".join(
    (
        r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
        r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{60,}",
        r"LTAI[A-Za-z0-9]{12,24}|AKID[A-Za-z0-9]{32}|AKLT[\w-]{30,}",  # Alibaba, Tencent, Volcano
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
        r"xox[abeoprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{10,}",  # Slack
        r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",  # Stripe
        r"(?:hf|gsk|r8|npm|sk|sbp|ntn|shpat|shpss|lin_api|dop_v1)_[A-Za-z0-9]{30,}",
        r"(?:xai|pplx|tvly)-(?:dev-)?[A-Za-z0-9]{30,}|dapi[0-9a-f]{32}",
        r"(?:pypi-Ag|nvapi-|dckr_pat_|sb_secret_|lsv2_(?:pt|sk)_|hvs\.|pcsk_)[\w-]{24,}",
        r"SG\.[\w-]{20,}\.[\w-]{20,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
        r"(?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON Web Token
        r"(?:(?<=bot)|\b)\d{8,10}:AA[\w-]{32,}",  # Telegram
    )
)
_SECRET_NAME = (
    r"(?:api|access|secret|private|app|auth|account|encryption|signing|master|subscription)[ _-]?key"
    r"|(?-i:(?<=[A-Z]_)(?<!CACHE_)(?<!PUBLIC_)KEY)|secret(?:_key_base)?|token|credentials?|密钥|秘钥|令牌|密鑰|金鑰"
)
_PASSWORD_NAME = r"pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|(?<=;)pwd|密码|密碼|口令"
_ASSIGNS = r"""(?:\\?["'`]|\*\*|\]){0,2}[ \t]{0,20}(?:=>|:=|[:=：]|[是为為][:：]?|(?<= )is:? )(?:\*\*)?[ \t]{0,20}"""
# The name of a setting is joined to another word, quoted or in lower case at the start of a line, or comes before `=`.
_PASSWORD_SETTING = (
    r"""(?:(?:(?<=[\w."'])|(?<=[a-z]-)(?=p))(?i:pass(?:word|wd|phrase))|(?<=_)(?i:pass|pwd)"""
    r"|(?m:^)[ \t]{0,40}(?:- )?pass(?:word|wd|phrase)|(?<=[{,] )password|(?<=\{)password)"
    r"""(?:\\?["']|\]){0,2}[ \t]{0,20}:(?!=)[ \t]{0,20}"""
    r"""|(?i:pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|(?<=;)pwd)(?:\\?["'`]|\]){0,2}[ \t]{0,20}(?:=>|:?=)[ \t]{0,20}"""
)
_QUOTE = r"""\\?["'`“‘]"""
_TOKEN = r"(?P<secret>[\w.~+/-]{11,}[\w+/]=*)(?![\w(])"
_PLACEHOLDER = re.compile(
    r"^[$%][A-Za-z_]+%?$|^\$[A-Z_0-9]+$|^(?:\$[{(]|[<{\[]|%[s(]|#\{)|^(.)\1*$|[xX]{8}|\.\.\.|…|\*\*\*|(?i:^your|[_-]here$)"
)
_SETTINGS_FILE = re.compile(
    r"(?i).*\.(?:ya?ml|toml|ini|cfg|cnf|conf|config|properties|json|xml|env)|(?:.*/)?\.env[\w.]*"
)
_FILE_WITH_UNREAD_CODE = re.compile(r"(?i).*\.(?:x?html?|ipynb|mdx)")
_WORD = re.compile(r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,14}|to|of|by|id|is|in|on|my")
_CODE = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+!?|.*[(\[].*|[~.]{0,2}/[\w.-]+/.*|\w+://.*")


def _is_given(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _is_random(value: str) -> bool:
    """Whether a value looks generated, unlike `oauth2_access_token` or `settings.API_KEY`."""
    if not _is_given(value) or re.fullmatch(r"[A-Za-z_]{1,15}(?:\.\w{1,24})+|[~.]{0,2}/[a-z]+/.*", value):
        return False
    # An identifier falls into words where its case changes. A generated value falls into crumbs.
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    crumbs = sum(len(piece) == 1 or piece.isdigit() for piece in pieces)
    in_crumbs = len(pieces) > 1 and (crumbs > 3 or in_words < 0.6 * sum(map(len, pieces)))
    return in_crumbs or bool(re.fullmatch(r"(?i)[0-9a-f-]{24,}", value))


def _is_key(value: str) -> bool:
    """`sk-` also opens CSS classes and package names, which are short words between hyphens."""
    return _is_given(value) and (_is_random(value) or bool(re.search(r"[A-Za-z0-9]{20}", value)))


def _is_password(value: str) -> bool:
    """Whether a value is more than a word: `hunter2!` is, `required` and `new_password` are not."""
    return _is_given(value) and bool(re.search(r"[\d!@#%^&*+]", value)) and not re.match(r"\w+://", value)


def _is_bare_password(value: str) -> bool:
    return (
        _is_password(value) and not _CODE.fullmatch(value) and not re.fullmatch(r"(?i)[&*]\w+|\w*pass(word)?\d", value)
    )


def _is_literal_password(value: str) -> bool:
    """Where nothing but a password can stand, even a word is one, unless it is a word about passwords."""
    return _is_given(value) and not re.search("(?i)pass|pwd|none|null|true|false|^[A-Z]+_[A-Z_]+$", value)


def _is_set_password(value: str) -> bool:
    """In a file of settings even a word is one, unless it is a schema's word or the name of another setting."""
    is_other = re.fullmatch(r"(?i)str|string|text|required|optional|yes|off|[&*!@]\w+", value)
    return (_is_literal_password(value) and not is_other) or _is_bare_password(value)


def _is_spaced_password(value: str) -> bool:
    """Unlike a form's label or message, one of its words mixes letters with digits or signs."""
    return _is_given(value) and bool(re.search(r"[A-Za-z][\d@#%^&*+]|[\d@#^&*+][A-Za-z]", value))


def _is_generated_password(value: str) -> bool:
    """Whether it is more than anyone would be asked to type."""
    return len(value) >= 20 and _is_random(value)


_Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class _Shape:
    """A pattern whose group `secret` is removed when `confirms` agrees."""

    pattern: str
    confirms: Callable[[str], bool] = _is_given

    def find(self, text: str) -> Iterator[_Span]:
        # ASCII mode, so that a key written straight after a Chinese word still starts at a word boundary.
        matches = re.finditer(self.pattern, text, flags=re.ASCII)
        return (match.span("secret") for match in matches if self.confirms(match["secret"]))


def _passwords_after(lead: str) -> tuple[_Shape, _Shape]:
    return (
        _Shape(rf"""(?:{lead}){_QUOTE}(?P<secret>(?:(?!["'`\\])[!-~]){{6,200}}){_QUOTE}""", _is_password),
        _Shape(rf"""(?:{lead})(?P<secret>(?:(?!["'`\\,;])[!-~]){{6,200}})(?<![.)}}])""", _is_bare_password),
    )


_SHAPES = (
    _Shape(
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){16,20000}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,})+))",
        lambda block: bool(re.search(r"[A-Za-z0-9+/]{16}", block)),
    ),
    _Shape(rf"(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=/bot))(?P<secret>{_PREFIXED})"),
    _Shape(r"(?:(?<![A-Za-z0-9-])|(?<=\\n))(?P<secret>sk-[\w-]{16,})", _is_key),
    _Shape(
        r"""://[^\s:/@"'<>]{0,200}:(?P<secret>(?!\d{1,5}[/?#,])[^\s/"'`<>]{1,200})@(?=[\w\[])""",
        lambda password: _is_given(password) and password.lower() not in ("password", "pass", "passwd", "pwd"),
    ),
    _Shape(r"\b\w{1,64}:(?P<secret>[^\s:]{1,200})@tcp\("),
    _Shape(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/(?P<secret>[\w/-]{20,})"),
    _Shape(r"(?:[?&](?:sig|X-Amz-Signature)|/webhook/send\?key)=(?P<secret>[\w%+/=-]{20,})"),
    _Shape(rf"\b(?i:bearer)[ \t]+(?:\d+\|)?{_TOKEN}", _is_random),
    _Shape(rf"(?i:authorization){_ASSIGNS}(?:{_QUOTE})?(?:\w{{3,8}} )?{_TOKEN}", _is_random),
    _Shape(rf"(?i:{_SECRET_NAME}){_ASSIGNS}(?:{_QUOTE})?{_TOKEN}", _is_random),
    _Shape(r"""(?i:passw(?:or)?d) ?= ?["'](?P<secret>[!#-&(-~]{4,200})["']""", _is_literal_password),
    _Shape(r"(?:PASSWORD|PASSWD|_PASS|--password)=(?P<secret>[A-Za-z0-9]{4,200})(?![!-~])", _is_literal_password),
    _Shape(r"""\bcurl\b[^\n]{0,300}? (?:-u|--user) ["']?[\w.@-]+:(?P<secret>[^\s"']{4,})""", _is_password),
    # A name and its value as a pair, as in Kubernetes, Spring's XML and PHP's define.
    _Shape(
        r"""(?i:passw(?:or)?d|_pass|secret|_token|_key)(?:["']?,?\s{0,40}["']?value["']? ?[:=] ?["']?"""
        r"""|(?<=[A-Z])["'], ?["'](?=[^"']{4,200}["']\)))(?P<secret>(?:(?!["'])[!-~]){4,200})""",
        _is_password,
    ),
    _Shape(
        r"""\b(?:mysql|mariadb)\w{0,8} [^\n]{0,200}?(?<= )-p["']?(?P<secret>[^\s"'`]{4,200})""", _is_literal_password
    ),
    _Shape(r"(?i:password)>(?P<secret>[^\s<>]{4,200})</", _is_literal_password),
)
_ANY_PASSWORD = f"(?i:{_PASSWORD_NAME}){_ASSIGNS}"
_IN_CHATS_AND_CODE = (*_SHAPES, *_passwords_after(_ANY_PASSWORD))
_IN_PROSE = (
    *_SHAPES,
    *_passwords_after(_PASSWORD_SETTING),
    _Shape(f"{_ANY_PASSWORD}(?:{_QUOTE})?{_TOKEN}", _is_generated_password),
)
_IN_SETTINGS = (
    *_IN_PROSE,
    _Shape(
        rf"""(?im:^[ \t]*+(?:- )?[^\s:=]{{0,200}}?(?:{_PASSWORD_NAME}|\bpass|\bpwd)["']?[ \t]*[:=][ \t]*(["']?)"""
        r"""(?P<secret>(?:(?!["'])[!-~]){4,200}?)\1,?(?:[ \t]++#.*|[ \t]*+)$)""",
        _is_set_password,
    ),
    _Shape(rf"""(?i:{_PASSWORD_NAME})["']?[ \t]*[:=][ \t]*(["'])(?P<secret>[^"'\n]{{4,200}})\1""", _is_spaced_password),
)


def redact(conversation: Conversation) -> tuple[Conversation, int]:
    """Return the conversation with MARK in place of each credential, and how many there were."""
    title, in_title = _redacted(conversation.title, _IN_CHATS_AND_CODE)
    contents = [_redacted(message.content, _IN_CHATS_AND_CODE) for message in conversation.messages]
    messages = tuple(
        replace(message, content=content) for message, (content, _) in zip(conversation.messages, contents, strict=True)
    )
    # A title is usually the first prompt's opening, so its credential is not one more.
    count = max(sum(len(spans) for _, spans in contents), len(in_title))
    return replace(conversation, title=title, messages=messages), count


def redact_document(document: Document) -> Document:
    """The document with MARK in place of each credential, and without the pictures that show one."""
    if _SETTINGS_FILE.fullmatch(document.id) and document.syntax != "markdown":
        shapes: Sequence[_Shape] = _IN_SETTINGS
    else:
        shapes = _IN_CHATS_AND_CODE if document.syntax == "code" else _IN_PROSE
    text, spans = _redacted(document.text, shapes)
    title, in_title = _redacted(document.title, shapes)
    in_metadata: list[_Span] = []
    metadata = _redacted_field("", document.metadata, in_metadata)
    count = max(len(spans), len(in_title)) + len(in_metadata)
    if not count:
        return replace(document, has_hidden=True) if _original_has_credentials(document) else document
    ends = [end for _, end in spans]
    growth = [0, *accumulate(len(MARK) - (end - start) for start, end in spans)]
    pictures = tuple(
        replace(picture, start=picture.start + growth[before], end=picture.end + growth[before])
        for picture in document.pictures
        if (before := bisect_right(ends, picture.start)) == len(spans) or spans[before][0] >= picture.end
    )
    return replace(
        document,
        text=text,
        title=title,
        metadata=metadata,
        pictures=pictures,
        scanned_lines=(),
        redactions=document.redactions + count,
    )


def _original_has_credentials(document: Document) -> bool:
    """A page's scripts and a notebook's long outputs are not in the text, yet whoever downloads the file has them."""
    if not (document.original and _FILE_WITH_UNREAD_CODE.fullmatch(document.original.name)):
        return False
    with document.original.open() as stream:
        return bool(_redacted(stream.read().decode("latin-1"), _IN_PROSE)[1])


def _redacted_field(name: str, value: Any, found: list[_Span]) -> Any:
    if isinstance(value, dict):
        return {key: _redacted_field(key, inner, found) for key, inner in value.items()}
    if isinstance(value, list):
        return [_redacted_field(name, inner, found) for inner in value]
    if not isinstance(value, str):
        return value
    line, spans = _redacted(f"{name}: {value}", _IN_PROSE)
    found += spans
    return line.partition(f"{name}: ")[2]


def _redacted(text: str, shapes: Sequence[_Shape]) -> tuple[str, list[_Span]]:
    """The text without its credentials, and where they stood."""
    spans: list[_Span] = []
    for start, end in sorted(span for shape in shapes for span in shape.find(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    kept = zip([0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True)
    return MARK.join(text[start:end] for start, end in kept), spans
