"""The sample knowledge bases. Their brand, products and conversation are made up."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from youju.errors import SetupError
from youju.runtime import Runtime
from youju.sources import Source, Unread
from youju_ingest.readers import read_stream
from youju_ingest.service import IngestService

FOLDERS = {"产品文档": "kettles", "常见问题": "faq", "Manuals": "lamps", "设计讨论": "design"}
SUGGESTIONS = (
    "K2 的保修期是多久？",
    "How do I reset the L1 lamp?",
    "为什么不用 Redis 扣库存？",
    "退款多久到账？",
)


def load(runtime: Runtime) -> None:
    service = IngestService(runtime)
    for knowledge, folder in FOLDERS.items():
        for outcome in service.write(knowledge, _read(folder)):
            if outcome.error:
                raise SetupError(f"The sample {outcome.id} was not loaded: {outcome.error}")


def link(base_url: str) -> str:
    """The page with the samples selected and questions to try."""
    return f"{base_url}/?{urlencode({'knowledge': list(FOLDERS), 'suggest': SUGGESTIONS}, doseq=True)}"


def _read(folder: str) -> Iterator[Source | Unread]:
    for path in sorted((Path(__file__).with_name("samples") / folder).iterdir()):
        with path.open("rb") as stream:
            yield from read_stream(stream, f"{folder}/{path.name}")
