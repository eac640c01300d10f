import random

import numpy as np
import torch
from allennlp.models import load_archive

from cer_plugin.dataset_readers.pairs import PairReader
from cer_plugin.nn.backbone import Backbone
from cer_plugin.training.batches import SharedSentenceBatches


def test_a_batch_keeps_an_events_tails_together_and_loses_no_row():
    rows = [PairReader().text_to_instance(f"Event {n % 10}.", f"Tail {n}.") for n in range(30)]
    sampler = SharedSentenceBatches(9)
    random.seed(0)
    batches = list(sampler.get_batch_indices(rows))
    assert sorted(n for batch in batches for n in batch) == list(range(30))
    assert [len({n % 10 for n in batch}) for batch in batches] == [3, 3, 3, 1]
    assert sampler.get_num_batches(rows) == 4 and batches != list(sampler.get_batch_indices(rows))


def test_narrow_vectors_are_padded_to_the_width():
    backbone = Backbone.from_scratch(["rain"], width=4, heads=2, vectors={"rain": np.float32([1, 2])})
    row = backbone.weights["embeddings.words.weight"][backbone.pieces.token_to_id("rain")]
    torch.testing.assert_close(row / row[0], torch.tensor([1.0, 2, 0, 0]))


def test_only_words_without_a_vector_start_at_the_given_spread():
    vectors = {"rain": np.float32([1, -1])}
    backbone = Backbone.from_scratch(["rain", "snow"], width=2, heads=1, vectors=vectors, new_word_spread=0)
    started = backbone.weights["embeddings.words.weight"].any(1).nonzero().flatten()
    assert started.tolist() == [backbone.pieces.token_to_id("rain")]


def test_atomic_mul_learns_two_classes(train_config, data_folder):
    small = {"model.backbone.layers": 3, "model.backbone.width": 20}
    train = data_folder / "atomic" / "train.tsv"
    model = load_archive(train_config("atomic_mul", small, data=train, CER_DATA=str(data_folder))).model
    assert model.trained_labels == ("isCauseOf", "isEffectOf")
    assert (model.encoder.pair_layers, model.encoder.shape.attention_dropout) == (2, 0)
    with_stop, without = model.encoder.tokenizer(["PersonX eats.", "PersonX eats"])
    assert with_stop == without
