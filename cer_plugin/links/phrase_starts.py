"""Where the noun phrase, the subject or the clause beside a marker begins."""

import re

from cer_plugin.formats.inflection import finite_tag
from cer_plugin.links.clauses import FINITE
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.sentences import SPEECH_VERBS
from cer_plugin.links.tree import RELATIVES, SUBORDINATORS, Tree

_REPORTING = re.compile(
    rf"{SPEECH_VERBS}|say|told|reported|found|show(?:s|ed)?|noted|confirmed|reali[sz]ed|indicated?s?|revealed"
    r"|discovered|suggests?|noticed?"
)
_LONGEST_SHARED_SUBJECT = 16
_FEWEST_WORDS_ALONE = 4


def noun_phrase_before(tree: Tree, stop: int, floor: int) -> range:
    """The longest noun phrase that ends at `stop` and begins at `floor` or later."""
    run = tree.trimmed(max(floor, tree.segment_start(stop)), stop)
    if not run:
        return run
    top = run.stop - 1
    for head in tree.ancestors(top):
        if head not in run or (tree.is_verb(head) and tree.words[head].role not in ("acl", "relcl", "pcomp")):
            break
        if tree.tag(head).startswith(("NN", "CD", "DT")):
            top = head
    start = max(tree.words[top].first, run.start)
    if not any(map(tree.is_verb, run)) and all(tree.text(at) != "," for at in run):
        start = run.start
    return tree.trimmed(start, run.stop)


def subject_before(tree: Tree, stop: int, verb: int) -> range:
    """The subject of `verb`, whose verb group begins at `stop`."""
    floor = tree.segment_start(stop - (tree.text(stop - 1) == "—"))
    heads = (tree.subject(one) for one in (verb, *range(stop, verb)))
    head = next((one for one in heads if one is not None and floor <= one < stop), None)
    if head is None:
        if tree.text(stop - 1) == ",":  # An aside ends here, and the subject is before it.
            stop = next((at for at in range(stop - 2, floor, -1) if tree.text(at) == ","), stop)
        commas = [at + 1 for at in range(floor, stop - 1) if tree.text(at) in (",", "that", "but", "because")]
        return tree.trimmed(commas[-1] if commas else floor, stop)
    if tree.text(stop - 1) == ",":
        stop = next(at for at in range(head, stop) if tree.text(at) == ",")
    start = max(tree.words[head].first, floor)
    if all(tree.tag(at).startswith(("NN", "DT", "JJ", "VBG", "VBN", "VBD")) for at in range(floor, start)):
        is_cut_short = start - floor < 4 and tree.tag(start) not in ("DT", "PRP$", "PRP")
        start = floor if is_cut_short and not _REPORTING.search(tree.joined(floor, start)) else start
    return tree.trimmed(
        start + (tree.text(start) == "that" and start < head and tree.tag(start) == "IN"), stop
    )


def verb_before(tree: Tree, stop: int, marker: int) -> int | None:
    """The verb of the clause that ends at `stop`, and to which `marker` belongs."""
    floor = tree.segment_start(stop)
    for index in (marker, stop - 1):
        for verb in (index, *tree.ancestors(index)):
            if floor <= verb < stop and _heads_clause(tree, verb):
                return _innermost(tree, verb, stop)
    return next((at for at in range(stop - 1, floor - 1, -1) if tree.tag(at) in FINITE), None)


def _heads_clause(tree: Tree, index: int) -> bool:
    word = tree.words[index]
    return tree.is_verb(index) and (tree.subject(index) is not None or word.role in ("ROOT", "conj", "relcl"))


def _innermost(tree: Tree, verb: int, stop: int) -> int:
    """In "she said that it broke" and in "it rained and we left", the last clause."""
    roles = ("conj", "ccomp") if _REPORTING.fullmatch(tree.text(verb)) else ("conj",)
    later = [one for one in tree.children(verb, *roles) if verb < one < stop and tree.is_verb(one)]
    return _innermost(tree, later[-1], stop) if later else verb


def clause_before(tree: Tree, stop: int, marker: int) -> range:
    """The clause that ends at `stop`, from its subject on. It is empty if there is no verb."""
    stop = tree.trimmed(0, stop).stop
    verb = verb_before(tree, stop, marker) if stop else None
    if verb is None:
        return range(0)
    floor, owner = tree.segment_start(verb), verb
    while tree.subject(owner) is None and tree.words[owner].role == "conj":
        owner = tree.words[owner].head
    subject = tree.subject(owner)
    if verb - owner > _LONGEST_SHARED_SUBJECT and stop - verb > _FEWEST_WORDS_ALONE:
        start = tree.before_auxiliaries(verb)
    elif tree.words[owner].role == "relcl" and (subject is None or tree.text(subject) in RELATIVES):
        start = tree.words[tree.words[owner].head].first
    else:
        start = tree.words[owner if subject is None else subject].first
    start = max(start, floor)
    if tree.text(start) in SUBORDINATORS and all(tree.text(at) != "," for at in range(start, stop)):
        start += 1
    return tree.trimmed(start, stop)


def clause_after(tree: Tree, start: int) -> range:
    """The main clause that follows an opening phrase, without any "he said" around it."""
    follows_comma = tree.text(start) == ","
    if tree.tag(start + follows_comma) == "CC":
        return range(0)
    start = tree.trimmed(start, len(tree)).start
    verbs = (
        at for at in range(start, len(tree)) if _heads_clause(tree, at) and tree.words[at].role != "relcl"
    )
    verb = min(verbs, key=lambda at: tree.words[at].role == "advcl", default=None)
    if tree.tag(start) == "IN" and not follows_comma:
        return range(0)
    if verb is None:  # The tagger may have seen only nouns in "the factory cut output".
        is_likely = follows_comma and any(finite_tag(word.text) for word in tree.words[start + 1 :])
        return phrase_after(tree, start, start) if is_likely else range(0)
    return tree.trimmed(start, phrase_after(tree, verb, verb).stop)
