"""What a pair classifier's build lets the scorer do."""

from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.siamese import SiameseEncoder


def has_cheap_pairs(network: PairNetwork) -> bool:
    """Whether a pair costs only one token's work for each side, once its sentences are encoded."""
    if not isinstance(network, ClassifierNetwork) or not isinstance(
        encoder := network.encoder, SiameseEncoder
    ):
        return False
    return encoder.pair_layers == 1 and encoder.readout == "start" and not encoder.fully_connected


def has_sentence_embedding(network: PairNetwork) -> bool:
    """Whether its states are the top of a backbone whose cosines it relies on."""
    if not isinstance(network, ClassifierNetwork) or not isinstance(
        encoder := network.encoder, SiameseEncoder
    ):
        return False
    is_appended = encoder.pair_layers > 0 and encoder.single_layers == encoder.shape.layers
    return is_appended and network.head.similarity > 0


def is_like_fast(network: PairNetwork) -> bool:
    return has_cheap_pairs(network) and has_sentence_embedding(network)
