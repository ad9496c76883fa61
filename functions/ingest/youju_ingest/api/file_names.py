"""Under which name an uploaded file is stored. Whether it replaces a namesake is for the one who sends it to say."""

import re
from collections.abc import Mapping, Sequence
from itertools import count

from pydantic import BaseModel, Field

from youju.db.sources.connectors import Connectors
from youju.db.sources.names import FileNames
from youju.runtime import Runtime

_EXTENSION = re.compile(r"(?<=[^/])(?:\.[^./]*)?(?:\.gz|\.zst)?\Z")


class Namesake(BaseModel):
    name: str
    sha256: str | None = Field(description="Of the stored file, where it is known")


class Placement(BaseModel):
    name: str = Field(description="The name that was asked about, or another if that is in a connector's path")
    connector: str | None = Field(description="The connector whose path it is in")
    namesakes: list[Namesake] = Field(description="What is stored under `name`, and under `name (2)` and so on")
    free: str = Field(description="A name that replaces nothing: `name`, or else a numbered one")


def beside_connectors(runtime: Runtime, knowledge: str, names: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each name with None or, if it is in a connector's path, one beside that path with the connector's name."""
    connectors = {record.name for record in Connectors(runtime.database).all(knowledge)}
    placed: list[tuple[str, str | None]] = []
    for name in names:
        top, slash, rest = name.partition("/")
        placed.append((f"{top} (uploaded){slash}{rest}", top) if top in connectors and slash else (name, None))
    return placed


def placements(runtime: Runtime, knowledge: str, names: Sequence[str]) -> list[Placement]:
    """The files come together, so no two get the same free name."""

    def taken(asked: Sequence[str]) -> Mapping[str, str | None]:
        origins = {}
        if bucket := runtime.settings.bucket:
            origins = {name: f"s3://{bucket}/knowledge/{knowledge}/{name}" for name in asked}
        return FileNames(runtime.database).taken(knowledge, asked, origins)

    placed = beside_connectors(runtime, knowledge, names)
    own_names = {name for name, _ in placed}
    stored = taken([each for name in own_names for each in (name, _numbered(name, 2))])
    given: set[str] = set()
    found = []
    for name, connector in placed:
        namesakes = []
        for number in count(1):
            free = _numbered(name, number)
            if free in (known := stored if number <= 2 else taken([free])):
                namesakes.append(Namesake(name=free, sha256=known[free]))
            elif free not in given and (free == name or free not in own_names):
                break
        given.add(free)
        found.append(Placement(name=name, connector=connector, namesakes=namesakes, free=free))
    return found


def _numbered(name: str, number: int) -> str:
    return _EXTENSION.sub(rf" ({number})\g<0>", name, count=1) if number > 1 else name
