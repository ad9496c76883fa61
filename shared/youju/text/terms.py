"""The terms that keyword search matches, for Chinese and English alike.

Text is folded first, so that letter case, full-width forms and traditional characters make no difference. Words become
stems, identifiers count whole and by part, and scripts without spaces become single characters and overlapping pairs.
"""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from operator import add

import opencc
import Stemmer

MAX_TERM_CHARS = 64

# A lone character says less than a pair, but it finds one-character words and abbreviations.
_CHARACTER_WEIGHT = 0.4

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = f"[^\\W_{_UNSPACED}]"
_WORD = re.compile(f"{_LETTER}+(?:(?:_+|[-.'’]){_LETTER}+)*(?:(?:\\+\\+|#)(?!{_LETTER}))?")
_JOINER = re.compile(r"[-._]+")
_PART = re.compile(r"\d+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z])|[A-Z]?[^\W\dA-Z]+")
_VERSION = re.compile(r"v(\d+(?:\.\d+)+)")
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$|['’]", re.IGNORECASE)
# NFKC alone would turn 10⁶ into 106.
_EXPONENT = re.compile("(?<=[0-9])[⁺⁻]?[⁰¹²³⁴-⁹]+")
_ACCENT = re.compile("[\u0300-\u036f]")

_STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does for from had has have he her hers him
    his how i if in into is it its me my of on or our please she should so than that the their them then there these
    they this those to was we were what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)
# Interrogatives and demonstratives of several characters or words. A question has them, and its answer does not.
_LONG_STOP_WORDS = re.compile(
    r"为?什么(?:时候|样)?|怎[么样][样办]?|如何|多[少久大高]|多长(?:时间)?|几[天年个次]|请问|是否|有没有|哪一?[个些里儿种位款]?|[这那][个些款]|[吗呢谁啥]"
    r"|\bhow (?:long|many|much|often)\b|\b(?:this|that) one\b",
    re.IGNORECASE,
)
STOP_CHARACTERS = frozenset(
    "的地得了着过是有在和与及或把被给对从为之其这那我你您他她它们个请吧啊呀么也都还就要会能可以想几多"
)
"""Chinese function words. They are searched for, since most also form other words, but no answer needs them."""

_stemming = threading.Lock()


def normalise(text: str) -> str:
    """Half-width forms and simplified characters, in the original letter case."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _EXPONENT.sub(r"^\g<0>", text))
    if not _UNSPACED_RUN.search(text):
        return text
    # The converter takes C strings in UTF-8, which hold neither NULs nor lone surrogates.
    simplified: str = _simplifier().convert(text.replace("\0", " ").encode(errors="replace").decode())
    return simplified


def index_terms(text: str) -> list[str]:
    """Every term of a text, as often as it occurs."""
    text = normalise(text)
    terms = [term for word in _WORD.findall(text) for term in _word_terms(word)]
    if not text.isascii():
        # Taiwan writes 著 for 着, and the converter cannot tell which is meant.
        for run in _UNSPACED_RUN.findall(text.replace("著", "着")):
            terms += run
            terms += map(add, run, run[1:])
    return terms


def query_terms(text: str) -> dict[str, float]:
    """A question's distinct terms and their weights, without the words that only make it a question."""
    terms = index_terms(subject_matter(text)) or index_terms(text)
    return {term: _CHARACTER_WEIGHT if is_character(term) else 1.0 for term in terms}


def subject_matter(question: str) -> str:
    """A question without words such as 什么 and "how many", which its answer will not repeat."""
    return _LONG_STOP_WORDS.sub(" ", normalise(question))


def is_character(term: str) -> bool:
    """Whether a term is one character of a script without spaces."""
    return len(term) == 1 and _UNSPACED_RUN.match(term) is not None


def words(text: str) -> list[str]:
    """The words and identifiers of scripts with spaces, as they were typed."""
    return _WORD.findall(normalise(text))


@lru_cache(maxsize=2**15)
def _word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii():
        word = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    word = _CLITIC.sub("", word)
    whole = word.casefold()
    segments = _JOINER.split(word)
    forms = [whole, *segments]
    if version := _VERSION.fullmatch(whole):
        forms = [whole, version[1], *version[1].split(".")]
    elif len(segments) > 1 and not whole[0].isdigit():
        # ERR_4471, err-4471 and Err4471 meet in this form, as do snake_case and snakeCase.
        forms.append("".join(segments))
    forms += (part for segment in segments for part in _PART.findall(segment) if len(part) > 1)
    folded = (form.casefold()[:MAX_TERM_CHARS] for form in forms)
    return tuple(dict.fromkeys(_stem(form) for form in folded if form and form not in _STOP_WORDS))


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    with _stemming:
        stem: str = _stemmer().stemWord(word)
    return stem


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english", 0)


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
