import re
from pathlib import Path

from youju.providers.hosted import bedrock
from youju.providers.local import models
from youju.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "configuration.md").read_text(encoding="utf-8")


def test_every_variable_is_listed_with_its_default():
    def shown(default):
        return "" if default in (None, (), {}) else f"`{str(default).lower()}`"

    listed = dict(re.findall(r"^\| `YOUJU_(\w+)` \| ?([^|]*?) ?\|", PAGE, re.MULTILINE))
    assert listed == {name.upper(): shown(field.default) for name, field in Settings.model_fields.items()}


def test_the_default_models_are_named():
    page = (DOCS / "models.md").read_text(encoding="utf-8")
    for module in (bedrock, models):
        assert f"`{module.DEFAULT_EMBEDDER}`" in page and f"`{module.DEFAULT_RERANKER}`" in page
