"""Pictures decoded, in a worker process."""

import io
import math
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from youju.originals.images import opened, upright
from youju_ingest.readers.figures.marks import Area, Slot

_ICON_SIDE = 256
_SQUARE_ICON_SIDE = 1024
# A screenshot packs well without loss. What does not is a photograph.
_PNG_BYTES = 400_000


def is_icon(image: Image.Image) -> bool:
    short, long = sorted(image.size)
    is_square_icon = short == long <= _SQUARE_ICON_SIDE and (image.has_transparency_data or long.bit_count() == 1)
    return long <= _ICON_SIDE or short < 16 or is_square_icon


def page(source: Path | bytes, number: int, pixels: int) -> Image.Image:
    """Upright, on white, and with no more than so many pixels."""
    with opened(source) as stored:
        stored.seek(number - 1)
        return _reduced(upright(stored), pixels)


def shown(content: bytes, slot: Slot, pixels: int) -> Image.Image | None:
    """Only as much of a picture as its document shows. None for an icon."""
    with opened(content) as stored:
        if is_icon(stored):
            return None
        image = upright(stored)
    image = image.crop(_box(slot.crop, image))
    for area in slot.covered:
        image.paste("grey", _box(area, image))
    return _reduced(image, pixels)


def encoded(make: Callable[[], Image.Image | None]) -> tuple[bytes, str, int] | None:
    """The content, its media type and its height. Only pixels are kept, and not where a photograph was taken."""
    if (image := make()) is None:
        return None
    image.info.clear()
    image.save(content := io.BytesIO(), "PNG")
    if content.tell() <= _PNG_BYTES:
        return content.getvalue(), "image/png", image.height
    image.save(content := io.BytesIO(), "JPEG", quality=90)
    return content.getvalue(), "image/jpeg", image.height


def _reduced(image: Image.Image, pixels: int) -> Image.Image:
    scale = min(1, math.sqrt(pixels / (image.width * image.height)))
    return image.resize((round(image.width * scale), round(image.height * scale)))


def _box(area: Area, image: Image.Image) -> tuple[int, int, int, int]:
    left, top, right, bottom = (
        round(min(1, max(0, edge)) * side) for edge, side in zip(area, image.size * 2, strict=True)
    )
    return left, top, right, bottom
