"""What a verb is said of: its subject, the noun before it, or a whole clause."""

import re

from cer_plugin.links.constructions.site import ANAPHOR, Sides, Site
from cer_plugin.links.constructions.table import word_class
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.phrase_starts import clause_before, noun_phrase_before, subject_before
from cer_plugin.links.tree import AUXILIARIES, BE, RELATIVES, SUBJECTS, Tree

_EVENT_ENDING = re.compile(r"\w{3,}(?:[ts]ion|ment|ure|[ae]nce|[ae]ncy|ness|ity|age|ing|ism|al)s?")
_LEADS_TO_FACT = re.compile(
    r"(?:(?:went|goes|gone) on|found|shown|known|confirmed|determined|proven|proved|turned out|began|started"
    r"|continu(?:ed|es?)|combined?|happened|tend(?:s|ed)?|helped) to$|ended up$"
)
_AVERTS = re.compile(
    r"(?:avoid|prevent|risk|stop|consider|den[yi]|fear|resist|escap|mind)(?:e|s|es|ed|ped|ing|ping)?"
)
_RESULT_WORDS = {"thus", "thereby", "so", "therefore", "hence"}


def with_subject(site: Site, verb: int, second: range, *, is_participle: bool = False) -> Sides | None:
    tree = site.tree
    start = tree.before_auxiliaries(verb)
    if lead := _LEADS_TO_FACT.search(tree.joined(start - 3, start)):
        start = tree.before_auxiliaries(start - lead[0].count(" ") - 1)
    if tree.text(start - 1) == "what":
        return _cleft(site, start - 1, second)
    before = tree.text(start - 1)
    if before in ("to", "who") or (tree.tag(start - 1) == "IN" and before not in RELATIVES):
        return None
    if before in RELATIVES and start > 1 and tree.tag(start - 2) not in ("CC", ":"):
        start -= 3 if tree.joined(start - 3, start - 1) in ("all of", "both of") else 1
        is_clausal = before == "which" and tree.text(start - 1) in (",", "—", "(")
        return _what_precedes(site, start, verb, second, is_clausal=is_clausal)
    if tree.tag(start - 1) == "CC":
        sides = _what_precedes(site, start - 1, verb, second, is_clausal=True)
        return sides._replace(shares_subject=_RESULT_WORDS.isdisjoint(tree.joined(start, verb).split()))
    is_ongoing = tree.text(verb).endswith("ing")
    if is_ongoing and _AVERTS.fullmatch(before) and tree.is_verb(start - 1):
        return None  # "To avoid causing harm"
    has_auxiliary = any(tree.text(at) in AUXILIARIES or tree.tag(at) == "MD" for at in range(start, verb))
    if (is_participle or is_ongoing) and not has_auxiliary:
        is_set_apart = before in (",", "—", "(") or tree.text(start) in {",", *_RESULT_WORDS}
        is_clausal = is_set_apart or (is_ongoing and tree.words[verb].role == "advcl")
        return _what_precedes(site, start, verb, second, is_clausal=is_clausal)
    if before == "," and tree.subject(verb) is None and tree.words[verb].role == "conj":
        return _what_precedes(site, start, verb, second, is_clausal=True)._replace(shares_subject=True)
    return Sides(subject_before(tree, start, verb), second, verb)


def _cleft(site: Site, what: int, second: range) -> Sides | None:
    """Both "a leak is what caused it" and "what caused it was a leak"."""
    tree = site.tree
    if tree.text(what - 1) in BE:
        return Sides(subject_before(tree, tree.before_auxiliaries(what - 1), what - 1), second, what - 1)
    if what == 0 and tree.text(second.stop) in BE:
        named = phrase_after(tree, second.stop + 1, second.stop)
        return Sides(named, second, second.stop) if tree.is_noun_phrase(named) else None
    return None


def _what_precedes(site: Site, stop: int, verb: int, second: range, *, is_clausal: bool) -> Sides:
    stop = site.tree.trimmed(0, stop).stop
    noun = noun_phrase_before(site.tree, stop, site.floor)
    if not is_clausal and noun and site.construction.cause_is_first:
        # A comma is often missing: "they raided the village which prompted a reprisal".
        head = site.tree.head_of(noun)
        is_loosely_joined = site.tree.text(stop) == "which" or site.tree.tag(stop) == "VBG"
        is_object = site.tree.words[head].role in ("pobj", "dobj") and noun.start > site.floor
        is_clausal = is_loosely_joined and is_object and not _is_event(site.tree, head)
        is_clausal = is_clausal and not site.has_word([head], "person")
        is_clausal = is_clausal and site.construction.subject == "any"
    if is_clausal and (clause := clause_before(site.tree, stop, verb)):
        return Sides(clause, second, verb, follows_on=True)
    return Sides(noun, second, verb)


def _is_event(tree: Tree, noun: int) -> bool:
    word = tree.text(noun)
    is_derived = bool(_EVENT_ENDING.fullmatch(word)) and not tree.tag(noun).startswith("NNP")
    return word in word_class("event violence") or (is_derived and word not in word_class("person"))


def can_be_subject(site: Site, sides: Sides) -> bool:
    """Many verbs are causal only if no person does them: "the fog made us late", but "Ann made us tea"."""
    tree, subject, wanted = site.tree, sides.first, site.construction.subject
    text = tree.joined(subject.start, subject.stop)
    if wanted == "any" or (ANAPHOR.fullmatch(text) and text != "it"):
        return True
    if sides.follows_on and not sides.shares_subject:
        return True
    owners = (at for at in subject if sides.shares_subject and tree.words[at].role in SUBJECTS)
    head = next(owners, tree.head_of(subject))
    word, tag = tree.text(head), tree.tag(head)
    if wanted == "statement" or word in word_class("person"):
        return False
    if wanted == "thing":
        return word == "it" or not tag.startswith(("NNP", "PRP")) or word in word_class("event")
    is_action = "VBG" in (tag, tree.tag(subject.start)) and tree.words[subject.start].role != "amod"
    is_action = is_action and (len(subject) > 1 or sides.verb is None or tree.tag(sides.verb) != "VBG")
    return is_action or _is_event(tree, head)
