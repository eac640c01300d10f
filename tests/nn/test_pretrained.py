import logging

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, AutoTokenizer, GPT2Config

from cer_plugin.errors import UserError
from cer_plugin.nn.cross_encoder import CrossEncoder
from cer_plugin.nn.pretrained.families import load_pretrained
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.nn.tokenizer import literal_pieces

SENTENCES = ["The river rose after a week of rain.", "Go.", "The footpath was closed."]


def their_states(folder, *texts):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(*texts, return_tensors="pt", return_token_type_ids="bert" in folder.split("/")[-1][:4])
    return [state[0] for state in AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)[-1]]


@pytest.mark.parametrize("pair_layers", [1, 2, 3])
def test_single_sentence_layers_match(backbone, backbone_folder, pair_layers):
    encoder = SiameseEncoder(backbone, pair_layers=pair_layers).eval()
    ours = encoder.encode(encoder.tokenizer(SENTENCES)).split()
    for sentence, states in zip(SENTENCES, ours, strict=True):
        theirs = their_states(backbone_folder, sentence)[-1 - pair_layers]
        torch.testing.assert_close(states, theirs, atol=1e-4, rtol=0)


def test_appending_keeps_every_pretrained_layer(backbone, backbone_folder):
    encoder = SiameseEncoder(backbone, pair_layers=2, mode="append").eval()
    ours = encoder.encode(encoder.tokenizer(SENTENCES[:1])).values
    torch.testing.assert_close(ours, their_states(backbone_folder, SENTENCES[0])[-1], atol=1e-4, rtol=0)
    assert len(encoder.layers) == 5


@pytest.mark.parametrize("readout", ["start", "mean"])
def test_the_cross_encoder_matches(backbone, backbone_folder, readout):
    encoder = CrossEncoder(backbone, readout=readout).eval()
    ours = encoder(encoder.encode(encoder.tokenizer(SENTENCES)), np.array([0, 1]), np.array([2, 0]))
    for vector, (first, second) in zip(ours, [(0, 2), (1, 0)], strict=True):
        theirs = their_states(backbone_folder, SENTENCES[first], SENTENCES[second])[-1]
        torch.testing.assert_close(
            vector, theirs[0] if readout == "start" else theirs.mean(0), atol=1e-4, rtol=0
        )


def test_another_family_is_refused(tmp_path):
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(UserError, match=r"is a gpt2 model; the families that work are .* and ModernBERT"):
        load_pretrained(str(tmp_path))


def test_special_tokens_in_a_sentence_are_text(backbone):
    tokenizer = SiameseEncoder(backbone).tokenizer
    (ids,) = tokenizer(["a [SEP] b </s> c"])
    assert ids.count(tokenizer.special.end) == 1


def test_special_tokens_are_text_to_a_unigram_tokenizer_too():
    letters = [(letter, -5.0) for letter in "▁<>amsk"]
    pieces = Tokenizer(models.Unigram([("<unk>", 0.0), ("<mask>", 0.0), *letters], unk_id=0))
    pieces.pre_tokenizer = pre_tokenizers.Metaspace()
    pieces.add_special_tokens(["<unk>", "<mask>"])
    assert "<mask>" in pieces.encode("a <mask>").tokens
    assert literal_pieces(pieces).encode("a <mask>").tokens == list("▁a▁<mask>")


def test_loading_prints_no_report_and_leaves_logging_as_it_was(tiny_bert, caplog):
    logger = logging.getLogger("transformers.modeling_utils")
    logger.addHandler(caplog.handler)
    try:
        load_pretrained(str(tiny_bert))
        assert not caplog.text
        AutoModel.from_pretrained(tiny_bert, add_pooling_layer=False)
        assert "pooler" in caplog.text
    finally:
        logger.removeHandler(caplog.handler)
