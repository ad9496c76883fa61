"""Office's equations as one line of text."""

from xml.etree.ElementTree import Element

from youju_ingest.readers.documents import equations
from youju_ingest.readers.documents.office.package import attribute, child, setting, tag


def linear(element: Element) -> str:
    if tag(element) == "t":
        return (element.text or "").replace("\u2061", " ")
    return "" if tag(element) == "del" or tag(element).endswith("Pr") else _composed(element)


def _composed(element: Element) -> str:
    parts = [(tag(inner), linear(inner)) for inner in element]
    named = dict.fromkeys(("e", "num", "den", "sub", "sup", "deg", "lim", "fName"), "") | dict(parts)
    items = [text for name, text in parts if name in ("e", "mr", "oMath")]
    match tag(element):
        case "f" if setting(element, "fPr/type") == "noBar":
            return f"{named['num']}, {named['den']}"
        case "f":
            return equations.fraction(named["num"], named["den"])
        case "sSup" | "sSub" | "sSubSup" | "limLow" | "limUpp":
            return equations.scripts(named["e"], named["sub"] or named["lim"], named["sup"])
        case "sPre":
            return f" {equations.scripts('', named['sub'], named['sup'])}{named['e']}"
        case "rad":
            return equations.root(named["e"], named["deg"])
        case "nary":
            return f"{equations.scripts(_sign(element, 'naryPr/chr', '∫'), named['sub'], named['sup'])} {named['e']}"
        case "d":
            inside = _sign(element, "dPr/sepChr", "|").join(items)
            return f"{_sign(element, 'dPr/begChr', '(')}{inside}{_sign(element, 'dPr/endChr', ')')}"
        case "func":
            return f"{named['fName']} {named['e']}"
        case "acc" | "bar":
            return named["e"] + _sign(element, "accPr/chr", "\u0302" if tag(element) == "acc" else "\u0305")
        case "m" | "mr" | "eqArr" | "oMathPara":
            return (", " if tag(element) == "mr" else "; ").join(items)
    return "".join(text for _, text in parts)


def _sign(element: Element, path: str, default: str) -> str:
    stated = attribute(child(element, path), "val")
    return default if stated is None else stated
