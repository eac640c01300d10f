import argparse
from functools import partial

import pytest

from cer_plugin.cli.job_options import add_job_options, resources_from
from cer_plugin.errors import UserError
from cer_plugin.jobs.lock import claim
from cer_plugin.jobs.running import run_stages
from cer_plugin.jobs.work import Stage, Workload


def resources(*flags):
    parser = argparse.ArgumentParser()
    add_job_options(parser)
    return resources_from(parser.parse_args(flags))


@pytest.fixture
def submit(slurm, probes, tmp_path):
    def run(*flags):
        tasks = [probes.Probe(tmp_path / f"done-{number}") for number in range(3)]
        stages = [Stage("first", partial(list, tasks)), Stage("second", list, 1)]
        chosen = resources("--executor", "slurm", "--workers", "2", *flags)
        return run_stages(stages, Workload(memory_gb=2), chosen, tmp_path / "work")

    return run


def enter(tmp_path):
    with claim(tmp_path, "cer mine", tmp_path / "lock", tmp_path / "work"):
        pass


def test_an_array_shares_out_the_tasks_and_takes_the_users_options(submit, slurm, tmp_path):
    assert submit("--partition", "cpu", "--sbatch", "account=my lab", "--sbatch", "exclusive") == ["1", "2"]
    assert len(list(tmp_path.glob("done-*"))) == 3
    wanted = {"array": "0-1%2", "partition": "cpu", "account": "my lab", "exclusive": "", "mem": "2G"}
    assert wanted.items() <= slurm.jobs()[0].items()


@pytest.mark.parametrize("option", ["mem", "mem-per-cpu"])
def test_the_users_memory_replaces_ours(submit, slurm, option):
    submit("--sbatch", f"{option}=8G")
    assert {name: value for name, value in slurm.jobs()[0].items() if "mem" in name} == {option: "8G"}


def test_no_secret_reaches_slurm_or_the_disk(submit, slurm, tmp_path, monkeypatch):
    for name in (
        "HF_TOKEN",
        "HUGGING_FACE_HUB_TOKEN",
        "WANDB_API_KEY",
        "AWS_SECRET_ACCESS_KEY",
        "PGPASSWORD",
    ):
        monkeypatch.setenv(name, "s3cret")
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:s3cret@127.0.0.1/")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    submit()
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()]
    assert b"TOKENIZERS_PARALLELISM" in (slurm.folder / "environment").read_bytes()


def test_jobs_on_a_named_cluster_keep_their_folder_until_they_end(submit, slurm, tmp_path):
    slurm.install(
        sbatch='#!/bin/sh\necho "$@" > "$0.last"; echo Submitted batch job 7 on cluster hpc2',
        squeue='#!/bin/sh\necho CLUSTER: hpc2; case "$*" in *--clusters=hpc2*) echo 7;; esac',
    )
    assert submit("--sbatch", "clusters=hpc1,hpc2") == ["7", "7"]
    assert b"--clusters=hpc2 --dependency=afterok:7" in (slurm.folder / "sbatch.last").read_bytes()
    with pytest.raises(UserError, match="jobs 7 still work on"):
        enter(tmp_path)
    slurm.install(squeue="#!/bin/sh\necho Unable to contact slurm controller >&2; exit 1")
    with pytest.raises(UserError, match="cannot tell"):
        enter(tmp_path)
    slurm.install(squeue="#!/bin/sh\necho Invalid job id specified >&2; exit 1")
    enter(tmp_path)


def test_a_refused_job_is_an_error_with_slurms_reason(submit, slurm):
    slurm.install(sbatch="#!/bin/sh\necho invalid partition >&2; exit 1")
    with pytest.raises(UserError, match="sbatch refused the first job: invalid partition"):
        submit()


@pytest.mark.parametrize("flags", [["--address", "head"], ["--executor", "ray", "--partition", "cpu"]])
def test_a_flag_of_another_executor_is_refused(flags):
    with pytest.raises(UserError, match="needs --executor"):
        resources(*flags)


@pytest.mark.parametrize("option", ["array=0", "quiet"])
def test_an_option_that_would_break_the_chain_of_jobs_is_refused(submit, slurm, option):
    with pytest.raises(UserError, match=r"^--sbatch \w+ would"):
        submit("--sbatch", option)
    assert not (slurm.folder / "submitted").exists()


def test_a_variable_cannot_shrink_the_array(submit, slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_ARRAY_INX", "0")
    submit()
    assert b"SBATCH_ARRAY_INX" not in (slurm.folder / "environment").read_bytes()
