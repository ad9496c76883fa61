"""The subject of a question that looks back: "what did we decide about X last month?", "上次聊的 X，结论是什么？".

A discussion does not call itself one, nor say that it took place last month, so such words would count as missing
evidence. They are dropped only beside a speaker or a time: "what did the court decide" keeps every word.
"""

import re

_SPEAK = (
    r"(?:decided?|discuss(?:ed)?|talk(?:ed)?|chat(?:ted)?|speak|spoke|agreed?|say|said|settled?|concluded?"
    r"|suggest(?:ed)?|recommend(?:ed)?|proposed?|advised?|mention(?:ed)?|(?:tell|told) (?:me|us|you)|ask(?:ed)? you"
    r"|choose|chosen?|pick(?:ed)?(?! up)|(?:go|went) (?:with|for)|(?:come|came) up with|end(?:ed)? up(?: \w+ing)?)"
)
_IN_THE_PAST = r"(?=\w+(?:ed|aid|oke|old|hosen?|ent|ame)\b)"
_FINALLY = r"(?:(?:ever|finally|eventually|already|previously|actually|last|once) )?"
_SPEAKER = rf"(?:(?:did|have|had) (?:we|I|you) {_FINALLY}|(?:we|I|you)(?:['’]ve| had| have)? {_FINALLY}{_IN_THE_PAST})"
_TALK = r"(?:chat|conversation|discussion|thread)s?"
_FIND = r"(?:(?:can|could) you )?(?:(?:find|show|pull up|bring up|summari[sz]e|recap|back to)(?: me)? |in |from )?"
_ENGLISH = (
    rf"(?:what (?:was it )?)?{_SPEAKER}{_SPEAK}",
    rf"what (?:was|has been) {_FINALLY}(?:decided|discussed|agreed|said|concluded)",
    r"what was (?:our|your) (?:final )?(?:decision|conclusion|advice|recommendation|suggestion)",
    r"(?:(?:can|could) you |please )?remind (?:me|us)(?! to\b)",
    r"do you (?:remember|recall)|I (?:remember|recall) (?:asking|discussing|talking)",
    rf"{_FIND}(?:our|my) (?:(?:last|previous|earlier|recent) )?{_TALK}(?=\W*$|,| (?:about|on)\b)",
    rf"{_FIND}(?:the|that) {_TALK} (?:(?:we had )?(?=about|on\b)|(?:where|in which|when) (?:we|I|you))",
)

_THEN = (
    r"上上?个?(?:月|周|星期|礼拜)|上一?[次回]|[之以先此]前|早先|那[次天]|[昨前]天|前[几两]天|前一?(?:段时间|阵子?)"
    r"|(?:\d{1,2}|[一两三几]) ?(?:天|周|个月)前"
)
_WE = r"我们|咱们?|我俩"
_BESIDE = rf"(?:{_THEN}|{_WE}|[跟和给]?[我你]|当[时初]|最[近后终]|去年|后来|到底|一起|曾经|已经|[都是所])"
_ASPECT = r"(?:[过到了好]|下来)"
_SAID = rf"(?:讨论|商量|决定|敲定|聊(?!天)|(?:[说谈提定选问]|建议|推荐)(?=的|{_ASPECT})){_ASPECT}{{0,2}}的?"
_CHINESE = (
    rf"{_BESIDE}{{0,3}}(?:(?:{_THEN}|{_WE})(?:{_BESIDE}|怎么|如何|为什么){{0,5}}{_SAID}|(?:{_THEN})你?(?:建议|推荐))",
    rf"你?还记得|我记得{_SAID}|记不记得|(?:{_THEN}|{_WE})关于",
    r"^(?:请|帮我){0,2}(?:找|翻|查|总结|回顾)(?:一下|出|到)?(?=.*的(?:讨论|对话|聊天))",
)
_FRAME = re.compile(rf"\b(?:{'|'.join(_ENGLISH)})\b(?: (?:about|on|of|regarding)\b)?|{'|'.join(_CHINESE)}", re.I)

# Alone, these are ordinary words.
_TRIMMINGS = re.compile(
    r"\b(?:(?:last|the other) (?:time|week|month|year|day)|yesterday|earlier|previously|back then|in the end"
    r"|(?:an?|a few|some|two|three|\d+) \w+ (?:ago|back)|(?:before|again)(?=\W*$)"
    r"|(?:and )?what (?:was|is) the (?:conclusion|outcome|decision|verdict))\b(?!['’])(?: (?:about|on|of)\b)?"
    rf"|(?:{_THEN}|{_WE})(?!的)|(?:的|最[后终]的?)?结论(?:是?(?:什么|啥)|如何|怎么?样|呢)|来着|^\W*(?:关于|那个)"
    r"|(?:的那?[次段个]?(?:讨论|对话|聊天|事情?)(?:记录)?|的?(?:方案|问题))?[吗么]?(?=\W*(?:$|,))(?<![什怎]么)",
    re.IGNORECASE,
)


def subject_of(question: str) -> str:
    """Any other question comes back as it is. "What did we decide?" has no subject, and gives no word."""
    rest = _FRAME.sub(" ", question)
    if rest == question:
        return question
    rest = " ".join(_TRIMMINGS.sub(lambda found: found[0] and " ", rest).split())
    return re.sub(r" ?([,.?!。])[ ,.?!。]*(?= |$)", r"\1", rest).lstrip(" ,.?!。:").rstrip(" ,")
