"""Where a phrase or a clause ends.

The parser often attaches a phrase to the wrong word, so the end is found by walking on from the marker, and
the tree only decides where to stop.
"""

from cer_plugin.links.clauses import FINITE
from cer_plugin.links.tree import AUXILIARIES, STOPS, SUBORDINATORS, Tree

_MAY_OPEN_A_CLAUSE = {"as", "after", "before", "since", "so", "until", "if", "once"}
_OPENING_TAGS = {"WDT", "WP", "WP$", "WRB", "PRP"}
_LONGEST_LIST = 20


def phrase_after(tree: Tree, start: int, marker: int, *, is_clause: bool = False) -> range:
    """What `marker` governs, from `start` to the end of that phrase or clause."""
    enclosing = {index for index in tree.ancestors(marker) if index > start and tree.is_verb(index)}
    index, awaits_verb = start, is_clause
    while index < len(tree):
        text, word = tree.text(index), tree.words[index]
        if text == "(":
            index = next((at for at in range(index, len(tree)) if tree.text(at) == ")"), len(tree))
        elif text in STOPS or text == ")":
            break
        elif awaits_verb:
            awaits_verb = not tree.has_finite_verb(range(index, index + 1))
            enclosing -= {index, word.head} if not awaits_verb else set()
        elif index > start and _ends_phrase(tree, index, start, enclosing):
            break
        index += 1
    return tree.trimmed(start, min(index, len(tree)))


def _ends_phrase(tree: Tree, index: int, start: int, enclosing: set[int]) -> bool:
    word = tree.words[index]
    if word.text == ",":
        return not _continues_list(tree, index, start)
    if word.text in ("when", "while") and _awaits_a_time(tree, start, index):
        return False
    if word.text == "but" and tree.joined(start, start + 2) == "not only":
        return False
    if word.text in SUBORDINATORS or tree.joined(index, index + 2) in ("rather than", "and not"):
        return True
    if word.text in _MAY_OPEN_A_CLAUSE and word.role in ("mark", "cc"):
        return True
    if word.tag == "CC":
        return _joins_clauses(tree, index, start)
    if word.tag in FINITE and word.text in AUXILIARIES and _is_bare_noun_phrase(tree, start, index):
        return True  # In "the bug that caused [the crash] is fixed".
    for verb in enclosing:
        subject = tree.subject(verb)
        if subject is not None and index == tree.words[subject].first:
            return True
        if tree.has_finite_verb(range(verb, verb + 1)) and index == tree.before_auxiliaries(verb):
            return True
    return False


def _awaits_a_time(tree: Tree, start: int, stop: int) -> bool:
    """As in "a bug that shows [when it is cold]"."""
    return tree.text(stop - 1) == "only" or any(
        tree.tag(at) == "WDT" for at in range(max(start, stop - 4), stop)
    )


def _is_bare_noun_phrase(tree: Tree, start: int, stop: int) -> bool:
    """Whether the words follow a verb, and nothing in them could open a clause."""
    opens_clause = any(
        tree.is_verb(at) or tree.tag(at) in _OPENING_TAGS or tree.text(at) == "that"
        for at in range(start, stop)
    )
    joint = next((at for at in range(start - 2, 0, -1) if tree.text(at) == "but"), 0)
    is_relative = any(tree.words[at].role == "relcl" for at in (stop, tree.words[stop].head))
    is_inside_subject = (
        not tree.has_finite_verb(range(joint, tree.before_auxiliaries(start - 1)))
        and tree.text(start - 1) != ":"
    )
    return is_inside_subject and not opens_clause and not is_relative


def _continues_list(tree: Tree, comma: int, start: int) -> bool:
    if tree.tag(comma - 1) in ("JJ", "CD") and tree.tag(comma + 1) in ("JJ", "CD"):
        return True
    following = comma + 1 + (tree.tag(comma + 1) == "CC")
    if following >= len(tree) or tree.text(comma + 1) == "but" or tree.tag(following) in ("WDT", "IN", "RB"):
        return False
    top = tree.top_of_phrase_at(following)
    item = tree.words[top]
    if (
        item.role not in ("conj", "appos")
        or not start <= item.head < comma
        or tree.has_finite_verb(range(top, top + 1))
    ):
        return False
    has_partner = item.role == "conj" or tree.children(top, "conj")
    return bool(has_partner) and any(tree.tag(at) == "CC" for at in range(comma, comma + _LONGEST_LIST))


def _joins_clauses(tree: Tree, conjunction: int, start: int) -> bool:
    following = conjunction + 1
    while tree.tag(following) == "RB":
        following += 1
    if following >= len(tree) or tree.text(following) in ("so", "because", "thus", "therefore", "hence"):
        return True
    top = tree.top_of_phrase_at(following)
    is_inside = start <= tree.words[top].head < conjunction
    if tree.is_verb(top) and tree.subject(top) is not None:
        return True
    if tree.tag(following) in FINITE:
        return not (is_inside and tree.has_finite_verb(range(start, conjunction)))
    return tree.is_verb(top) and not is_inside
