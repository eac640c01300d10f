"""Statements that stand side by side with no stated link between them: where a link may be implied."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cer_plugin.links.passage import Passage, PassageLink, Place

_FEWEST_WORDS = 3
_MOST_WORDS_IN_BOTH = 40  # Longer pairs take most of a model's time, and are no more often causal.
_NO_CAUSAL_TIE = re.compile(
    r"\W*(?:but|however|yet|although|though|nevertheless|nonetheless|still|meanwhile|also"
    r"|in addition|additionally|moreover|furthermore|similarly|likewise|for (?:example|instance)"
    r"|instead|otherwise|alternatively|or|(?:in|by) contrast|on the other hand|despite"
    r"|if|unless|first|second|third|finally|another|other)\b",
    re.IGNORECASE,
)


def neighbours(passage: Passage, stated: Sequence[PassageLink]) -> Iterator[tuple[Place, Place]]:
    """Two sentences in a row in one paragraph, or two clauses that "and" or a semicolon joins."""
    linked = {
        tuple(sorted(passage.sentence_at(side[0]) for side in (link.cause, link.effect))) for link in stated
    }
    passage.parse(range(len(passage.sentences)))
    previous = None
    for number in range(len(passage.sentences)):
        statement = passage.statement(number, is_whole=True)
        follows = previous and statement and not passage.opens_paragraph(number)
        if (
            follows
            and (number - 1, number) not in linked
            and not _NO_CAUSAL_TIE.match(passage.sentence(number))
        ):
            yield from _if_short(passage, previous, statement)
        if statement and (number, number) not in linked:
            for first, second in pairwise(_clauses(passage, number, statement)):
                if not _NO_CAUSAL_TIE.match(passage.text, *second):
                    yield from _if_short(passage, first, second)
        previous = statement


def _clauses(passage: Passage, number: int, statement: Place) -> list[Place]:
    tree = passage.tree(number)
    run = tree.run_at(*statement)
    edges = [run.start]
    for at in run[1:]:
        if (
            tree.text(at) in ("and", ";")
            and tree.starts_clause(at + 1)
            and tree.has_finite_verb(range(edges[-1], at))
        ):
            edges.append(at)
    runs = (tree.trimmed(start, stop) for start, stop in pairwise([*edges, run.stop]))
    return [tree.place(one) for one in runs if one]


def _if_short(passage: Passage, first: Place, second: Place) -> Iterator[tuple[Place, Place]]:
    counts = [passage.text.count(" ", *side) + 1 for side in (first, second)]
    if min(counts) >= _FEWEST_WORDS and sum(counts) <= _MOST_WORDS_IN_BOTH:
        yield first, second
