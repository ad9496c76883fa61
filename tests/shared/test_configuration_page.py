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

    rows = re.findall(r"^\| (`YOUJU_[^|]*)\| ?([^|]*?) ?\|", PAGE, re.MULTILINE)
    listed = {name: default for names, default in rows for name in re.findall(r"YOUJU_(\w+)", names)}
    assert listed == {name.upper(): shown(field.default) for name, field in Settings.model_fields.items()}


def test_the_default_models_are_named():
    page = (DOCS / "models.md").read_text(encoding="utf-8")
    for module in (bedrock, models):
        assert f"`{module.DEFAULT_EMBEDDER}`" in page and f"`{module.DEFAULT_RERANKER}`" in page
