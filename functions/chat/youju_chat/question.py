"""What a question is about, worked out without an LLM from its wording, the page and the turns before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from youju.text.terms import index_terms, normalise, query_terms, subject_matter, words
from youju_chat import clauses, courtesy, recollection
from youju_chat.codes import Code, codes, without
from youju_chat.coverage import Coverage
from youju_chat.inquiry import Inquiry, Remark

_MAX_CHARS = 1000
_RECENT_QUESTIONS = 4
_SUBJECT_WORDS = 6
_SUBJECT_CHARS = 40
_LEAST_PART_WORDS = 2
# The earlier subject only breaks ties for a question that could stand alone, so a change of topic is not dragged back.
_BACKGROUND_WEIGHT = 0.2

_THING = "产品|商品|型号|机型|机器|设备|东西|宝贝|页面"
_THIS_ONE = re.compile(
    rf"(?:这一?[款台个件部]|(?<!应)该款|[此本]款)(?:{_THING})?|(?:这|(?<!应)该|此|本|当前)(?:{_THING})"
    r"|\b(?:this|the current) (?:one|product|item|model|device|unit|thing|page)(?:['’]s)?\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"(?<![其吉])[它他她]们?|那[个款台]|^其(?![他它中实次])|^这(?=[是有能要会可支多怎])"
    r"|\b(?:that one|[Ii]ts|[Tt]hey|them|[Tt]heir|[Hh]e|[Ss]he|him|[Hh]is|[Hh]er)\b"
    r"|\b[Ii]t\b(?! (?:possible|true|ok|okay|safe|necessary|takes?) (?:to|that|for)\b)"
    r"|\b(?:this|that|these|those)(?=\s*(?:[?.!]|$))|(?<=\bis )th(?:is|at)\b|(?<=\bdoes )this\b"
)
_WHAT_ABOUT = r"(?:and )?(?:what|how) about"
_ELLIPSIS = re.compile(rf"^(?:那么?|还有|{_WHAT_ABOUT}\b|and\b)|呢\W*$", re.IGNORECASE)
_LEADING_WHAT_ABOUT = re.compile(rf"^{_WHAT_ABOUT} (?=\w)", re.IGNORECASE)
_FILLER = re.compile(
    r"你好|您好|谢谢|帮帮?我|帮忙|帮助|问题|一下|介绍|告诉|知道|了解|我想|意思|含义|错误|报错|代码|解决|处理|出现|原因|回事|不行|坏了|使用|[用弄办做说讲嗯哦]"
    r"|区别|不同|对比|\b(?:differences?|between|compare|versus|vs)\b"
    r"|\b(?:hi|hello|hey|thanks?|help|need|want|know|questions?|problems?|issues?|errors?|codes?|means?|meaning|fix"
    r"|use|work(?:s|ing)?|do(?:es)?n['’]?t|not|broken|wrong|more|info|information|explain|something|things?|stuff|one|get)\b",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"^(?:请问|请|你好\W*|那么?|我想(?:了解|知道|问)?|帮我|介绍|说说|一下|什么是|如何|怎么|怎样|为什么)+"
)
_CHINESE_TOPIC = re.compile(r"(.{2,}?)(?:[的是有能会要在多怎如什哪吗呢,?。!]|可以|支持|为什么|$)")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+(?: [A-Z\d][\w-]*)*")
_LAST_NOUN_PHRASE = re.compile(r".*\b(?:the|a|an|my|our|your|about) (.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """`asked` is the question without its pointer ("it", "这款"); `subject` is what that points to, once it is known.

    `earlier` is what the exchange was about before a question that has no pointer, the latest first.
    One that `looks_back` asks for a past discussion, and `typed` is then only its subject.
    """

    typed: str
    asked: str
    points: bool = False
    subject: str = ""
    earlier: tuple[str, ...] = ()
    means_the_page: bool = False
    looks_back: bool = False

    @property
    def text(self) -> str:
        """The question as it would stand alone."""
        if not self.subject:
            return _LEADING_WHAT_ABOUT.sub("", self.typed)
        pointer = _pointer(self.typed)
        if pointer is None or Code(self.subject).is_in(self.typed):
            return self.typed
        owns = re.fullmatch(r"its|their|his|.*['’]s", pointer[0], re.IGNORECASE)
        return self.typed[: pointer.start()] + self.subject + ("'s" if owns else "") + self.typed[pointer.end() :]

    @cached_property
    def codes(self) -> tuple[Code, ...]:
        return codes(self.text)

    @cached_property
    def parts(self) -> list[str]:
        """The questions within it that can stand alone. One that names no code gets those of the whole."""
        parts = []
        for clause in clauses.questions(self.text):
            named = [] if codes(clause) else [code.text for code in self.codes]
            part = " ".join([*named, clause])
            says_enough = not Question(clause, clause).is_bare and Coverage(part).length >= _LEAST_PART_WORDS
            if says_enough and (self.codes or not _pointer(clause)):
                parts.append(part)
        return parts

    @property
    def background(self) -> str:
        return self.earlier[0] if self.earlier and not self.codes else ""

    @property
    def is_sequel(self) -> bool:
        """Whether it only gives an earlier question a new object: "容量呢", "and the warranty?"."""
        return bool(_ELLIPSIS.search(self.typed)) and subject_matter(asked := self.typed.rstrip("呢?")) == asked

    @property
    def terms(self) -> dict[str, float]:
        named = [code.text for code in codes(" ".join(self.earlier))[:1] if not code.has_kin_in(self.typed)]
        light = query_terms(" ".join([self.background, *named]))
        background = {term: weight * _BACKGROUND_WEIGHT for term, weight in light.items()}
        return background | query_terms(self.subject) | query_terms(self.asked)

    @cached_property
    def is_bare(self) -> bool:
        """Whether it asks nothing in particular beyond its codes: "help", "怎么用", "what does ERR_4471 mean"."""
        asked = recollection.subject_of(self.asked)
        return not Coverage(_FILLER.sub(" ", without(codes(asked), asked)))


def interpret(inquiry: Inquiry) -> Question:
    whole = _tidy(inquiry.query)
    typed = _unframed(whole)
    return replace(_resolved(typed, inquiry), looks_back=typed != whole)


def _resolved(typed: str, inquiry: Inquiry) -> Question:
    """A pointer that is left without a subject points to the page, if there is one."""
    history = inquiry.history
    typed = _carried_over(typed, history)
    pointer = _pointer(typed)
    subjects = tuple(_subjects(history))
    if pointer is None:
        return Question(typed, typed, earlier=subjects)
    asked = f"{typed[: pointer.start()]} {typed[pointer.end() :]}".lstrip(" 的")
    before = typed[: pointer.start()]
    if codes(before) or _PROPER_NAME.search(before) or re.search(r"\w{2}[,.?。;] ?\w", _OPENING.sub("", before)):
        # It names something before it points, so it may well point to that.
        return Question(typed, asked, earlier=subjects)
    earlier, context = next(iter(subjects), ""), inquiry.context
    on_a_page = context.product_id or context.sku_id or context.url
    if on_a_page and (pointer.re is _THIS_ONE or not codes(earlier)):
        return Question(typed, asked, points=True)
    if any(code.has_kin_in(earlier) for code in codes(typed)) and re.match(r"\s*[A-Za-z]+\d", typed[pointer.end() :]):
        return Question(typed, asked)
    return Question(typed, asked, points=True, subject=earlier)


def _tidy(text: str) -> str:
    """Models read capitals as different words, so a question typed in capitals is lowered."""
    text = " ".join(normalise(text).split())
    if len(text) > _MAX_CHARS:
        # After a pasted log the question comes last, and before one first.
        text = f"{text[: _MAX_CHARS // 2]} {text[-_MAX_CHARS // 2 :]}"
    if text.isupper() and text.isascii() and re.search("[A-Z]{2} [A-Z]{2}", text):
        text = text.lower()
    return _unless_empty(courtesy.stripped(text), text)


def _unframed(text: str) -> str:
    return _unless_empty(recollection.subject_of(text), text)


def _unless_empty(shortened: str, whole: str) -> str:
    return shortened if shortened == whole or Coverage(shortened) or _pointer(shortened) else whole


def _pointer(text: str) -> re.Match[str] | None:
    return _THIS_ONE.search(text) or _PRONOUN.search(text)


def _exchanges(history: Sequence[Remark]) -> Iterator[tuple[str, Remark | None]]:
    """Recent questions with their replies, the latest first."""
    asked = (at for at in reversed(range(len(history))) if history[at].role == "user")
    for at in islice(asked, _RECENT_QUESTIONS):
        reply = next((remark for remark in history[at + 1 : at + 2] if remark.role == "assistant"), None)
        yield _unframed(_tidy(history[at].content)), reply


def _carried_over(typed: str, history: Sequence[Remark]) -> str:
    """Given only a new name ("X300 呢？", or the reply to "which one?"), the earlier question asked about that name."""
    name = _only_a_name(typed) if history else ""
    if not name:
        return typed
    for earlier, reply in _exchanges(history):
        if _only_a_name(earlier):
            continue
        if old := next((code for code in codes(earlier) if code.has_kin_in(name)), None):
            return earlier.replace(old.text, name)
        if not codes(earlier) and (_ELLIPSIS.search(typed) or (reply and reply.declined and _pointer(earlier))):
            return Question(earlier, earlier, subject=name).text if _pointer(earlier) else f"{name} {earlier}"
        break
    return typed


def _only_a_name(text: str) -> str:
    named = codes(text)
    return named[0].text if named and not Coverage(without(named, _ELLIPSIS.sub(" ", text))) else ""


def _subjects(history: Sequence[Remark]) -> Iterator[str]:
    """What recent questions were about. A declined question counts only for a code that it names."""
    for question, reply in _exchanges(history):
        if named := codes(question):
            yield named[0].text
        elif (reply and reply.declined) or _pointer(question) or _ELLIPSIS.search(question):
            continue
        elif reply and len(named := codes(reply.content[:_MAX_CHARS])) == 1 and not _PROPER_NAME.search(question):
            yield named[0].text
        elif not Question(question, question).is_bare and (topic := _topic(question)):
            yield topic


def _topic(question: str) -> str:
    """Chinese states its topic first. English capitalises it, or else tends to end on it."""
    if any(len(term) == 2 and not term.isascii() for term in index_terms(question)):
        topic = _CHINESE_TOPIC.match(_OPENING.sub("", question))
        return topic[1].strip()[:_SUBJECT_CHARS] if topic else ""
    if names := _PROPER_NAME.findall(question):
        return " ".join(" ".join(names).split()[:_SUBJECT_WORDS])
    phrase = _LAST_NOUN_PHRASE.match(question)
    content = [word for word in words(subject_matter(phrase[1] if phrase else question)) if index_terms(word)]
    return " ".join(content[-_SUBJECT_WORDS:])
