"""Whether a sentence puts a clause forward as a fact, or denies, doubts or only supposes it."""

import re

from cer_plugin.links import clauses
from cer_plugin.links.clauses import Words

_NOT = r"(?:not|n't|never|nobody|no|nothing|none|neither|nor|hardly|(?:unable|fail\w*|refus\w+|declin\w+) to)"
_AFFIRMING = (
    "(?:think|thought|believ|say|said|mean|impl[iy]|suggest|show|prove|indicat|establish|confirm|conclud|claim"
    "|accept|agree|find|found|assum|suppos|argu|follow|seem|appear|demonstrat|determin|verif|support|admit"
    r"|convinc|persuad|sure|certain|clear|true|correct|likely|possible|the case)\w*"
)
_GROUNDS = "(?:evidence|proof|sign|indication|suggestion|reason|basis|grounds|data|record|way|chance|truth)s?"
_CLAIM = (
    "(?:claim|idea|theory|notion|suggestion|report|rumou?r|allegation|accusation|belief|hypothesis|view"
    "|assumption|possibility|argument|speculation|explanation)s?"
)
_SOME_WORDS = r"(?: (?!that\b)[\w']+){0,4}?"

# They are matched against words in lower case, with one space between them, and a clause must follow.
_FRAMES = {
    "denied": [
        rf"(?:{_NOT}|little|scant|insufficient|without|lack\w*){_SOME_WORDS} {_GROUNDS}"
        rf"(?:{_SOME_WORDS}(?= that))?",
        rf"{_NOT}{_SOME_WORDS} {_AFFIRMING}",
        r"(?:den(?:y|ies|ied|ying|ials?(?= that))|(?:refut|disput|disprov|debunk|disagree|pretend)\w*"
        r"|rul\w+(?: it)? out)",
        rf"(?:den[iy]|refut|disput|disprov|debunk|rul|reject|dismiss|discount|exclud|contest|retract|question"
        rf"|contradict|contrary|despite)\w*{_SOME_WORDS} {_CLAIM}",
        r"(?:den(?:y|ies|ied)|disputed?|ruled out) (?:in|on|at|to|last|this|\w+ly|yesterday|today)"
        rf"{_SOME_WORDS}(?= that)",
        r"(?:is|was|'s) (?:not|n't)(?= that)",
        r"(?:myth|misconception|fallacy|lie|untrue|false|nonsense|impossible)(?= that)",
        rf"(?:false|wrong|mistaken?|erroneous|incorrect|unfounded|baseless)"
        rf"(?:ly(?: \w+| ,)?| {_CLAIM}| to \w+)",
    ],
    "doubted or supposed": [
        r"(?:doubt(?:s|ed|ful)?|unlikely|improbable|unproven|rumou?r(?:s|ed| has it)?)",
        r"(?:unclear|uncertain|unknown|unsure|known?|wonder\w*|ask\w*|check\w*|see)(?= if\b)",
        r"(?:whether|^(?:suppose|supposing|imagine|assume|assuming|what if)"
        r"|let (?:us|'s) (?:say|suppose|assume))",
    ],
}
_PATTERNS = [(why, re.compile(rf"\b{frame}(?= )")) for why, frames in _FRAMES.items() for frame in frames]
_CANCELLED = re.compile(r"\b(?:not|n't|never|nobody|no|few|little)\b(?: \w+){0,2} $")
"""By a second negative: "nobody denies that"."""
_RETRACTED = re.compile(
    r", (?:but |though |or so |which )?(?:\w+ ){0,3}(?:(?:wrongly|falsely|mistakenly) \w+(?: [,.].*)?$"
    r"|(?<=but )(?:this|that|it)(?: \w+){1,4} (?:false|wrong|untrue|not true|disproved|ruled out)\b)"
)


def doubt_about(words: Words, rest: Words) -> str | None:
    """Why the last clause of `words`, which `rest` continues, is not put forward as a fact. None if it is."""
    text = _joined(words)
    for reason, pattern in _PATTERNS:
        for match in pattern.finditer(text):
            inner = words[text.count(" ", 0, match.end()) + 1 :]
            if not _CANCELLED.search(text, 0, match.start()) and _is_clause(inner):
                return reason
    return "denied" if _RETRACTED.search(_joined(rest)) else None


def _joined(words: Words) -> str:
    return " ".join("_".join(word.text.split()) for word in words)


def _is_clause(words: Words) -> bool:
    """Tells "denied [that] the pump failed" from "denied the charge"."""
    if words[0].text in ("that", "if", "whether"):
        return len(words) == 1 or any(
            word.tag in clauses.FINITE for word in clauses.with_verb_restored(words[1:])
        )
    verb = clauses.main_verb(words)
    is_plain = all(word.text != "," and word.tag not in ("CC", "TO") for word in words[:verb])
    return verb is not None and words[0].tag != "IN" and words[0].text[0].isalnum() and is_plain
