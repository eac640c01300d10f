"""From a construction's marker to the two sides of its link."""

import re
from collections.abc import Callable

from cer_plugin.links.constructions import adjuncts, nouns, verbs
from cer_plugin.links.constructions.site import ANAPHOR, Sides, Site
from cer_plugin.links.tree import Tree

_SHAPES: dict[str, Callable[[Site], Sides | None]] = {
    "verb": verbs.active,
    "passive": verbs.passive,
    "ascription": verbs.ascription,
    "predicate": verbs.predicate,
    "noun": nouns.noun,
    "preposition": adjuncts.preposition,
    "conjunction": adjuncts.conjunction,
    "adverb": adjuncts.adverb,
}
_SAYS_NOTHING = re.compile(
    r"(?:(?:a|the|few|several|many|various|some|other|two|three|multiple|number|variety|combination|of|these"
    r"|following|different|unknown) )*"
    r"(?:factors?|reasons?|causes|things?|following|follows|for (?:example|instance))"
)


def sides_of(site: Site) -> Sides | None:
    """None if the marker is no such construction here."""
    tree, construction = site.tree, site.construction
    sides = _SHAPES[construction.shape](site)
    if sides is None:
        return None
    said = [side for side in (sides.first, sides.second) if side is not None]
    if not all(_has_content(tree, side) for side in said):
        return None
    doers = said if construction.shape == "passive" else said[:1]
    if construction.not_with and site.has_word(map(tree.head_of, doers), construction.not_with):
        return None
    if construction.needs_past and not _is_past(
        tree, sides.second if construction.cause_is_first and sides.second else sides.first
    ):
        return None
    cause, effect = (sides.first, sides.second)[:: 1 if construction.cause_is_first else -1]
    needs = [(effect, construction.effect_has), (cause, construction.cause_has)]
    return sides if all(site.has_word(side or (), lists) for side, lists in needs if lists) else None


def _has_content(tree: Tree, side: range) -> bool:
    text = tree.joined(side.start, side.stop)
    if not side:
        return False
    if ANAPHOR.fullmatch(text):
        return True
    if tree.tag(side.start) in ("WDT", "WP") or text.startswith("how to"):
        return False
    if _SAYS_NOTHING.fullmatch(text) or text in ("something", "anything", "someone", "somebody", "one"):
        return False
    return any(tree.tag(at).startswith(("NN", "VB", "JJ", "CD")) for at in side)


def _is_past(tree: Tree, effect: range) -> bool:
    """Whether it tells of something that happened. A headline or a timeline may do so in the present."""
    tags = {tree.tag(at) for at in effect}
    is_headline = tree.text(len(tree) - 1) not in (".", "!", '"', "”")
    return "VBD" in tags or (tags.isdisjoint({"MD", "VB"}) and ("VBN" in tags or is_headline))
