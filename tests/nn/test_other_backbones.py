"""Backbones that are saved or built unlike BERT: each works, or is refused in one line."""

import json
import shutil

import pytest
import sentencepiece
import torch
import transformers

from cer_plugin.errors import UserError
from cer_plugin.nn.hugging_face_classifier import HuggingFaceClassifier
from cer_plugin.nn.pretrained.families import load_pretrained

SHAPE = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
PAIRS = [("The river rose after a week of rain.", "The path was closed."), ("It froze.", "We slid.")]
LOADERS = [load_pretrained, lambda name: HuggingFaceClassifier.from_pretrained(name, 128)]


def save_model(family, folder, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=800, **SHAPE, **settings)
    transformers.AutoModel.from_config(config).save_pretrained(folder)


def test_a_sentencepiece_file_is_enough(tmp_path):
    save_model("xlm-roberta", tmp_path, intermediate_size=8)
    with (tmp_path / "sentencepiece.bpe.model").open("wb") as file:
        texts = (text for pair in PAIRS for text in pair)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=texts, model_writer=file, vocab_size=40, hard_vocab_limit=False, minloglevel=2
        )
    theirs = sentencepiece.SentencePieceProcessor(model_file=file.name).encode(PAIRS[0][0], out_type=str)
    assert (
        load_pretrained(str(tmp_path)).pieces.encode(PAIRS[0][0], add_special_tokens=False).tokens == theirs
    )


@pytest.mark.parametrize("load", LOADERS)
def test_bertweets_python_tokenizer_is_refused(load, tmp_path):
    save_model("roberta", tmp_path, intermediate_size=8)
    files = {
        "vocab.txt": "a 1\nb 1\n",
        "bpe.codes": "a b 1\n",
        "tokenizer_config.json": json.dumps({"tokenizer_class": "BertweetTokenizer"}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match="needs the Python-only BertweetTokenizer"):
        load(str(tmp_path))


@pytest.mark.parametrize("load", LOADERS)
@pytest.mark.parametrize("family", ["t5", "xlnet", "gpt2"])
def test_a_family_that_cannot_be_read_in_batches_is_refused(load, family, tiny_roberta, tmp_path):
    save_model(family, tmp_path, **({"d_head": 4, "d_model": 8, "n_head": 2} if family == "xlnet" else {}))
    pieces = str(tiny_roberta / "tokenizer.json")
    transformers.PreTrainedTokenizerFast(tokenizer_file=pieces).save_pretrained(tmp_path)
    with pytest.raises(UserError, match=rf"^the backbone '.*' is a {family} model.*\Z"):
        load(str(tmp_path))


def test_gpt2_works_once_its_tokenizer_can_pad(tiny_roberta, tmp_path):
    folder = shutil.copytree(tiny_roberta, tmp_path / "gpt2")
    save_model("gpt2", folder)
    classifier = HuggingFaceClassifier.from_pretrained(str(folder), 128).eval()
    torch.testing.assert_close(classifier(PAIRS), torch.cat([classifier([pair]) for pair in PAIRS]))
