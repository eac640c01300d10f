import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests

from cer_plugin.cli import main

MODEL = Path(__file__).parents[2] / "fixtures" / "exported_v1"
TOKEN = "a-token-for-this-test"


def test_a_mistake_is_named_before_the_model_is_loaded(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("cer_plugin.cli.serve.load_scorer", lambda _: pytest.fail("it loaded the model"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            (["--port", taken.getsockname()[1]], "Address already in use"),
            (["--port", 70000], "from 0 to 65535"),
            (["--port", 0, tmp_path], "was not written by `cer graph`"),
            (["--port", 0, tmp_path / "absent"], "no such folder"),
            (["--port", 0, "--allow-host", "*"], "--allow-host"),
        ]:
            assert main(["serve", *map(str, arguments)]) == 1
            assert words in capsys.readouterr().err


def test_an_unknown_model_is_named(capsys):
    assert main(["serve", "--port", "0", "--model", "bsae"]) == 1
    assert "bsae: no such archive" in capsys.readouterr().err


def test_it_serves_where_it_says_and_ctrl_c_ends_it_during_a_request():
    command = [sys.executable, "-m", "cer_plugin.cli", "serve", "--port", "0", "--model", MODEL]
    variables = {**os.environ, "CER_SERVE_TOKEN": TOKEN}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=variables, **pipes) as process, requests.Session() as session:
        try:
            address = re.search(r"http://(127\.0\.0\.1:\d+)/\S+", process.stdout.readline())
            session.trust_env = False
            assert "Score a pair" in session.get(address[0], timeout=60).text
            with closing(HTTPConnection(address[1], timeout=60)) as unfinished:
                headers = {
                    "Authorization": f"Bearer {TOKEN}",
                    "Content-Length": "9",
                    "Expect": "100-continue",
                }
                unfinished.request("POST", "/api/score", headers=headers)
                assert b"100 Continue" in unfinished.sock.recv(100)
                process.send_signal(signal.SIGINT)
                assert unfinished.getresponse().status == 503
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, output) == (0, "") and "Traceback" not in errors
