"""The warrant chooser on a pretrained pair encoder."""

from allennlp.models import Model

from cer_plugin.models.choosers.multiple_choice import MultipleChoice


@Model.register("arct_transformer")
class ArctTransformer(MultipleChoice):
    """Its `pairs` can name `reason`, `claim` and `warrant`."""

    default_predictor = "arct"
