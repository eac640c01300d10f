import json

import pytest
import torch
from allennlp.common import Params
from allennlp.data.token_indexers import PretrainedTransformerIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer
from allennlp.predictors import Predictor
from allennlp.training.optimizers import Optimizer
from transformers import AutoTokenizer


@pytest.fixture(params=["tiny_bert", "tiny_roberta"])
def backbone(request):
    return str(request.getfixturevalue(request.param))


def test_the_tokenizer_gives_hugging_faces_ids(backbone):
    ours = PretrainedTransformerTokenizer(backbone, add_special_tokens=False)
    pair = ours.add_special_tokens(ours.tokenize("The river rose."), ours.tokenize("A fuse blew."))
    theirs = AutoTokenizer.from_pretrained(backbone)("The river rose.", "A fuse blew.")
    assert [token.text_id for token in pair] == theirs["input_ids"]


def test_a_long_text_is_folded_with_special_tokens(backbone):
    indexer = PretrainedTransformerIndexer(backbone, max_length=4)
    start, end = indexer._tokenizer.cls_token_id, indexer._tokenizer.sep_token_id
    folded = indexer._postprocess_output({"token_ids": [start, 7, 8, 9, end], "type_ids": [0] * 5})
    assert folded["token_ids"] == [start, 7, 8, end, start, 9, end]


@pytest.mark.parametrize(("correct_bias", "step"), [(True, 0.1), (False, 0.1 * 0.1 / 0.001**0.5)])
def test_huggingface_adamw_takes_the_step_of_its_formula(correct_bias, step):
    weight = torch.nn.Parameter(torch.zeros(1))
    settings = Params({"type": "huggingface_adamw", "lr": 0.1, "correct_bias": correct_bias})
    optimizer = Optimizer.from_params(settings, model_parameters=[("weight", weight)])
    weight.grad = torch.ones(1)
    optimizer.step()
    assert weight.item() == pytest.approx(-step, rel=1e-4)


def test_a_stock_transformer_classifier_trains_and_predicts(train_stock, stock_config, tiny_bert):
    transformer = {"type": "pretrained_transformer", "model_name": str(tiny_bert)}
    config = stock_config(optimizer={"type": "huggingface_adamw", "lr": 0.003}, num_epochs=30, grad_norm=1.0)
    config["dataset_reader"] |= {"tokenizer": transformer, "token_indexers": {"tokens": transformer}}
    config["model"] |= {
        "text_field_embedder": {"token_embedders": {"tokens": transformer}},
        "namespace": "tags",
        "seq2vec_encoder": {"type": "bert_pooler", "pretrained_model": str(tiny_bert)},
    }
    predictor = Predictor.from_path(train_stock(config) / "model.tar.gz")
    assert predictor.predict("the concert went well 1")["label"] == "good"
    assert predictor.predict("the kettle boiled dry and the hall went dark 1")["label"] == "bad"


def test_transformer_mc_trains_and_predicts(train_stock, stock_config, backbone, tmp_path):
    row = {"goal": "Dry the towel.", "sol1": "Hang it up.", "sol2": "Soak it."}
    data = tmp_path / "train.jsonl"
    data.write_text((json.dumps(row) + "\n") * 4, encoding="utf-8")
    (tmp_path / "train-labels.lst").write_text("1\n" * 4, encoding="utf-8")
    config = stock_config(optimizer={"type": "huggingface_adamw", "lr": 0.01}, num_epochs=5) | {
        "dataset_reader": {"type": "piqa", "transformer_model_name": backbone},
        "model": {"type": "transformer_mc", "transformer_model": backbone},
        "train_data_path": str(data),
        "validation_data_path": str(data),
    }
    predictor = Predictor.from_path(train_stock(config) / "model.tar.gz")
    question = {"id": "q", "prefix": row["goal"], "alternatives": [row["sol1"], row["sol2"]]}
    assert predictor.predict_json(question)["best_alternative"] == 1
