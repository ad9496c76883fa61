"""Settings for a whole process, which take a quarter off its start. Only Youju's own programs make them."""

import gc
import warnings

from pydantic import BaseModel
from pydantic.warnings import UnsupportedFieldAttributeWarning

# A start makes fewer objects than the first. They all stay, so collecting among them would find nothing.
_FIRST_COLLECTION, _LATER_COLLECTIONS = 600_000, 20_000


def hasten() -> None:
    """Call it before the large imports."""
    gc.set_threshold(_FIRST_COLLECTION)
    if _collect_sooner not in gc.callbacks:
        gc.callbacks.append(_collect_sooner)
    # LlamaIndex, FastAPI and the MCP SDK define hundreds of models that are never used.
    BaseModel.model_config["defer_build"] = True
    # FastAPI hides this warning about its own fields only while it declares them, which is now before they are built.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)


def _collect_sooner(*_: object) -> None:
    gc.set_threshold(_LATER_COLLECTIONS)
