import pytest
from allennlp.commands import train
from allennlp.common import Params
from allennlp.common.util import SigTermReceived
from torch.multiprocessing import ProcessRaisedException

from cer_plugin.errors import UserError


@pytest.fixture
def fail_with(run_allennlp, monkeypatch):
    def run(error):
        def fail(**_):
            raise error

        monkeypatch.setattr(train, "train_model_from_file", fail)
        run_allennlp("train", "config.jsonnet", "-s", "unused")

    return run


def test_a_users_fault_is_one_message(fail_with):
    with pytest.raises(SystemExit, match=r"^error: mend this$"):
        fail_with(UserError("mend this"))


def test_a_bug_keeps_its_traceback(fail_with):
    with pytest.raises(ValueError, match="a bug"):
        fail_with(ValueError("a bug"))


def test_debugging_shows_every_traceback(fail_with, monkeypatch):
    monkeypatch.setenv("ALLENNLP_DEBUG", "1")
    with pytest.raises(UserError):
        fail_with(UserError("mend this"))


def test_a_stop_signal_gives_the_usual_status(fail_with):
    with pytest.raises(SystemExit, match="143"):
        fail_with(SigTermReceived())


def test_a_workers_message_is_taken_from_its_traceback(fail_with):
    text = "Traceback (most recent call last):\n  File 'x', line 1\ncer_plugin.errors.UserError: two\nlines\n"
    with pytest.raises(SystemExit, match=r"^error: two\nlines$"):
        fail_with(ProcessRaisedException(text, 0, 0))


def test_a_distributed_worker_words_its_own_fault(stock_config, tmp_path, monkeypatch):
    monkeypatch.setattr(train.common_logging, "prepare_global_logging", lambda *_, **__: None)
    monkeypatch.setattr(train.common_util, "is_distributed", lambda: True)
    config = stock_config()
    config["dataset_reader"]["tokeniser"] = "whitespace"
    with pytest.raises(UserError, match="unknown config key 'tokeniser'"):
        train._train_worker(0, Params(config), tmp_path)
