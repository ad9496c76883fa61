"""Lists that name people: the members, the admins, and the readers of a base."""

import re
from collections.abc import Iterable
from typing import Literal

from youju.access import Person
from youju.errors import InvalidRequestError, SetupError
from youju.settings import Settings
from youju.text.names import identifier

MemberRole = Literal["admin", "member"]

_GROUP = "group:"
_ADDRESS_OR_DOMAIN = re.compile(r"[^\s@,;:<>*，；、]*@[^\s@,;:<>*，；、]+")
_SECOND_GROUP = re.compile(rf"[\s,;，；、]{_GROUP}")


def lower_case(address: str) -> str:
    """ASCII only: Unicode's rules would turn the Kelvin sign into a k, and one person's address into another's."""
    return address.encode().lower().decode()


def entries(raw: Iterable[str]) -> list[str]:
    """A list as it is stored and compared. Addresses ignore case, and groups do not."""
    return list(dict.fromkeys(_entry(text.strip()) for text in raw))


def names_of(person: Person) -> list[str]:
    """Every entry that names this person."""
    email = person.email or ""
    addresses = [email, email[email.index("@") :]] if _ADDRESS_OR_DOMAIN.fullmatch(email) else []
    return [*addresses, *(_GROUP + group for group in person.groups)]


class Membership:
    """Asked at every request, so that whoever is taken off the lists is out as soon as the server restarts."""

    def __init__(self, settings: Settings) -> None:
        self._issuer = (settings.oidc_issuer or "").rstrip("/")
        self._lists: dict[MemberRole, set[str]] = {
            "admin": _configured("ADMINS", settings.oidc_admins),
            "member": _configured("MEMBERS", settings.oidc_members),
        }

    def role(self, person: Person) -> MemberRole | None:
        names = names_of(person) if person.issuer == self._issuer else []
        return next((role for role, listed in self._lists.items() if listed.intersection(names)), None)


def _entry(text: str) -> str:
    if _SECOND_GROUP.search(text):
        raise InvalidRequestError(f"{text[:100]!r} is several entries in one. Give each by itself.")
    if text.startswith(_GROUP) and (group := text.removeprefix(_GROUP).strip()):
        return _GROUP + identifier(group)
    if _ADDRESS_OR_DOMAIN.fullmatch(text):
        return lower_case(identifier(text))
    raise InvalidRequestError(f"{text[:100]!r} names nobody. Write ann@example.com, @example.com or group:hr.")


def _configured(variable: str, raw: Iterable[str]) -> set[str]:
    try:
        return set(entries(raw))
    except InvalidRequestError as error:
        raise SetupError(f"YOUJU_OIDC_{variable}: {error.message}") from None
