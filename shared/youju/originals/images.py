"""A picture file as it is seen. OCR and the marking of a page must agree on that."""

import io
from pathlib import Path

from PIL import Image, ImageOps

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")


def opened(source: Path | bytes) -> Image.Image:
    return Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=_FORMATS)


def upright(stored: Image.Image) -> Image.Image:
    """Turned as its camera says, and on white."""
    image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I;16"):
        image = image.point(lambda shade: shade / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
