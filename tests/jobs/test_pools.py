import socket
import sys
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from unittest import mock

import pytest

from cer_plugin.errors import InputError, UserError
from cer_plugin.jobs.ray_pool import RayPool
from cer_plugin.jobs.running import open_pool, run_stages
from cer_plugin.jobs.work import Resources, Stage, WorkerDiedError, Workload

LIGHT = Workload(memory_gb=1)


@pytest.mark.parametrize(("isolated", "processes"), [(False, 1), (True, 3)])
def test_only_isolated_tasks_get_a_process_each(probes, isolated, processes):
    with open_pool(Workload(1, isolated), Resources(workers=1)) as pool:
        places = {pool.submit(probes.Probe()).result() for _ in range(3)}
    assert len(places) == processes and {gpu for _, gpu in places} == {""}


def test_tasks_under_way_never_share_a_gpu(probes, tmp_path):
    with open_pool(LIGHT, Resources(gpu=True, local_gpus=["4", "6"])) as pool:
        for files in ([tmp_path / "a", tmp_path / "b"], [tmp_path / "c", tmp_path / "d"]):
            futures = [pool.submit(probes.Probe(*order)) for order in (files, files[::-1])]
            assert {future.result()[1] for future in futures} == {"4", "6"}


def test_a_death_or_an_error_fails_one_task_only(probes):
    with open_pool(LIGHT, Resources(workers=1)) as pool:
        killed, wrong, fine = (pool.submit(probes.Probe(fault=fault)) for fault in ("killed", "input", ""))
        assert isinstance(killed.exception(), WorkerDiedError)
        assert str(wrong.exception()) == "a.txt, line 3: is wrong"
        assert fine.exception() is None


def test_stages_skip_what_is_done_and_stop_the_other_workers_at_an_error(probes, tmp_path):
    tasks = [
        probes.Probe(tmp_path, fault="killed"),
        probes.Probe(tmp_path / "endless", tmp_path / "never"),
        probes.Probe(tmp_path / "a", fault="input"),
    ]
    stages = [Stage("first", partial(list, tasks)), Stage("second", lambda: pytest.fail("it went on"))]
    with pytest.raises(InputError):
        run_stages(stages, LIGHT, Resources(workers=2), tmp_path)


_PRELUDE = """
from probe_tasks import AtImport, Probe, TorchThreads
from cer_plugin.jobs.running import open_pool
from cer_plugin.jobs.work import Resources, Workload
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the fork server")
def test_the_fork_server_hides_the_gpus_before_it_imports_anything(python):
    script = """
with open_pool(Workload(1, isolated=True, preloaded=["probe_tasks"]), Resources(workers=1)) as pool:
    print(">", repr(pool.submit(AtImport()).result()))
"""
    assert python(_PRELUDE + script) == ["''"]


def test_a_worker_has_the_threads_asked_for_though_torch_was_preloaded(python):
    script = """
with open_pool(Workload(1, isolated=True, preloaded=["torch"]), Resources(workers=1, threads=3)) as pool:
    print(">", pool.submit(TorchThreads()).result())
"""
    assert python(_PRELUDE + script) == ["3"]


def test_a_private_ray_cluster_takes_the_chosen_gpu_and_reports_failures(python):
    script = """
with open_pool(Workload(1), Resources("ray", workers=1, gpu=True, local_gpus=["6"])) as pool:
    print(">", pool.submit(Probe()).result()[1])
    for fault in ("input", "import", "killed"):
        print(">", pool.submit(Probe(fault=fault)).exception())
"""
    gpu, wrong, missing, killed = python(_PRELUDE + script)
    assert (gpu, wrong) == ("6", "a.txt, line 3: is wrong")
    assert missing.endswith("No module named 'not_on_this_node'")
    assert killed.startswith("Ray lost a worker")


@pytest.fixture
def ray(monkeypatch):
    """Stands in for the library, connected to one node with four cores."""
    nodes = [{"Alive": True, "Resources": {"CPU": 4.0}}, {"Alive": False, "Resources": {"CPU": 8, "GPU": 1}}]
    fake = SimpleNamespace(init=mock.Mock(), remote=mock.Mock(), shutdown=mock.Mock(), nodes=lambda: nodes)
    monkeypatch.setitem(sys.modules, "ray", fake)
    return fake


def test_a_ray_cluster_is_told_where_models_are_and_nothing_else(ray):
    variables = {
        "HF_HOME": "/models",
        "HF_TOKEN": "hf_x",
        "HF_ENDPOINT": "http://me:x@127.0.0.1",
        "CER_X": "x",
    }
    with closing(RayPool(LIGHT, Resources("ray", ray_address="head", environment=variables))) as pool:
        assert pool.capacity == 4
    assert ray.init.call_args.kwargs["runtime_env"] == {"env_vars": {"HF_HOME": "/models"}}


@pytest.mark.parametrize("needs", [{"gpu": True}, {"threads": 8}])
def test_what_no_ray_node_has_is_refused_and_not_waited_for(ray, needs):
    with pytest.raises(UserError, match="no node of the Ray cluster"):
        RayPool(LIGHT, Resources("ray", ray_address="head", **needs))
    ray.shutdown.assert_called_once()


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_dead_ray_address_is_refused_and_not_waited_for(ray, scheme):
    with socket.socket() as head:
        head.bind(("127.0.0.1", 0))
        resources = Resources("ray", ray_address=f"{scheme}127.0.0.1:{head.getsockname()[1]}")
        with pytest.raises(UserError, match=r"no Ray cluster answers at .*: Connection refused"):
            RayPool(LIGHT, resources)
        ray.init.assert_not_called()
        head.listen()
        assert RayPool(LIGHT, resources).capacity == 4


def test_a_ray_that_does_not_start_gives_one_line(ray):
    ray.init.side_effect = Exception("The current node timed out during startup.")
    with pytest.raises(UserError, match="Ray did not start: The current node timed out"):
        RayPool(LIGHT, Resources("ray", ray_address="auto"))
