"""Statements that stand side by side with no stated link between them: where a link may be implied."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cer_plugin.links.assertion import is_instruction
from cer_plugin.links.clauses import main_verb
from cer_plugin.links.constructions.table import words_of
from cer_plugin.links.passage import Passage, PassageLink, Place

_FEWEST_WORDS = 3
_MOST_WORDS_IN_BOTH = 40  # Longer pairs take most of a model's time, and are no more often causal.
_MOST_SHARED_WORDS = 0.5
_SPEECH = re.compile(r"""^["“]|[,.!?]["”]""")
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
        if is_instruction(passage.tree(number)) or _SPEECH.search(passage.sentence(number)):
            statement = None
        follows = previous and statement and not passage.opens_paragraph(number)
        if (
            follows
            and (number - 1, number) not in linked
            and not _NO_CAUSAL_TIE.match(passage.sentence(number))
        ):
            yield from _if_worth_scoring(passage, previous, statement)
        if statement and (number, number) not in linked:
            for first, second in pairwise(_clauses(passage, number, statement)):
                if not _NO_CAUSAL_TIE.match(passage.text, *second):
                    yield from _if_worth_scoring(passage, first, second)
        previous = statement


def _clauses(passage: Passage, number: int, statement: Place) -> list[Place]:
    tree = passage.tree(number)
    run = tree.run_at(*statement)
    edges = [run.start]
    for at in run[1:]:
        if (
            tree.text(at) in ("and", ";")
            and tree.starts_clause(at + 1)
            and main_verb(tree.words[edges[-1] : at]) is not None
        ):
            edges.append(at)
    runs = (tree.trimmed(start, stop) for start, stop in pairwise([*edges, run.stop]))
    return [tree.place(one) for one in runs if one]


def _if_worth_scoring(passage: Passage, first: Place, second: Place) -> Iterator[tuple[Place, Place]]:
    """A model takes a restatement for a link, so two sides that share most of their words are left out."""
    words = [words_of(passage.text[slice(*side)]) for side in (first, second)]
    fewest, shared = min(map(len, words)), len(set(words[0]) & set(words[1]))
    is_of_a_size = fewest >= _FEWEST_WORDS and sum(map(len, words)) <= _MOST_WORDS_IN_BOTH
    if is_of_a_size and shared <= _MOST_SHARED_WORDS * fewest:
        yield first, second
