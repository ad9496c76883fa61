"""What goes into each Lambda zip. Versions come from constraints.txt."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PYTHON = "3.12"
# The python3.12 runtime is Amazon Linux 2023, whose glibc is 2.34.
PLATFORM = "x86_64-manylinux_2_34"
# Lambda allows 250 MB with layers, and the streaming function has one.
MAX_UNPACKED_BYTES = 235 * 2**20

AWS_SERVICES = ("bedrock-agent-runtime", "bedrock-runtime", "s3", "secretsmanager", "sqs", "sts")

# Installed as others' dependencies, but never loaded by Youju. The packaging tests run without them.
UNUSED_DISTRIBUTIONS = ("aiohttp", "aiosqlite", "networkx", "nltk", "setuptools", "tiktoken")
UNUSED_FILES = (
    "bin",
    ".lock",
    "**/tests",
    "**/*.pyi",
    "**/*.pyx",
    "**/*.pxd",
    "**/*.pxi",
    "**/*.[ach]",
    "*.dist-info/RECORD",
    "*.dist-info/sboms",
    "boto3/examples",
    "botocore/data/*/*/examples-1.json",
    "llama_index/core/_static",
    "numpy/f2py",
    "olefile/olefile2.py",  # Python 2, which does not compile.
    "opencc/clib/bin",
    "PIL/_avif.*",
    "pillow.libs/libavif-*",
    "sqlalchemy/testing",
    "zstandard/_cffi.*.so",
)


@dataclass(frozen=True, slots=True)
class Bundle:
    """`sources` are folders and files of this project, each placed at the zip's root."""

    name: str
    sources: tuple[str, ...]
    requirements: tuple[str, ...]
    left_out: tuple[str, ...] = ()


_SHARED = (
    "boto3",
    "certifi",
    "cryptography",
    "fastapi",
    "llama-index-core",
    "mangum",
    "markdown-it-py",
    "numpy",
    "opencc",
    "psycopg[binary]",
    "pydantic-settings",
    "pystemmer",
    "python-multipart",
    "sqlalchemy",
    "tzdata",
    "tzlocal",
    "urllib3",
)

CHAT = Bundle(
    "chat",
    sources=("shared/youju", "functions/chat/youju_chat", "infra/run.sh"),
    requirements=(
        *_SHARED,
        "authlib",
        "cn2an",
        "httpx2",
        "joserfc",
        "latex2mathml",
        "llama-index-vector-stores-postgres",
        "mcp",
        "nh3",
        "pypdfium2",
        "rjieba",
        "sse-starlette",
        "text2num",
        "uvicorn",
    ),
    left_out=("youju/providers/local", "youju/db/migrations"),
)
INGEST = Bundle(
    "ingest",
    sources=("shared/youju", "functions/ingest/youju_ingest"),
    requirements=(
        *_SHARED,
        "alembic",
        "chardet",
        "docutils",
        "dulwich",
        "firecrawl-anydoc",
        "olefile",
        "pathspec",
        "pillow",
        "protego",
        "pypdfium2",
        "python-calamine",
        "python-oxmsg",
        "pyyaml",
        "selectolax",
        "zstandard",
    ),
    # Only searching needs the vector store, whose package brings two more database drivers.
    left_out=("youju/providers/local", "youju/web/auth/oidc.py", "youju/db/vector_store.py"),
)
BUNDLES = (CHAT, INGEST)
