"""COPA and e-CARE: a premise and two alternatives, one of which is its cause or its effect."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cer_plugin.files.header import Layout
from cer_plugin.files.row import Row, fold_name
from cer_plugin.records import CAUSE, EFFECT, NO_COLUMNS, Pair, PosedQuestion


@dataclass(frozen=True, slots=True)
class CausalChoice:
    premise: str
    alternatives: tuple[str, str]
    asks_for: str
    """Either "cause" or "effect"."""
    answer: int | None
    """An index into `alternatives`, whatever numbering the file used."""
    id: Any


@dataclass(frozen=True)
class ChoiceFormat:
    source: str
    premise: str
    alternatives: tuple[str, str]
    asks_for: str
    answer: str
    first_answer: int

    @cached_property
    def layout(self) -> Layout:
        return Layout((self.premise, *self.alternatives, self.asks_for))

    def choice(self, row: Row, *, labelled: bool = True) -> CausalChoice:
        answers = {str(self.first_answer): 0, str(self.first_answer + 1): 1}
        return CausalChoice(
            premise=row.text(self.premise),
            alternatives=(row.text(self.alternatives[0]), row.text(self.alternatives[1])),
            asks_for=row.choice(self.asks_for, {"cause": "cause", "effect": "effect"}),
            answer=row.choice(self.answer, answers) if labelled and row.has_label(self.answer) else None,
            id=row.id,
        )

    def question(self, row: Row, *, labelled: bool = True) -> PosedQuestion:
        choice = self.choice(row, labelled=labelled)
        given = "cause" if choice.asks_for == "effect" else "effect"
        choices = tuple({given: choice.premise, choice.asks_for: text} for text in choice.alternatives)
        ids = {} if choice.id is None else {"id": choice.id}
        cells = ids | {name: row.text(name) for name in self.layout.columns}
        cells |= {} if labelled else row.as_typed(without=self.layout.folded)
        return PosedQuestion(choices, choice.answer, choice.id, cells=cells, first_label=self.first_answer)

    def pair(self, row: Row, *, keep_columns: bool = True) -> Pair:
        """The premise, then its right alternative."""
        choice = self.choice(row)
        if choice.answer is None:
            raise row.error(f"'{self.answer}' is missing or hidden, so the right alternative is not known")
        label = CAUSE if choice.asks_for == "effect" else EFFECT
        right, wrong = choice.alternatives[choice.answer], choice.alternatives[1 - choice.answer]
        used = {*self.layout.folded, fold_name(self.answer)}
        columns = row.as_typed(without=used) if keep_columns else NO_COLUMNS
        return Pair(
            choice.premise,
            right,
            label,
            id=choice.id,
            source=self.source,
            distractor=wrong,
            columns=columns,
            line=row.line,
        )


ECARE = ChoiceFormat("ecare", "premise", ("hypothesis1", "hypothesis2"), "ask-for", "label", 0)
COPA_SUPERGLUE = ChoiceFormat("copa", "premise", ("choice1", "choice2"), "question", "label", 0)
COPA_XML = ChoiceFormat("copa", "p", ("a1", "a2"), "asks-for", "most-plausible-alternative", 1)
