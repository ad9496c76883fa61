"""What a user asks a connector to follow, checked and put in normal form."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from youju.db.sources.connectors import Spec
from youju.errors import InvalidRequestError
from youju.limits import MAX_NAME_CHARS
from youju.text.names import storable
from youju_ingest.connectors.http.client import PLAIN_HTTP, may_carry_token, origin, parsed
from youju_ingest.connectors.http.guard import permitted_addresses
from youju_ingest.connectors.site.addresses import normal

_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_LONGEST_INTERVAL = 366 * 86_400
_MAX_PATTERNS = 100
_REPOSITORY_PAGE = re.compile(r"https://(?:[^/]*@)?(?:github|gitlab|gitee)\.com/[^/]+/[^/]+/?")
_NOT_IN_NAMES = re.compile("[/\\\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class ConnectorChange(BaseModel):
    """A field that is left out stays as it is, and an empty one is cleared."""

    # A misspelt `exclude` must not index what it was meant to keep out.
    model_config = ConfigDict(extra="forbid")

    target: str | None = Field(None, max_length=2000, description="Its new address. A token stays with its host")
    include: list[str] | None = Field(None, max_length=_MAX_PATTERNS, description="Patterns as in .gitignore")
    exclude: list[str] | None = Field(None, max_length=_MAX_PATTERNS)
    branch: str | None = Field(None, max_length=255)
    base_url: str | None = Field(None, description="References link to this address plus the file's path")
    every: str | None = Field(None, description="How often to sync, such as 30m, 1h or 1d. Default: on request")
    token: SecretStr | None = Field(None, description="For a private repository. It is never returned")
    username: str | None = Field(None, max_length=255, description="The token's account, where the host checks it")

    @classmethod
    def checked(cls, **fields: object) -> Self:
        """For values that did not come as a request's JSON."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidRequestError(f"{fault['loc'][0]}: {fault['msg']}.") from None

    def named(self) -> set[str]:
        """The fields of a Spec that it sets or clears."""
        return {"every_seconds" if name == "every" else name for name in self.model_fields_set}


class NewConnector(ConnectorChange):
    """Of a connector that exists, the settings stay that are left out or null."""

    target: str = Field(max_length=2000, description="A git URL (.git at its end, or git+ in front), site or sitemap")
    name: str | None = Field(None, description="Starts the ids of its sources. Default: from the target")

    def named(self) -> set[str]:
        return ConnectorChange(**self.model_dump(exclude={"name"}, exclude_none=True)).named()


def spec_of(request: NewConnector, *, local: bool = False, is_tool: bool = False) -> Spec:
    """`local` allows this machine's files, which only the command line may name."""
    return _configured(Spec("history", request.target) if is_tool else _located(request.target.strip(), local), request)


def changed_spec(earlier: Spec, request: ConnectorChange) -> Spec:
    """Only what the request gives, at the connector's old or new place."""
    if "target" not in request.model_fields_set or request.target == earlier.target:
        return _configured(Spec(earlier.type, earlier.target), request)
    target = (request.target or "").strip()
    spec = _located(f"git+{target.removeprefix('git+')}" if earlier.type == "git" else target, local=False)
    if spec.type != earlier.type:
        raise InvalidRequestError(f"The connector follows a {earlier.type}. Add another one for a {spec.type}.")
    return _configured(spec, request)


def _configured(spec: Spec, request: ConnectorChange) -> Spec:
    from youju_ingest.connectors.globs import Globs

    token = request.token.get_secret_value().strip() if request.token else None
    spec = replace(
        spec,
        include=list(filter(None, request.include or [])),
        exclude=list(filter(None, request.exclude or [])),
        branch=request.branch or None,
        base_url=request.base_url or None,
        every_seconds=seconds_of(request.every) if request.every else None,
        username=request.username or spec.username,
        token=token or spec.token,
    )
    texts = [spec.target, *spec.include, *spec.exclude, spec.branch, spec.base_url, spec.username, spec.token]
    if any(text and storable(text) != text for text in texts):
        raise InvalidRequestError("A connector's settings hold a NUL or bytes that are not UTF-8. Remove them.")
    Globs(spec.include, spec.exclude)
    _check_options(spec)
    return spec


def check_address(spec: Spec, allowed_hosts: tuple[str, ...]) -> None:
    """A host that cannot be found now is left to the sync, which checks each connection anyway."""
    if spec.type in ("git", "site") and "://" in spec.target:
        if spec.token and not may_carry_token(spec.target, allowed_hosts):
            raise InvalidRequestError(PLAIN_HTTP)
        _, host, port = origin(spec.target)
        with suppress(OSError, UnicodeError):
            permitted_addresses(host, port, allowed_hosts)


def connector_name(raw: str) -> str:
    name = unicodedata.normalize("NFC", raw.strip())
    if not 1 <= len(name) <= MAX_NAME_CHARS or _NOT_IN_NAMES.search(name) or name in (".", "..", "~"):
        raise InvalidRequestError(
            f"A connector's name has 1 to {MAX_NAME_CHARS} characters, without slashes or control characters."
        )
    return name


def default_name(spec: Spec) -> str:
    """That of the folder, the repository, the tool or the site's host. It leaves room for a number."""
    address = urlsplit(spec.target) if "://" in spec.target else None
    if address and spec.type == "site":
        name = address.hostname or ""
    else:
        name = Path((unquote(address.path) if address else spec.target).rstrip("/").removesuffix(".git")).name
    name = unicodedata.normalize("NFC", _NOT_IN_NAMES.sub("-", name))[: MAX_NAME_CHARS - 4].strip()
    return name if name.strip(".~") else spec.type


def seconds_of(every: str) -> int:
    text = every.lower().replace(" ", "")
    parts = re.findall(r"(\d+)(\D)", text) if re.fullmatch(r"(?:[0-9]{1,9}[smhdw]){1,5}", text) else []
    if not 0 < (seconds := sum(int(number) * _UNITS[unit] for number, unit in parts)) <= _LONGEST_INTERVAL:
        raise InvalidRequestError("Write `every` as 30m, 1h or 1d, up to a year.")
    return seconds


def interval_text(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if unit != "w" and seconds % size == 0)


def _located(target: str, local: bool) -> Spec:
    """No message repeats an address, which may hold a token."""
    is_git = target.startswith("git+") or target.rstrip("/").endswith(".git") or _REPOSITORY_PAGE.fullmatch(target)
    target = target.removeprefix("git+")
    if re.match(r"(?i)https?://", target):
        if (url := normal(target)) is None:
            raise InvalidRequestError("The target is not a valid address. Write one like https://docs.example.com/.")
        username, colon, password = map(unquote, (parsed(target).auth or "").partition(":"))
        if username and not is_git:
            raise InvalidRequestError(
                "A site that needs a sign-in cannot be followed. Leave out the name and password."
            )
        if not is_git:
            return Spec("site", url)
        # A name on its own may well be a token, as GitHub writes it, so it is kept as one.
        login = (username or None, password or None) if colon else (None, username or None)
        return Spec("git", url.partition("?")[0].rstrip("/"), username=login[0], token=login[1])
    if re.match(r"(?i)(?!file:)[a-z][\w+.-]+://|[\w.-]+@[\w.-]+:", target):
        raise InvalidRequestError("Connectors fetch over https:// and http:// only. Give the target's https address.")
    if not local:
        raise InvalidRequestError(
            "The target must start with https:// or http://. Add a folder with `youju connectors add` on the server."
        )
    path = Path(url2pathname(urlsplit(target).path) if target.lower().startswith("file:") else target).expanduser()
    if not target or not path.is_dir():
        advice = "`youju ingest` reads a single file" if path.is_file() else "An address starts with https://"
        raise InvalidRequestError(f"There is no folder at {target or 'an empty path'}. Check the path. {advice}.")
    return Spec("git" if is_git else "folder", str(path.resolve()))


def _check_options(spec: Spec) -> None:
    options = (
        ("a branch", spec.branch, ("git",)),
        ("a token or username", spec.token or spec.username, ("git",)),
        ("a base URL", spec.base_url, ("git", "folder")),
        ("patterns", spec.include or spec.exclude, ("git", "folder", "site")),
    )
    for what, value, types in options:
        if value and spec.type not in types:
            advice = " A git URL ends in .git, or has git+ in front." if spec.type != "history" else ""
            raise InvalidRequestError(f"The target is a {spec.type}, which cannot have {what}.{advice}")
    if spec.base_url and not normal(spec.base_url):
        raise InvalidRequestError("The base URL must start with https:// or http://.")
