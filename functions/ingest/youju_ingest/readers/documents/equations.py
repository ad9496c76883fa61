"""The parts of an equation on one line, as people type them: `(a+b)/2`, `2¹⁶`, `√(x)`."""

import re

from youju_ingest.readers.documents.inline import lowered, raised


def fraction(top: str, bottom: str) -> str:
    """In brackets, so that 1 and a half cannot read as 11/2."""
    return f"({_grouped(top)}/{_grouped(bottom)})"


def scripts(base: str, index: str, power: str) -> str:
    return f"{_grouped(base) if re.search('.[-+−]', base) else base}{lowered(index)}{raised(power)}"


def root(base: str, degree: str) -> str:
    return f"{degree and ' '}{raised(degree)}√({base})"


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\d.]+|\w|\([^()]*\)", text := text.strip()) else f"({text})"
