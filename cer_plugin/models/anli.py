"""The abductive chooser, which answers COPA and e-CARE too."""

from collections.abc import Mapping

from allennlp.models import Model
from overrides import overrides

from cer_plugin.models.multiple_choice import MultipleChoice, PairTemplate

_CAUSE_THEN_EFFECT = [PairTemplate(["cause"], ["effect"])]


@Model.register("anli")
class Anli(MultipleChoice):
    """Its `pairs` can name `obs1`, `hypothesis` and `obs2`. COPA and e-CARE give one pair: cause, effect."""

    default_predictor = "anli"
    first_label = 1

    @overrides
    def templates_for(self, choice: Mapping[str, str]) -> list[PairTemplate]:
        return _CAUSE_THEN_EFFECT if "cause" in choice else self.pairs
