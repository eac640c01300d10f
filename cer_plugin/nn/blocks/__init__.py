"""The Transformer blocks that differ from BERT's, and the choice among them.

In all of them, positions count only within one span. A mutual layer attends by content alone.
"""

from collections.abc import Callable

from cer_plugin.errors import UserError
from cer_plugin.nn.blocks.deberta import DebertaLayer
from cer_plugin.nn.blocks.modernbert import ModernBertLayer
from cer_plugin.nn.layers import Embeddings, Layer, TransformerShape, WordEmbeddings

BLOCKS: dict[str, Callable[[TransformerShape, int], Layer]] = {
    "bert": lambda shape, index: Layer(shape),
    "deberta": lambda shape, index: DebertaLayer(shape),
    "modernbert": ModernBertLayer,
}


def build_embeddings(shape: TransformerShape) -> Embeddings | WordEmbeddings:
    return Embeddings(shape) if shape.block == "bert" else WordEmbeddings(shape)


def build_layers(shape: TransformerShape, new_layers: int) -> list[Layer]:
    """The backbone's layers, and then new ones, which are always BERT's."""
    if shape.block not in BLOCKS:
        raise UserError(f"the model has layers of the unknown kind {shape.block!r}; upgrade cer-plugin")
    own = [BLOCKS[shape.block](shape, index) for index in range(shape.layers)]
    return own + [Layer(shape) for _ in range(new_layers)]
