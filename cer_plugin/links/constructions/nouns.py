"""The sides of a noun: "the cause of B was A", "A was the cause of B", and either without its "of B"."""

import re

from cer_plugin.links.constructions.site import Sides, Site
from cer_plugin.links.constructions.subjects import with_subject
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.phrase_starts import clause_before, subject_before
from cer_plugin.links.tree import BE, Tree

_BEFORE_A_NOUN = {"DT", "JJ", "JJS", "JJR", "RBS", "PRP$", "CD", "VBG", "VBN", "HYPH"}
_COPULAS = BE | {":", "—", "turned", "proved", "include", "included"}
_AFTER_THE_COPULA = re.compile(
    r"(?:(?:\w+ly |later |then |soon )?(?:(?:found|determined|shown|confirmed|discovered|out)"
    r" to (?:be|have been)|(?:identified|confirmed|diagnosed) as"
    r"|(?:traced|tracked down|narrowed down)(?: back)? to|to be) )?"
    r"(?:(?:simply|just|actually|in fact|due to|because of|because|the fact|,) )*(?:that )?"
)
_NOT_YET_KNOWN = re.compile(r"(?:still )?(?:unknown|unclear|undetermined|tbd|tbc|n/a|none|under|not|to be)\b")
_NAMING = re.compile("identified|confirmed|established|pinpointed|named|cited")


def noun(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    if not tree.tag(marker[-1]).startswith("NN") and tree.text(marker.start - 1) not in ("root", "the"):
        return None
    start = _start_of_phrase(tree, marker.start)
    joints = ("of", "for", "behind", "why", "that", *(("in", "to") if construction.before else ()))
    is_reason = tree.text(marker.start).startswith("reason")
    other: int | None = None
    if tree.text(marker.stop) in joints:
        other = marker.stop + 1
    elif is_reason and tree.tag(marker.stop).startswith(("PRP", "DT", "NN")):
        other = marker.stop
    lead = tree.before_adverbs(start) - 1
    is_apposition = tree.text(lead) == "," and other is not None and not construction.cause_is_first
    if tree.text(lead) in BE or tree.text(lead) == "as" or is_apposition:
        if other is None:
            is_last = tree.text(marker.stop) in (".", ",", "") and construction.cause_is_first
            return _named_before(site, lead, None) if is_last else None
        is_clause = is_reason and tree.text(marker.stop) not in ("for", "behind")
        return _named_before(site, lead, phrase_after(tree, other, marker[-1], is_clause=is_clause))
    if tree.tag(lead) in ("IN", "TO") and tree.text(lead) != "that":
        return None
    return _named_after(site, start, other)


def _start_of_phrase(tree: Tree, start: int) -> int:
    """As in "[one of the main] causes"."""
    while tree.tag(start - 1) in _BEFORE_A_NOUN or tree.text(start - 1) in ("root", "end", "net"):
        start -= 1
        if tree.tag(start) in ("DT", "PRP$"):
            break
    return start - 2 if tree.joined(start - 2, start) in ("one of", "part of") else start


def _named_before(site: Site, copula: int, second: range | None) -> Sides | None:
    tree = site.tree
    if tree.text(copula) == ",":
        return Sides(clause_before(tree, copula, copula), second, None, follows_on=True)
    if tree.text(copula) != "as":
        sides = with_subject(site, copula, range(0))
        return sides._replace(second=second) if sides else None
    verb = next((at for at in range(copula - 1, -1, -1) if _NAMING.fullmatch(tree.text(at))), None)
    if verb is None:
        return None
    named = tree.trimmed(verb + 1, copula) or subject_before(tree, tree.before_auxiliaries(verb), verb)
    return Sides(named, second, verb)


def _named_after(site: Site, start: int, other: int | None) -> Sides | None:
    tree, marker = site.tree, site.marker
    if other is None:
        rest = (
            at for at in range(marker.stop, marker.stop + 3) if tree.text(at) not in ("here", "has", "had")
        )
        copula = next(rest, None)
    else:
        copula = _copula(tree, marker[-1], other + 1)
    if copula is None or tree.text(copula) not in _COPULAS:
        return None
    is_label = tree.text(copula) in (":", "—")
    if is_label and start != tree.segment_start(start):
        return None
    tail = _AFTER_THE_COPULA.match(f"{tree.joined(copula + 1, copula + 9)} ")[0]  # type: ignore[index]
    is_clause = tail.endswith(("that ", "because "))
    named = phrase_after(tree, copula + 1 + tail.count(" "), copula, is_clause=is_clause)
    if _NOT_YET_KNOWN.match(tree.joined(named.start, named.stop)):
        return None
    if not (is_clause or is_label or tree.is_noun_phrase(named)):
        return None
    return Sides(
        named, None if other is None else tree.trimmed(other, tree.before_auxiliaries(copula)), copula
    )


def _copula(tree: Tree, noun: int, start: int) -> int | None:
    head = tree.words[noun].head
    copulas = [at for at in range(start, len(tree)) if tree.text(at) in _COPULAS]
    sure = (at for at in copulas if tree.text(at + 1) in ("that", "because") or tree.text(at) == ":")
    if head >= start and tree.words[noun].role.startswith("nsubj"):
        return next((at for at in copulas if tree.before_auxiliaries(head) <= at <= head), next(sure, None))
    return next(sure, copulas[0] if len(copulas) == 1 and noun < 4 else None)
