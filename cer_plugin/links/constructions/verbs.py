"""The sides of a verb: "A caused B", "B was caused by A", "we traced B to A"."""

from cer_plugin.formats.inflection import lemmas
from cer_plugin.links.constructions.site import Sides, Site
from cer_plugin.links.constructions.subjects import can_be_subject, with_subject
from cer_plugin.links.phrase_ends import phrase_after
from cer_plugin.links.phrase_starts import clause_after
from cer_plugin.links.tree import BE, Tree

_BEFORE_AN_AMOUNT = {"about", "over", "around", "up", "nearly"}


def active(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    verb = marker.start
    after_be = any(tree.text(at) in BE for at in range(tree.before_auxiliaries(verb), verb))
    is_passive = (after_be and not tree.text(verb).endswith("ing")) or tree.text(marker.stop) == "by"
    if is_passive or not _is_used_as_verb(tree, marker):
        return None
    start = marker.stop + (construction.needs_clause and tree.text(marker.stop) == "that")
    second = phrase_after(tree, start, verb, is_clause=construction.needs_clause)
    sides = with_subject(site, verb, second)
    if not (sides and sides.first and second and _takes(site, second) and can_be_subject(site, sides)):
        return None
    return sides._replace(second=range(verb, second.stop)) if construction.keeps_marker else sides


def _is_used_as_verb(tree: Tree, marker: range) -> bool:
    verb = marker.start
    if tree.tag(verb - 1) in ("PRP$", "POS", "HYPH") or tree.text(verb - 1) in ("the", "a", "an", "of"):
        return False
    follows_noun = tree.tag(verb - 1).startswith("NN")
    if tree.is_verb(verb):
        return tree.words[verb].role != "amod" or follows_noun
    # The tagger may see only nouns in "smoking causes cancer".
    has_object = tree.tag(marker.stop).startswith(("NN", "JJ", "DT", "CD"))
    is_inflected = tree.text(verb).endswith(("s", "ed"))
    return follows_noun and has_object and is_inflected and not tree.has_finite_verb(range(len(tree)))


def _takes(site: Site, second: range) -> bool:
    """Whether the words after the verb are the complement that makes it causal."""
    tree, construction, verb = site.tree, site.construction, site.marker.start
    if construction.needs_clause:
        return tree.has_finite_verb(second)
    if construction.complement == "infinitive":
        return any(tree.tag(at) == "TO" and tree.tag(at + 1) in ("VB", "RB") for at in second[1:])
    if construction.complement == "state":
        states = (at for at in tree.children(verb, "ccomp", "oprd", "acomp", "xcomp") if at in second[1:])
        return (
            any(tree.tag(at - 1) != "TO" for at in states)
            or (len(second) > 1 and _is_adjective(tree, second[-1]))
            or any(tree.text(at) in ("unable", "unavailable", "unusable", "dead") for at in second[1:6])
            or (tree.text(verb).startswith("le") and any(tree.text(at) == "without" for at in second[1:5]))
        )
    return (
        tree.tag(second[0]) not in ("IN", "TO", "CC", "MD")
        or tree.text(second[0]) in _BEFORE_AN_AMOUNT
        or tree.joined(second[0], second[0] + 2) == "at least"
    )


def _is_adjective(tree: Tree, index: int) -> bool:
    readings = lemmas(tree.text(index))
    return tree.tag(index) in ("JJ", "JJR", "VBN") or ("ADJ" in readings and "NOUN" not in readings)


def passive(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    second = phrase_after(tree, marker.stop, marker.start)
    start = tree.before_auxiliaries(marker.start)
    if start == tree.segment_start(start) and tree.text(second.stop) == ",":
        return Sides(clause_after(tree, second.stop), second, None)
    sides = with_subject(site, marker.start, second, is_participle=True)
    if not sides or not sides.first or not construction.keeps_marker:
        return sides
    if tree.tag(marker.stop) == "CD":  # "delayed by 3 hours"
        return None
    return sides._replace(first=range(sides.first.start, marker.stop - 1), follows_on=False)


def ascription(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    joint = next((at for at in range(marker.stop, len(tree)) if tree.text(at) == construction.joint), None)
    if joint is None or not tree.is_verb(marker.start) or tree.tag(joint + 1) == "VB":
        return None
    first = tree.trimmed(marker.stop, joint - (tree.text(joint - 1) in ("back", "down")))
    return Sides(first, phrase_after(tree, joint + 1, marker.start), marker.start)


def predicate(site: Site) -> Sides | None:
    tree, construction, marker, _ = site
    second = phrase_after(tree, marker.stop, marker.start, is_clause=construction.needs_clause)
    sides = with_subject(site, marker.start, second, is_participle=not tree.is_verb(marker.start))
    return sides if sides and sides.first and can_be_subject(site, sides) else None
