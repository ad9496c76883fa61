"""The command line's rules for folders, for a client that walks one itself."""

from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from youju.errors import InvalidRequestError
from youju.web.auth.guard import AdminKey

_MAX_PATHS = 200_000
_MAX_DEPTH = 100
_ANY_FILE = "any"


class FolderContents(BaseModel):
    paths: list[Annotated[str, Field(max_length=4096)]] = Field(
        max_length=_MAX_PATHS,
        description="Each starts with the chosen folder's name. One that ends in / is a folder not yet opened",
    )
    gitignores: dict[str, str] = Field({}, description="The text of each .gitignore among the paths")


class SelectedPaths(BaseModel):
    paths: list[str]


def router() -> APIRouter:
    routes = APIRouter(prefix="/api/knowledge", tags=["knowledge"])

    @routes.post("/{name}/selection")
    def select_files(caller: AdminKey, name: str, contents: FolderContents) -> SelectedPaths:
        """Those of a folder's files that `youju ingest` would read, and the folders that it would open."""
        from youju_ingest.readers.selection import Listing, Rules, select

        files = {given: _file(given) for given in contents.paths}
        tree = Listing(files.values(), lambda path: contents.gitignores.get(str(path), "").encode(errors="replace"))
        # What the user has picked is never left out, whatever its name.
        chosen: set[PurePosixPath] = set()
        for top, is_folder in tree.entries(PurePosixPath()).items():
            chosen.update(select(tree, PurePosixPath(top), Rules()) if is_folder else [PurePosixPath(top)])
        return SelectedPaths(paths=[given for given, file in files.items() if file in chosen])

    return routes


def _file(given: str) -> PurePosixPath:
    """A folder is worth opening if an ordinary file in it would be read."""
    path = PurePosixPath(given.lstrip("/"), _ANY_FILE if given.endswith("/") else "")
    if not 1 <= len(path.parts) <= _MAX_DEPTH:
        raise InvalidRequestError(f"A path has 1 to {_MAX_DEPTH} parts, such as docs/guide.md.")
    return path
