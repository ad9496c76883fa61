"""Greetings, thanks and polite openings, which no source repeats and which would count as missing evidence."""

import re

_ALONE = (
    r"(?:hi|hello(?!, world)|hey|good (?:morning|afternoon|evening))(?: there| team| all)?|cheers|please"
    r"|(?:ok|okay|got it|great)(?: thanks| thank you)?"
    r"|sorry(?: to bother you)?|excuse me|by the way|just (?:curious|wondering)|(?:please )?answer briefly"
    r"|(?:many )?(?:thanks|thank you|thx)(?: a lot| so much| very much| in advance)?"
    r"|(?:I have |just )?(?:a |one |another )?(?:quick |more )?question"
    r"|(?:according to|based on) (?:the|our|your) (?:docs|documents|documentation|manual|knowledge base)"
    r"|(?:客服)?(?:[你您]们?好|在[吗么不]在?)|亲|嗨|哈[喽啰]|好的|不好意思|(?:不好意思)?打扰(?:一下|了)|有个问题"
    r"|(?:非常)?(?:谢谢|多谢|感谢)[你您啦了]?|(?:麻烦|辛苦)[你您]?[了啦]|根据(?:文档|资料|说明书|知识库)"
)
_ENGLISH_OPENING = (
    r"(?:(?:hi|hello|hey|but|so) )?(?:(?:can|could|would) (?:you|u) |I was wondering if you could )?(?:please |pls )?"
    r"(?:tell me|let me know|explain(?= (?:how|what|why|the)\b)|help me understand|do you (?:happen to )?know"
    r"|(?:may|can|could) I ask(?! for\b)|I(?:(?:['’]d| would) like| want| wanted| need) to (?:know|ask(?! for\b))"
    r"|I(?: was|['’]m| am) wondering)(?: about)?(?= \w)"
    r"|(?:hi|hello|hey)(?= (?:how|what|when|where|which|why|can|do|does|is)\b)"
)
# 下 alone may begin the next word, as in 请问下单以后.
_A_MOMENT = r"(?:一下|下(?![单载雨雪午个周次月架线班拉游面方级降划标限发一列属沉]))"
_CHINESE_OPENING = (
    r"(?:[你您]好)?(?:(?:请|麻烦[你您]?|(?:我还?)?想|能不能|能否|可以|帮我|帮忙|给我|顺便){1,3}"
    rf"(?:(?:[问查看说讲]|咨询|请教|了解|介绍|说明|解释){_A_MOMENT}|告诉我|问问|看看|说说|讲讲)"
    rf"|(?:我?想)?请问{_A_MOMENT}?|我想(?:问|知道|咨询)|(?:问|咨询|请教){_A_MOMENT}|[你您]好(?=[我请]))(?:你们家?的?)?"
)
_CLAUSE_START = r"(?:^|(?<=[,!?。~])|(?<=[.:] ))"
_CLAUSE_END = r"(?:[,!?。~]|\.(?= |$)|:(?= )|$)+"
_COURTESY = re.compile(
    rf"{_CLAUSE_START}(?P<space> ?)"
    rf"(?:(?:{_ALONE})[呀啊哈]? ?{_CLAUSE_END} ?|(?:{_ENGLISH_OPENING}|{_CHINESE_OPENING})[,: ]*)"
    r"| (?:please|pls|plz)(?=\W*$)|(?<=[\u4e00-\u9fff]{2})(?:[呀啊哦]|(?<=[的吗了])哈|谢谢)(?=\W*$|,)",
    re.IGNORECASE,
)
_MOST_LAYERS = 3


def stripped(message: str) -> str:
    """Only at the edges of a clause, so "how do I say thank you" and "hello world" stay whole."""
    rest = message
    for _ in range(_MOST_LAYERS):
        rest = _COURTESY.sub(r"\g<space>", rest).strip()
    return message if rest == message else rest.rstrip(" ,")
