"""Whether a parsed sentence asserts a link, or denies it, asks about it, hedges it or only foresees it."""

import re

from cer_plugin.formats.inflection import lemmas
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.stance import doubt_about
from cer_plugin.links.tree import BE, Tree

_HEDGES = (
    "possibly|probably|perhaps|maybe|likely|unlikely|presumably|potentially|supposedly|allegedly|conceivably"
    "|seemingly|apparently|purportedly|hypothetically|theoretically|hopefully|wrongly|falsely|mistakenly|incorrectly"
)
_HEDGE = re.compile(rf"\b(?:{_HEDGES})\b")
_HEDGED_MARKER = re.compile(rf"\b(?:{_HEDGES}|may|might|could|not(?! only))\b")
_HEDGED_NOUN = re.compile(
    r"\b(?:possible|probable|likely|unlikely|potential|suspected|presumed|alleged|supposed|apparent|plausible"
    r"|expected|intended|desired|assumed|candidate)(?: \w+)?$"
)
_NEGATION = re.compile(
    r"(?:\b(?:not(?! only| just| least)|never|neither|nor|hardly|no longer|cannot)|n't)(?: |$)"
)
_CONTRAST = re.compile(r"\b(?:rather than|instead of|whether|either|or|than)$")
_NOTHING = re.compile(
    r"(?:no(?! (?:fewer|less|more) than)|none|neither|nothing|nobody|not (?:one|a single))\b"
)
_CORRECTED = re.compile(r"\bbut (?:rather |\w+ly )?(?:because|due|owing|by|to|for|from|out of|in order)\b")
_SUPPOSING = {"may", "might", "could", "would", "should", "'d", "must"}
_FORESEEING = {"will", "'ll", "wo", "shall"}
_CONDITIONS = {"if", "unless", "whether", "assuming", "provided", "suppose", "supposing", "lest"}
_GUESS = re.compile(
    r"(?:suspect|believ|assum|suppos|guess|speculat|hypothesi[sz]|theori[sz]|fear|worr|hop|expect|predict|imagin"
    r"|wonder|alleg|presum|forecast|anticipat|doubt|ensur|seem|appear)(?:e|s|es|ed|ing|y|ied|ies)?"
    r"|thinks?|thought|possible|possibility|likely|unlikely|probable|plausible|conceivable|hypothesis|theory"
    r"|suspicion|assumption|speculation|chance|risk|concern|belief|rumou?rs?|allegations?|claim(?:s|ed)?"
)
_AS_THEY_GUESS = re.compile(
    r", (?:or so )?(?:we|i|they|\w+s) (?:\w+ )?(?:think|thought|believed?|suspect(?:ed)?|assumed?|guess)"
    r"(?: [,.]|$)"
)
_OPENING_HEDGE = re.compile(
    rf"(?:\S+ ){{0,2}}?(?:(?:{_HEDGES}|in theory) |it (?:could|may|might) (?:also )?be "
    r"|(?:hypothesis|theory|guess) : )"
    r"|that (?:the|an?) "
)
_COUNTERFACTUAL = re.compile(r"\bif\b.* would\b")
_SUPPOSED_SIDE = re.compile(rf"(?:if|unless|suppose|assuming|{_HEDGES}|it is possible)\b")
_NEW_CLAIM = {"but", ";", "however", "yet"}


def is_asserted(tree: Tree, marker: range, verb: int | None, *, joins_clauses: bool = False) -> bool:
    """`verb` is the marker itself, or the verb that it modifies.

    Where a conjunction `joins_clauses`, a plan or a rule can have a real reason: "we will move, because...".
    """
    start = next((at + 1 for at in range(marker.start - 1, -1, -1) if tree.text(at) in _NEW_CLAIM), 0)
    lead_start = tree.before_adverbs(marker.start)
    lead = tree.joined(lead_start, marker.start + 1)
    rest = tree.joined(marker.stop, len(tree))
    if "?" in rest.partition(" ; ")[0][-6:] or _AS_THEY_GUESS.search(tree.joined(0, len(tree))):
        return False
    if _HEDGE.search(lead) or _NEGATION.search(lead) or _CONTRAST.search(tree.joined(start, lead_start)):
        return False
    if _HEDGED_MARKER.search(tree.joined(marker.start, marker.stop)) or _HEDGED_NOUN.search(
        tree.joined(start, marker.start)
    ):
        return False
    if _OPENING_HEDGE.match(tree.joined(start, marker.start)):
        return False
    if doubt_about(tree.words[start : marker.stop], tree.words[marker.stop :]):
        return False
    if verb is None:
        return not _is_embedded_in_doubt(tree, marker.start)
    return _is_indicative(tree, marker, verb, joins_clauses) and not _is_embedded_in_doubt(tree, verb)


def correction(tree: Tree, marker: range, denied: range, verb: int | None) -> range | None:
    """The true cause in "it was not caused by A, but by B"."""
    but = denied.stop + (tree.text(denied.stop) == ",")
    start = tree.before_auxiliaries(min(marker.start, marker.start if verb is None else verb))
    group = tree.joined(start, marker.stop)
    if tree.text(but) != "but" or not _NEGATION.search(group) or verb is None:
        return None
    if verb not in marker and tree.text(verb) not in BE:
        return None  # In "it did not fail due to A but due to B", the effect has no span without its "not".
    if (
        not _SUPPOSING.isdisjoint(group.split())
        or _is_embedded_in_doubt(tree, verb)
        or tree.text(len(tree) - 1) == "?"
    ):
        return None
    repeated = next((at for at in range(but + 1, but + 5) if tree.text(at) == tree.text(marker[-1])), None)
    if repeated is None or _HEDGE.search(tree.joined(but, repeated)):
        return None
    return phrase_after(tree, repeated + 1, repeated, is_clause=tree.text(repeated) == "because") or None


def is_instruction(tree: Tree) -> bool:
    """Whether the sentence says what to do, as an action item does. Its "so" and "causing" report nothing."""
    start = tree.trimmed(0, len(tree)).start
    start += 2 * (tree.text(start + 1) == ":")
    word = tree.text(start)
    if tree.tag(start) == "VB":
        return word not in ("let", "note", "notice")
    readings = lemmas(word)
    is_only_verb = set(readings) == {"VERB"} and word in readings["VERB"]
    return is_only_verb and tree.words[start].role not in ("nsubj", "compound", "amod")


def is_supposed(tree: Tree, side: range) -> bool:
    """Whether a whole side is a condition, or is hedged by its opening words."""
    return bool(_SUPPOSED_SIDE.match(tree.joined(side.start, side.stop)))


def is_guessed(tree: Tree, result: range) -> bool:
    """A result may be a rule that holds now, as in "so if it is full, it waits", but not a forecast."""
    words = tree.joined(result.start, len(tree)).split()
    is_rule = words[:1] == ["if"] and (_SUPPOSING | _FORESEEING).isdisjoint(words)
    return is_supposed(tree, result) and not is_rule


def is_nothing(tree: Tree, side: range) -> bool:
    """As in "caused no harm" and "none of the changes caused it"."""
    is_statement = any(tree.is_verb(at) or tree.text(at) == "longer" for at in side[1:4])
    return bool(_NOTHING.match(tree.joined(side.start, side.stop))) and not is_statement


def _is_indicative(tree: Tree, marker: range, verb: int, joins_clauses: bool) -> bool:
    start = tree.before_auxiliaries(verb)
    stop = tree.before_adverbs(verb + 1) if verb >= marker.start else verb + 1
    while stop < len(tree) and stop not in marker and tree.tag(stop) == "RB" and tree.text(verb) in BE:
        stop += 1
    group = tree.joined(start, max(stop, verb + 1))
    words = set(group.split())
    carries_link = verb in marker or (
        tree.text(verb) in BE and (stop >= marker.start - 4 or verb > marker.start)
    )
    carries_link = carries_link and not joins_clauses
    if _NEGATION.search(group) and (carries_link or _CORRECTED.search(tree.joined(marker.stop, len(tree)))):
        return False
    is_set_apart = tree.text(tree.before_adverbs(marker.start) - 1) == "," or verb > marker.start
    if _HEDGE.search(group) and not (joins_clauses and is_set_apart):
        return False
    could_not = "could" in words and _NEGATION.search(group) and "have" not in words and not carries_link
    is_conditional = any(_is_condition(tree, child) for child in tree.children(verb, "advcl"))
    if _COUNTERFACTUAL.search(tree.joined(tree.segment_start(verb), verb + 1)):
        return False
    if joins_clauses:
        if (words & _SUPPOSING and "have" in words) or (
            is_conditional and words & (_SUPPOSING | _FORESEEING)
        ):
            return False
        return is_set_apart or not words & {"may", "might"}
    if tree.tag(verb) == "VB" and tree.words[verb].role == "ROOT" and tree.subject(verb) is None:
        return False  # An instruction.
    return not is_conditional and not words & _FORESEEING and bool(could_not or not words & _SUPPOSING)


def _is_condition(tree: Tree, verb: int) -> bool:
    opening = tree.words[verb].first
    is_inverted = tree.text(opening) in ("had", "should", "were") and opening < verb
    marks = (tree.text(mark) for mark in tree.children(verb, "mark"))
    return (
        is_inverted
        or any(mark in _CONDITIONS for mark in marks)
        or tree.joined(opening, opening + 2) == "in case"
    )


def _is_embedded_in_doubt(tree: Tree, index: int) -> bool:
    """Whether a word is inside a condition, a guess, or what would follow from one."""
    for head in (index, *tree.ancestors(index)):
        word = tree.words[head]
        if tree.is_verb(head) and word.role != "ROOT" and _is_condition(tree, head):
            return True
        if word.role == "relcl" and tree.tag(head) == "VBD":
            return False  # "If we revert the change that caused it" takes the cause for granted.
        if word.role in ("ccomp", "xcomp", "acl") and tree.is_verb(head) and _guesses(tree, word.head, head):
            return True
        is_dependent = head != index and tree.words[index].role in ("advcl", "conj", "xcomp", "relcl")
        if (
            is_dependent
            and head == tree.words[index].head
            and tree.subject(index) is None
            and tree.is_verb(head)
        ):
            modals = {tree.text(child) for child in tree.children(head, "aux")}
            is_inability = "could" in modals and tree.children(head, "neg")
            if modals & (_SUPPOSING | _FORESEEING) and not is_inability:
                return True
            if any(_is_condition(tree, child) for child in tree.children(head, "advcl")):
                return True
    return False


def _guesses(tree: Tree, governor: int, clause: int) -> bool:
    if tree.words[clause].role == "acl" and not tree.children(clause, "mark"):
        return False
    words = [governor]
    if tree.text(governor) in BE:  # "It is possible that", "our theory is that"
        words += tree.children(governor, "acomp", "attr", "nsubj")
    return any(_GUESS.fullmatch(tree.text(at)) for at in words) and not tree.children(governor, "neg")
