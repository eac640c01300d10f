import logging
import sys


def test_training_shows_progress_and_logs_the_rest(train_config, capsys):
    archive = train_config("bert_mul", data=None, overrides={"data_loader.batches_per_epoch": 1})
    console = "".join(capsys.readouterr())
    log = archive.with_name("out.log").read_text(encoding="utf-8")
    assert "trainer.num_epochs = 1" in log
    assert "trainer.num_epochs" not in console
    assert "Loading weights" not in console
    assert console.count("model-written sample") == 1
    assert "\nwarning: " in console, "a warning does not run on from a progress bar"
    for shown in ("Epoch 0/0", "direction_accuracy", f"Saved {archive}"):
        assert shown in console


def test_a_log_level_brings_the_details_back(train_stock, stock_config, capsys, monkeypatch):
    monkeypatch.setenv("ALLENNLP_LOG_LEVEL", "INFO")
    train_stock(stock_config())
    assert "trainer.num_epochs = 1" in capsys.readouterr().out


def test_evaluating_shows_no_details(run_allennlp, stock_archive, reviews, capsys, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(logging.getLogger(), "handlers", [logging.StreamHandler(sys.stderr)])
    run_allennlp("evaluate", stock_archive, reviews)
    assert "loading archive file" not in capsys.readouterr().err
