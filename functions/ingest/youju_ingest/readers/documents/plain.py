"""Plain text and source code."""

import re

from youju.sources import Document
from youju_ingest.readers.files import File

_CODE_NAMES = re.compile(
    r"Dockerfile|Makefile|Gemfile|Jenkinsfile|.*\.(?:"
    r"bash|bat|c|cc|cfg|clj|cmake|conf|cpp|cs|css|cu|dart|erl|ex|exs|go|gradle|graphql|groovy|h|hpp|hs|ini|java|jl|"
    r"[cm]?js|jsx|kt|kts|less|lua|m|mm|php|pl|properties|proto|ps1|py|pyi|r|rb|rs|scala|scss|sh|sol|sql|svelte|"
    r"swift|tf|toml|ts|tsx|vb|vue|ya?ml|zig|zsh)",
    re.IGNORECASE,
)


def is_code(file: File, head: str) -> bool:
    return head.startswith("#!/") or bool(_CODE_NAMES.fullmatch(file.name.name))


def is_key(head: str) -> bool:
    return bool(re.match(r"\s*-----BEGIN [A-Z ]*PRIVATE KEY", head))


def read(file: File) -> Document:
    return Document(file.id, trimmed(file.text()), file.name.stem, syntax="plain")


def read_code(file: File) -> Document:
    return Document(file.id, trimmed(file.text()), file.name.name, syntax="code")


def trimmed(text: str) -> str:
    """Drop blank lines at both ends, keeping the first line's indentation."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()
