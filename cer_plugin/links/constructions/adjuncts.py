"""The sides of a preposition, a conjunction or an adverb: "B due to A", "as A, B", "A, and therefore B"."""

from cer_plugin.formats.inflection import lemmas
from cer_plugin.links.constructions.site import Sides, Site
from cer_plugin.links.constructions.subjects import with_subject
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.phrase_starts import clause_after, clause_before, noun_phrase_before, verb_before
from cer_plugin.links.tree import BE, Tree

_STATIVE = BE | {"has", "have", "had", "not", "n't", "no", "never", "need", "needs", "needed", "lacked"}
_STATIVE |= {"kept", "continued", "remained", "failed", "refused", "wanted", "feared", "seemed", "required"}


def preposition(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    start = marker.stop
    if tree.text(marker.start) == "due" and _is_infinitive(tree, marker):
        return None
    if tree.text(start) == "which":  # "A, as a result of which B"
        cause = clause_before(tree, marker.start, marker.start)
        return Sides(phrase_after(tree, start + 1, start, is_clause=True), cause, None)
    if tree.joined(start, start + 3) == "the fact that":
        return _with_what_is_explained(site, phrase_after(tree, start + 3, marker.start, is_clause=True))
    is_clause = tree.text(start) == "that" and construction.keeps_marker
    is_clause = is_clause or (len(marker) == 1 and tree.words[marker.start].role == "mark")
    second = phrase_after(tree, start, marker.start, is_clause=is_clause)
    if construction.complement == "infinitive" and tree.tag(start) != "VB":
        return None
    if construction.complement == "state" and not _is_absolute(tree, second):
        return None
    if second and construction.keeps_marker:
        is_modifier = tree.tag(marker.start) != "VBG" or tree.words[marker.start].role in ("amod", "xcomp")
        is_modifier = is_modifier and not (marker.start == 0 and tree.text(second.stop) == ",")
        if (
            is_modifier
            and tree.tag(marker.start) not in ("TO", "IN")
            and not tree.tag(marker.start - 1).startswith(("NN", ","))
        ):
            return None
        second = range(marker.start, second.stop)
    return _with_what_is_explained(site, second)


def _is_infinitive(tree: Tree, marker: range) -> bool:
    """ "Due to arrive" gives a time. But the tagger expects a verb after "to" even in "due to load"."""
    word = tree.text(marker.stop)
    readings = lemmas(word)
    if word in ("be", "have") or (set(readings) == {"VERB"} and word in readings["VERB"]):
        return True
    follows_be = tree.text(tree.before_adverbs(marker.start) - 1) in BE
    takes_object = tree.tag(marker.stop + 1) in ("DT", "PRP$", "PRP", "RP")
    return tree.tag(marker.stop) == "VB" and (follows_be or takes_object)


def _is_absolute(tree: Tree, run: range) -> bool:
    """As in "with [the road closed], we turned back"."""
    has_state = any(tree.tag(at) in ("VBG", "VBN") or tree.text(at) in ("down", "unable") for at in run[1:])
    return has_state and tree.text(run.stop) == ","


def conjunction(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    word = tree.words[marker[-1]]
    if word.text in ("as", "for", "that", "since") and word.role not in ("mark", "cc"):
        return None
    second = phrase_after(tree, marker.stop, marker[-1], is_clause=True)
    if len(second) < 3 - (word.text != "as") or not (tree.has_finite_verb(second) or word.text == "because"):
        return None
    if (
        construction.needs_past
        and construction.cause_is_first
        and all(tree.tag(at) != "VBD" for at in second)
    ):
        return None
    is_comparison = word.text == "as" and "also" in tree.joined(0, marker.start).split()
    if construction.complement == "state" and (is_comparison or not _is_state(tree, second)):
        return None
    return _with_what_is_explained(site, second)


def _is_state(tree: Tree, clause: range) -> bool:
    """ "As it was late" gives a reason, where "as it grew late" and "as it was growing late" give a time."""
    verb = next((at for at in clause if tree.has_finite_verb(range(at, at + 1))), clause.start)
    is_elliptical = tree.text(clause[-1]) in BE | {
        "not",
        "too",
        "done",
        "been",
        "called",
        "known",
        "designated",
    }
    is_ongoing = tree.text(verb) in BE and tree.tag(verb + 1) == "VBG" and tree.text(clause.start - 1) == "as"
    is_manner = not {"should", "known", "done", "said", "seen"}.isdisjoint(
        tree.joined(verb, verb + 3).split()
    )
    if is_elliptical or is_ongoing or is_manner or verb in (clause.start, clause[-1]):
        return False
    return tree.tag(verb) == "MD" or not _STATIVE.isdisjoint(tree.joined(verb - 1, verb + 2).split())


def _with_what_is_explained(site: Site, second: range) -> Sides | None:
    """The other side may come before the marker, or after what the marker governs."""
    tree, construction, marker, floor = site
    if not second:
        return None
    stop = tree.before_adverbs(marker.start)
    if tree.text(stop - 1) in BE and tree.text(tree.before_auxiliaries(stop - 1) - 1) != "there":
        return None if construction.is_loose else with_subject(site, stop - 1, second)
    ending = tree.trimmed(0, stop).stop
    verb = verb_before(tree, ending, marker.start) if ending else None
    if not construction.cause_is_first and _is_fronted(tree, stop, second, verb):
        if clause := clause_after(tree, second.stop):
            return Sides(clause, second, verb_before(tree, clause.stop, clause.start))
        if tree.text(stop - 1) != "and":
            return None
    if verb is not None:
        clause = clause_before(tree, ending, marker.start)
        return Sides(clause, second, verb, follows_on=construction.cause_is_first)
    is_in_subject = tree.has_finite_verb(range(second.stop, len(tree)))
    if (construction.is_loose and is_in_subject) or (
        construction.shape == "conjunction" and construction.complement == "state"
    ):
        return None
    return Sides(noun_phrase_before(tree, ending, floor), second, None)


def _is_fronted(tree: Tree, start: int, second: range, earlier_verb: int | None) -> bool:
    before = tree.text(start - 1)
    opens_segment = start == tree.segment_start(start) and before not in ("(", "—")
    if opens_segment or tree.tag(start - 1) == "CC" or before in ("that", "so"):
        return True
    return earlier_verb is None and before == "," and tree.starts_clause(second.stop + 1)


def adverb(site: Site) -> Sides | None:
    """`first` is the result. If it begins the sentence, the cause is the sentence before."""
    tree, _, marker, _ = site
    ending = tree.trimmed(0, marker.start).stop if tree.trimmed(0, marker.start) else 0
    start = tree.trimmed(marker.stop, len(tree)).start
    if tree.tag(start) == "VBG" or (tree.tag(marker.start - 1) == "CC" and tree.is_verb(start)):
        result = phrase_after(tree, start, marker.start)
    else:
        result = clause_after(tree, start)
    if not ending:
        return Sides(result, None, None)
    if tree.text(ending) not in (",", ";", "—", ":", "and"):
        return None
    return Sides(result, clause_before(tree, ending, ending - 1), verb_before(tree, ending, ending - 1))
