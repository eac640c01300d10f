"""Kills training, mining, a sweep and a download at random moments, and lets their writes fail.

    python benchmarks/fault_drill.py

Each job then runs to its end in the same folder, and must give what an undisturbed run gave. After every
fault, any result file that exists must be the undisturbed one already. A limit on file size stands in for a
full disk. The download comes from a server that this script starts on the loopback interface.
"""

import argparse
import contextlib
import functools
import hashlib
import http.server
import json
import os
import random
import resource
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

CONFIGS = Path(__file__).resolve().parents[1] / "training_config"
CER = [sys.executable, "-m", "cer_plugin.cli"]
TINY = {
    "model.backbone": {"type": "scratch", "layers": 2, "width": 32},
    "model.encoder.layers": 1,
    "trainer.checkpointer.save_every_num_batches": 10,
    "trainer.num_epochs": 4,
}


class Job(NamedTuple):
    command: Callable[[Path], list[Any]]
    results: str
    """A pattern for the finished files in the output folder."""


def training(_: Path) -> Job:
    def command(output: Path) -> list[Any]:
        options = ["-s", output, "-o", json.dumps(TINY), *["--recover"] * (output / "config.json").exists()]
        return [sys.executable, "-m", "allennlp", "train", CONFIGS / "transformer_mul.jsonnet", *options]

    return Job(command, "model.tar.gz")


def mining(folder: Path) -> Job:
    text = "".join(f"The farm lost {n} sheep, so the owner sold it.\n\n" for n in range(2, 6000))
    (folder / "book.txt").write_text(text, encoding="utf-8")
    options = ["--workers", "2", "--chunk-mb", "0.02"]
    return Job(lambda output: [*CER, "mine", folder / "book.txt", "-o", output, *options], "pairs/*.jsonl")


def sweeping(folder: Path) -> Job:
    grid = {
        "seeds": [1, 2],
        "systems": [{"name": "tiny", "config": str(CONFIGS / "transformer_mul.jsonnet"), "overrides": TINY}],
        "evaluations": {"test": {"data": str(CONFIGS / "sample/pairs/test.jsonl")}},
    }
    (folder / "grid.json").write_text(json.dumps(grid), encoding="utf-8")
    options = ["--workers", "1", "--threads", "1"]
    return Job(
        lambda output: [*CER, "sweep", folder / "grid.json", "-o", output, *options], "runs/*/*/ev*/*.json"
    )


class SlowFiles(http.server.SimpleHTTPRequestHandler):
    def copyfile(self, source: Any, outputfile: Any) -> None:
        with contextlib.suppress(ConnectionError):
            while chunk := source.read(2**16):
                outputfile.write(chunk)
                time.sleep(0.02)

    def log_message(self, *_: Any) -> None:
        pass


def downloading(folder: Path) -> Job:
    (folder / "glove").mkdir()
    with zipfile.ZipFile(folder / "glove/glove.840B.300d.zip", "w") as archive:
        archive.writestr("glove.840B.300d.txt", "".join(f"word{n} 0.{n}\n" for n in range(400_000)))
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SlowFiles, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    mirror = f"http://127.0.0.1:{server.server_port}"
    return Job(lambda output: [*CER, "fetch", "glove", "--data", output, "--mirror", mirror], "vectors/[!.]*")


def run(
    command: list[Any], *, seconds: float | None = None, file_bytes: int | None = None
) -> tuple[int, str]:
    def limit() -> None:
        if file_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    environment = {name: value for name, value in os.environ.items() if not name.startswith("CER_")}
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment | {"no_proxy": "127.0.0.1", "OMP_NUM_THREADS": "1"},
        start_new_session=True,
        preexec_fn=limit,
    ) as process:
        try:
            printed = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            printed = process.communicate()[0]
    return process.returncode, printed.decode(errors="replace")


def content(file: Path) -> bytes:
    if file.name != "model.tar.gz":
        return file.read_bytes()
    with tarfile.open(file) as archive:  # Its bytes hold times; its weights do not.
        weights = torch.load(archive.extractfile("weights.th"))  # type: ignore[arg-type]
    return b"".join(tensor.numpy().tobytes() for tensor in weights.values())


def results(job: Job, output: Path) -> set[tuple[Path, bytes]]:
    return {
        (file.relative_to(output), hashlib.sha256(content(file)).digest())
        for file in output.glob(job.results)
    }


def drill(job: Job, folder: Path, trials: int, generator: random.Random) -> tuple[int, list[str]]:
    """The number of faults that struck, and what went wrong."""
    started = time.monotonic()
    status, printed = run(job.command(folder / "clean"))
    duration, wanted = time.monotonic() - started, results(job, folder / "clean")
    if status or not wanted:
        return 0, [f"the undisturbed run failed: {printed[-500:]}"]
    largest = max(file.stat().st_size for file in (folder / "clean").rglob("*") if file.is_file())
    struck, problems = 0, []
    for trial in range(trials):
        output, finished = folder / f"trial{trial}", set()
        faults: list[dict[str, Any]] = [
            {"seconds": generator.uniform(0.2, 0.9) * duration},
            {"file_bytes": int(largest ** generator.uniform(0.6, 1))},
        ]
        for fault in [*generator.sample(faults, 2), {}]:
            status, printed = run(job.command(output), **fault)
            found = results(job, output)
            struck += bool(fault and status)
            checks = {
                "a result is wrong or half-written": found <= wanted,
                "a finished result was lost": finished <= found,
                "it printed a traceback": "Traceback" not in printed,
                "it did not complete": (status == 0 and found == wanted) or bool(fault and status),
            }
            problems += [
                f"{fault or 'rerun'}: {name}\n{printed[-500:]}" for name, held in checks.items() if not held
            ]
            finished = found
    return struck, problems


def main() -> None:
    jobs = {job.__name__: job for job in (training, mining, sweeping, downloading)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", choices=jobs)
    parser.add_argument("--trials", type=int, default=3, help="each has one kill and one failing disk")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    failed = False
    for name in [arguments.only] if arguments.only else jobs:
        with tempfile.TemporaryDirectory() as folder:
            generator = random.Random(f"{arguments.seed} {name}")
            struck, problems = drill(jobs[name](Path(folder)), Path(folder), arguments.trials, generator)
        print(f"{name}: {struck} faults struck, {len(problems)} problems", *problems, sep="\n", flush=True)
        failed |= bool(problems)
    sys.exit(failed)


if __name__ == "__main__":
    main()
