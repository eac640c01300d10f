"""From a construction's marker in a parsed sentence to the two sides of its link."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cer_plugin.formats.inflection import lemmas
from cer_plugin.links.constructions import Construction, word_class
from cer_plugin.links.tree import AUXILIARIES, BE, RELATIVES, Tree

ANAPHOR = re.compile(
    r"(?:(?:all|both|each|some|much|most|part) (?:of )?)?(?:this|that|it|these|those|which)(?: all| alone)?"
    r"(?: (?:\w+ly |all |has |had )*(?:happen(?:s|ed)|occur(?:s|red)|is|was)(?: \w+ly)?)?|doing (?:so|this|that)",
    re.IGNORECASE,
)
_PERSONS = {
    "i",
    "we",
    "you",
    "he",
    "she",
    "they",
    "who",
    "someone",
    "somebody",
    "me",
    "us",
    "him",
    "her",
    "them",
}
_EVENT_ENDING = re.compile(r"\w{3,}(?:[ts]ion|ment|ure|[ae]nce|[ae]ncy|ness|ity|age|ing|ism|al)s?")
_BODIES = re.compile(
    r"(?:govern|depart|parlia|manage|docu)ments?|(?:administra|organi[sz]a|commis|associa|sec|func|applica|op)[ts]ions?"
    r"|(?:author|commun|univers)it(?:y|ies)|agenc(?:y|ies)|(?:offici|gener|hospit)als?|(?:pack|langu|vill)ages?"
    r"|features?"
)
_LEADS_TO_FACT = re.compile(
    r"(?:(?:went|goes|gone) on|(?:found|shown|known|confirmed|determined|proven|proved)|turned out|began|started"
    r"|continu(?:ed|es?)|combined?|happened|tend(?:s|ed)?|enough|helped) to$|ended up$"
)
_COPULA_TAIL = re.compile(
    r"(?:(?:\w+ly |later |then |soon )?(?:been )?(?:(?:found|determined|shown|confirmed|discovered|out) to be"
    r"|(?:identified|confirmed|diagnosed) as|(?:traced|tracked down|narrowed down)(?: back)? to|to be|been) )?"
    r"(?:(?:simply|just|actually|in fact|due to|because of|because|the fact) )*(?:that )?"
)
_BEFORE_A_NOUN = ("DT", "JJ", "JJS", "JJR", "RBS", "PRP$", "CD", "VBG", "VBN", "HYPH")


class Sides(NamedTuple):
    first: range | None
    """The subject, or the clause that a preposition explains. None if an earlier sentence has it."""
    second: range | None
    verb: int | None
    """The verb whose mood is the link's."""
    follows_on: bool = False
    """Whether `first` is all that came before, as with "..., which led to"."""


def sides_of(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    """`floor` is the end of the last marker that gave a link. None if this one gives none."""
    sides = _SHAPES[construction.shape](tree, construction, marker, floor)
    if sides is None or any(side is not None and not _is_side(tree, side) for side in sides[:2]):
        return None
    effect, cause = sides[1::-1] if construction.cause_is_first else sides[:2]
    for side, names in ((effect, construction.effect_has), (cause, construction.cause_has)):
        if names and construction.shape != "noun" and not _has_word(tree, side or (), names):
            return None
    return sides


def is_anaphor(tree: Tree, run: range) -> bool:
    return bool(ANAPHOR.fullmatch(tree.joined(run.start, run.stop)))


def _is_side(tree: Tree, run: range) -> bool:
    text = tree.joined(run.start, run.stop)
    if not run or text in _PERSONS or text in ("what", "whatever", "something", "anything", "there", "one"):
        return False
    return is_anaphor(tree, run) or any(tree.tag(at).startswith(("NN", "VB", "JJ", "CD")) for at in run)


def _has_word(tree: Tree, run: Sequence[int], names: str) -> bool:
    return any(tree.text(index) in word_class(names) for index in run)


def _verb(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    verb = marker.start
    start = tree.before_auxiliaries(verb)
    is_passive = any(tree.text(at) in BE for at in range(start, verb)) and not tree.text(verb).endswith("ing")
    if is_passive or not _is_used_as_verb(tree, marker) or tree.text(marker.stop) == "by":
        return None
    opens_clause = construction.needs_clause
    second = tree.phrase_after(
        marker.stop + (opens_clause and tree.text(marker.stop) == "that"), verb, is_clause=opens_clause
    )
    sides = _with_subject(tree, verb, second, floor)
    if not sides or not sides.first or not second or not _takes(tree, construction, verb, second):
        return None
    if not _can_be_subject(tree, sides, construction):
        return None
    if construction.not_with and _has_word(tree, [tree.head_of(sides.first)], construction.not_with):
        return None
    return sides._replace(second=range(verb, second.stop)) if construction.keeps_marker else sides


def _is_used_as_verb(tree: Tree, marker: range) -> bool:
    verb = marker.start
    if tree.tag(verb - 1) in ("PRP$", "POS", "HYPH") or tree.text(verb - 1) in ("the", "a", "an", "of"):
        return False
    if tree.is_verb(verb):
        return tree.words[verb].role != "amod" or tree.tag(verb - 1).startswith("NN")
    # The tagger sees only nouns in "smoking causes cancer".
    is_between_nouns = tree.tag(verb - 1).startswith("NN") and tree.tag(marker.stop).startswith(
        ("NN", "JJ", "DT")
    )
    is_inflected = tree.text(verb).endswith(("s", "ed"))
    return is_between_nouns and is_inflected and not tree.has_finite_verb(range(len(tree)))


def _with_subject(
    tree: Tree, verb: int, second: range, floor: int, *, is_participle: bool = False
) -> Sides | None:
    """Finds what a verb is said of, whether that is its subject, an antecedent or a whole clause."""
    start = tree.before_auxiliaries(verb)
    if lead := _LEADS_TO_FACT.search(tree.joined(start - 3, start)):
        start = tree.before_auxiliaries(start - lead[0].count(" ") - 1)
    if tree.text(start - 1) == "what" and tree.text(start - 2) in BE:  # "The leak is what caused it."
        verb = start - 2
        start = tree.before_auxiliaries(verb)
    before = tree.text(start - 1)
    has_auxiliary = any(tree.text(at) in AUXILIARIES or tree.tag(at) == "MD" for at in range(start, verb))
    is_participle = (is_participle or tree.text(verb).endswith("ing")) and not has_auxiliary
    if before == "to" or (tree.tag(start - 1) == "IN" and before not in RELATIVES):
        return None
    if before in RELATIVES and start > 1 and tree.tag(start - 2) != "CC" and tree.text(start - 2) != ";":
        start -= 1 + 2 * (tree.joined(start - 3, start - 1) in ("all of", "both of"))
        is_clausal = before == "which" and tree.text(start - 1) in (",", "—", "(")
        return (
            _what_precedes(tree, start, verb, second, floor, is_clausal=is_clausal)
            if before != "who"
            else None
        )
    if tree.tag(start - 1) == "CC":
        return _what_precedes(tree, start - 1, verb, second, floor, is_clausal=True)
    if is_participle:
        is_clausal = before in (",", "—", "(") or tree.text(start) in ("thus", "thereby", ",")
        is_clausal = is_clausal or (tree.words[verb].role == "advcl" and tree.text(verb).endswith("ing"))
        return _what_precedes(tree, start, verb, second, floor, is_clausal=is_clausal)
    return Sides(tree.subject_before(start, verb), second, verb)


def _what_precedes(tree: Tree, stop: int, verb: int, second: range, floor: int, *, is_clausal: bool) -> Sides:
    stop = tree.trimmed(0, stop).stop
    if is_clausal and (clause := tree.clause_before(stop, verb)):
        return Sides(clause, second, verb, follows_on=True)
    return Sides(tree.noun_phrase_before(stop, floor), second, verb)


def _takes(tree: Tree, construction: Construction, verb: int, second: range) -> bool:
    """Whether the words after the verb are the complement that makes it causal."""
    if construction.needs_clause:
        return tree.has_finite_verb(second)
    if construction.complement == "infinitive":
        return any(tree.tag(at) == "TO" and tree.tag(at + 1) in ("VB", "RB") for at in second[1:])
    if construction.complement == "state":
        states = [at for at in tree.children(verb, "ccomp", "oprd", "acomp", "xcomp") if at in second]
        if any(tree.tag(at - 1) != "TO" and at > second.start for at in states):
            return True
        ends_in_state = len(second) > 1 and tree.tag(second.stop - 1) in ("JJ", "JJR", "VBN")
        lacks = tree.text(verb).startswith(("le", "ren")) and any(
            tree.text(at) in ("without", "unable") for at in second
        )
        return ends_in_state or lacks
    return tree.tag(second.start) not in ("IN", "TO", "CC", "MD") or tree.text(second.start) in (
        "about",
        "over",
        "around",
    )


def _can_be_subject(tree: Tree, sides: Sides, construction: Construction) -> bool:
    """Many verbs are causal only if no person does them: "the fog made us late", but "Ann made us tea"."""
    subject, wanted = sides.first or range(0), construction.subject
    if wanted == "any" or (is_anaphor(tree, subject) and tree.text(subject.start) != "it"):
        return True
    if sides.follows_on:
        joint = tree.joined(subject.stop, sides.verb or 0).split()
        if "and" not in joint and "but" not in joint or {"thus", "thereby", "so"} & set(joint):
            return True
        owner = next((at for at in subject if tree.words[at].role.startswith(("nsubj", "csubj"))), None)
        subject = subject if owner is None else range(owner, owner + 1)
    head = tree.head_of(subject)
    text, tag = tree.text(head), tree.tag(head)
    if tag == "VBG" or (tree.tag(subject.start) == "VBG" and tree.tag(subject.start + 1) in ("DT", "PRP$")):
        return True
    if wanted == "thing":
        return text not in _PERSONS and not tag.startswith("NNP")
    is_event = text in word_class("event") or (_EVENT_ENDING.fullmatch(text) and not _BODIES.fullmatch(text))
    return wanted == "event" and bool(is_event)


def _passive(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    second = tree.phrase_after(marker.stop, marker.start)
    start = tree.before_auxiliaries(marker.start)
    if tree.tag(marker.stop) == "CD" and construction.keeps_marker:
        return None  # "delayed by 3 hours"
    if start == tree.segment_start(start) and tree.text(second.stop) == ",":
        return Sides(tree.clause_after(second.stop), second, None)
    sides = _with_subject(tree, marker.start, second, floor, is_participle=True)
    if sides and sides.first and construction.keeps_marker:
        return sides._replace(first=range(sides.first.start, marker.stop - 1), follows_on=False)
    return sides


def _ascription(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    joint = next((at for at in range(marker.stop, len(tree)) if tree.text(at) == construction.joint), None)
    if joint is None or not tree.is_verb(marker.start) or tree.tag(joint + 1) == "VB":
        return None
    first = tree.trimmed(marker.stop, joint - (tree.text(joint - 1) == "back"))
    return Sides(first, tree.phrase_after(joint + 1, marker.start), marker.start)


def _predicate(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    second = tree.phrase_after(marker.stop, marker.start, is_clause=construction.needs_clause)
    sides = _with_subject(tree, marker.start, second, floor, is_participle=not tree.is_verb(marker.start))
    return sides if sides and sides.first and _can_be_subject(tree, sides, construction) else None


def _noun(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    """ "The cause of B was A", "A was the cause of B", and either without its "of B"."""
    noun = marker.stop - 1
    if not tree.tag(noun).startswith("NN") and tree.text(marker.start - 1) != "root":
        return None
    start = marker.start
    while tree.tag(start - 1) in _BEFORE_A_NOUN or tree.text(start - 1) in (
        "root",
        "end",
        "net",
        "underlying",
    ):
        start -= 1
        if tree.tag(start) in ("DT", "PRP$"):
            break
    start -= 2 * (tree.joined(start - 2, start) in ("one of", "part of"))
    joint = tree.text(marker.stop)
    has_joint = joint in ("of", "for", "behind", "why", "that") or (
        bool(construction.before) and joint in ("in", "to")
    )
    is_reason = tree.text(noun).startswith("reason")
    other = marker.stop + has_joint
    names_other = has_joint or (is_reason and tree.tag(other) in ("PRP", "DT", "NN", "NNS", "NNP", "PRP$"))
    if (
        joint == "for"
        and tree.text(noun) == "cause"
        and tree.text(other) in ("concern", "alarm", "celebration")
    ):
        return None
    lead = tree.before_adverbs(start)
    if tree.text(lead - 1) in BE | {"as"} or (
        tree.text(lead - 1) == "," and has_joint and not construction.cause_is_first
    ):
        second = (
            tree.phrase_after(other, noun, is_clause=is_reason and joint != "for") if names_other else None
        )
        if second is None and (tree.text(other) not in (".", ",", "") or not construction.cause_is_first):
            return None
        return _named_before(tree, lead - 1, second, floor)
    if tree.tag(lead - 1) in ("IN", "TO") and tree.text(lead - 1) != "that":
        return None
    copula = _copula_after(tree, noun, other + names_other) if names_other else other
    if copula is None or tree.text(copula) not in BE | {":", "turned", "proved", "has", "had"}:
        return None
    tail = _COPULA_TAIL.match(tree.joined(copula + 1, copula + 9) + " ")[0]  # type: ignore[index]
    if tree.text(copula) not in BE | {":"} and not tail:
        return None
    named = tree.phrase_after(
        copula + 1 + tail.count(" "), copula, is_clause=tail.endswith(("that ", "because "))
    )
    if not named or not _names_something(
        tree, named, is_clause=tail.endswith(("that ", "because ")) or tree.text(copula) == ":"
    ):
        return None
    if (
        not names_other
        and tree.text(start) not in ("the", "its", "one", "another")
        and tree.text(copula) != ":"
    ):
        return None
    second = tree.trimmed(other, tree.before_auxiliaries(copula)) if names_other else None
    return Sides(named, second, copula)


def _named_before(tree: Tree, copula: int, second: range | None, floor: int) -> Sides | None:
    if tree.text(copula) == ",":
        return Sides(tree.clause_before(copula, copula), second, None, follows_on=True)
    if tree.text(copula) != "as":
        sides = _with_subject(tree, copula, range(0), floor)
        return sides and sides._replace(second=second)
    naming = re.compile("identified|confirmed|established|pinpointed|named|cited")
    verb = next((at for at in range(copula - 1, -1, -1) if naming.fullmatch(tree.text(at))), None)
    if verb is None:
        return None
    if verb < copula - 1:
        return Sides(tree.trimmed(verb + 1, copula), second, verb)
    return Sides(tree.subject_before(tree.before_auxiliaries(verb), verb), second, verb)


def _copula_after(tree: Tree, noun: int, start: int) -> int | None:
    head = tree.words[noun].head
    candidates = [at for at in range(start, len(tree)) if tree.text(at) in BE | {":", "turned", "proved"}]
    if head > start and tree.words[noun].role.startswith("nsubj"):
        group = range(tree.before_auxiliaries(head), head + 1)
        return next((at for at in candidates if at in group), None)
    return next(
        (at for at in candidates if tree.text(at + 1) in ("that", "because") or tree.text(at) == ":"), None
    )


def _names_something(tree: Tree, run: range, *, is_clause: bool) -> bool:
    """Not "unclear", "still under investigation" or "fixed on Monday"."""
    if is_clause:
        return not re.match(
            r"(?:still )?(?:unknown|unclear|tbd|n/a|none|under|not)\b", tree.joined(run.start, run.stop)
        )
    opening = tree.tag(run.start)
    if opening in ("JJ", "VBN", "JJR", "RB"):
        noun = next((at for at in run if not tree.tag(at).startswith(("JJ", "VBN", "RB", "HYPH"))), None)
        return noun is not None and tree.tag(noun).startswith("NN")
    return opening.startswith(("NN", "DT", "PRP", "CD", "VBG", "$", "``")) and tree.text(run.start) != "being"


def _preposition(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    start = marker.stop
    if tree.text(marker.start) == "due" and _is_infinitive_or_date(tree, start):
        return None
    is_clause = tree.joined(start, start + 3) == "the fact that"
    start += 3 * is_clause
    is_clause = is_clause or tree.words[marker.start].role == "mark" and len(marker) == 1
    is_clause = is_clause or (construction.keeps_marker and tree.text(start) == "that")
    if tree.text(start) == "which":  # "..., as a result of which B"
        cause = tree.clause_before(marker.start, marker.start)
        return Sides(tree.phrase_after(start + 1, start, is_clause=True), cause, None)
    second = tree.phrase_after(start, marker.start, is_clause=is_clause)
    if second and construction.keeps_marker:
        if (
            not tree.is_verb(marker.start + (tree.text(marker.start) == "to"))
            and tree.text(marker.start) != "in"
        ):
            return None
        second = range(marker.start, second.stop)
    return _what_is_explained(tree, construction, marker, second, floor)


def _is_infinitive_or_date(tree: Tree, start: int) -> bool:
    """ "Due to arrive" gives a time. The tagger expects a verb after "to" even in "due to load"."""
    word = tree.text(start)
    if word in ("be", "have"):
        return True
    is_after_be = tree.text(tree.before_adverbs(start - 2) - 1) in BE
    is_only_verb = set(lemmas(word)) == {"VERB"} and word in lemmas(word)["VERB"]
    takes_object = tree.tag(start + 1) in ("DT", "PRP$", "PRP", "RP")
    return is_only_verb or (tree.tag(start) == "VB" and (is_after_be or takes_object))


def _conjunction(tree: Tree, construction: Construction, marker: range, floor: int) -> Sides | None:
    word = tree.words[marker.stop - 1]
    if word.text in ("as", "for", "that") and word.role not in ("mark", "cc"):
        return None
    second = tree.phrase_after(marker.stop, marker.stop - 1, is_clause=True)
    if not tree.has_finite_verb(second) and (word.text != "because" or len(second) < 3):
        return None
    if construction.needs_past and all(tree.tag(at) != "VBD" for at in second):
        return None
    return _what_is_explained(tree, construction, marker, second, floor)


def _what_is_explained(
    tree: Tree, construction: Construction, marker: range, second: range, floor: int
) -> Sides | None:
    """The other side of a preposition or a conjunction, which may come before it, after it or around it."""
    if not second:
        return None
    stop = tree.before_adverbs(marker.start)
    if tree.text(stop - 1) in BE and tree.text(tree.before_auxiliaries(stop - 1) - 1) != "there":
        sides = _with_subject(tree, stop - 1, second, floor)
        return None if construction.is_loose else sides
    ending = tree.trimmed(0, stop).stop
    later = next((at for at in tree.ancestors(marker.start) if at >= second.stop and tree.is_verb(at)), None)
    subject = None if later is None else tree.subject(later)
    earlier = tree.verb_before(ending, marker.start) if ending else None
    opens = stop == tree.segment_start(stop) and tree.text(stop - 1) not in ("(", "—")
    opens = opens or tree.tag(stop - 1) == "CC" or tree.text(stop - 1) in ("that", "so")
    is_fronted = (
        subject is not None and subject >= second.stop and (earlier is None or tree.text(stop - 1) == ",")
    )
    if opens or (is_fronted and earlier is None) or not ending:
        if construction.cause_is_first:
            return None
        if clause := tree.clause_after(second.stop):
            return Sides(clause, second, tree.verb_before(clause.stop, clause.start))
        if tree.tag(stop - 1) != "CC":
            return None
    if earlier is not None:
        return Sides(tree.clause_before(ending, marker.start), second, earlier)
    if construction.shape == "conjunction" and construction.is_loose:
        return None
    return Sides(tree.noun_phrase_before(ending, floor), second, None)


_SHAPES: dict[str, Callable[[Tree, Construction, range, int], Sides | None]] = {
    "verb": _verb,
    "passive": _passive,
    "ascription": _ascription,
    "predicate": _predicate,
    "noun": _noun,
    "preposition": _preposition,
    "conjunction": _conjunction,
}
