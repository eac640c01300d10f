import bz2
import dataclasses
import errno
import gzip
import hashlib
import io
import random
import subprocess
import sys
import tarfile
import time
import zipfile
from email.utils import formatdate
from pathlib import Path

import pytest

from cer_plugin import __version__
from cer_plugin.cli import main
from cer_plugin.corpus.fetch.catalogue import DATA_SETS, SHA256

ARCT = b"#id\twarrant0\twarrant1\n1\ta\tb\n"
ECARE = b'{"ask-for": "cause"}\n'
ANLI = {
    "train.jsonl": b'{"obs1": "train"}\n',
    "dev.jsonl": b'{"obs1": "dev"}\n',
    "train-labels.lst": b"1\n",
    "dev-labels.lst": b"2\n",
}
ATOMIC = {f"v4_atomic_{split}.csv": f"event,xEffect\n{split}\n".encode() for split in ("trn", "dev", "tst")}
CAUSAL = {
    **{
        f"delta-causal/shuffled_{part}.csv": b"cause,long_term_effect\n" for part in ("train", "val_extended")
    },
    **{f"wikiwhy/{column}.json": b'{"%s": {}}' % column.encode() for column in ("cause", "effect")},
    **{f"cnc/{split}_subtask2_grouped.csv": b"text,causal_text_w_pairs\n" for split in ("train", "dev")},
    "copes/COPES.json": b'{"story": []}\n',
    "copes/split_idx_42.json": b'{"valid": []}\n',
}
VECTORS = b"the 0.1 -0.2\n" + random.Random(0).randbytes(150_000).hex().encode()
ANLI_ZIP, ATOMIC_TGZ = "anli/alphanli-train-dev.zip", "atomic/atomic_data.tgz"
GLOVE_ZIP, GLOVE_FILE = "glove/glove.840B.300d.zip", "vectors/glove.840B.300d.txt"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files):
    """A value that is text makes a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=0)


def visible(data):
    files = (path for path in data.rglob("*") if path.is_file() and ".fetch" not in path.parts)
    return {path.relative_to(data).as_posix(): path.read_bytes() for path in files}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def change_download(monkeypatch, name, **changes):
    download = dataclasses.replace(DATA_SETS[name].downloads[0], **changes)
    monkeypatch.setitem(DATA_SETS, name, dataclasses.replace(DATA_SETS[name], downloads=(download,)))


@pytest.fixture
def glove(mirror):
    mirror.files[GLOVE_ZIP] = zipped({"glove.840B.300d.txt": VECTORS})
    return mirror.files[GLOVE_ZIP]


def test_every_data_set_lands_in_the_layout(fetch, mirror, data, glove, caplog):
    splits = ("train", "dev", "test")
    arct = {f"{split}-full.txt": ARCT for split in splits} | {"test-only-labels.txt": b"# labels\n"}
    adversarial = {f"{split}-adv-negated.csv": ARCT for split in splits}
    ecare = {"train.jsonl": ECARE, "dev.jsonl": ECARE, "LICENSE": b"MIT\n"}
    copa = {"copa-dev.xml": b'<?xml version="1.0"?>\n', "copa.dtd": b"<!ELEMENT p ANY>\n"}
    copa_archive = tarred(under("COPA-resources/datasets", copa))
    SHA256["copa/COPA-resources.tgz"] = hashlib.sha256(copa_archive).hexdigest()
    mirror.files |= CAUSAL
    mirror.files |= under("arct", arct) | under("arct-adversarial", adversarial) | under("ecare", ecare)
    mirror.files["copa/COPA-resources.tgz"] = copa_archive
    mirror.files[ANLI_ZIP] = zipped(ANLI | {"__MACOSX/._dev.jsonl": b"\0"})
    mirror.files[ATOMIC_TGZ] = tarred(ATOMIC | {"README.md": b"Not wanted"})
    mirror.files["wikipedia/simplewiki-latest-pages-articles.xml.bz2"] = bz2.compress(b"<mediawiki/>")

    assert fetch(*DATA_SETS) == 0
    assert visible(data) == {
        **under("arct", arct),
        **under("arct/adversarial", adversarial),
        **under("anli", ANLI),
        **under("atomic", ATOMIC),
        **under("copa", copa),
        **under("ecare", ecare),
        **CAUSAL,
        GLOVE_FILE: VECTORS,
        "text/wikipedia/simplewiki.xml": b"<mediawiki/>",
    }
    assert "train-swapped.csv: the server answered 404" in caplog.text
    assert not any(path.stat().st_size for path in (data / ".fetch").rglob("*"))


def test_the_catalogue_is_pinned():
    downloads = {f"{name}/{one.name}": one for name, each in DATA_SETS.items() for one in each.downloads}
    assert SHA256.keys() <= downloads.keys() and "ecare/dev.jsonl" in SHA256
    commits = [one.url.split("/")[5] for one in downloads.values() if "githubusercontent" in one.url]
    assert {len(commit) for commit in commits} == {40}


def test_new_labels_never_join_other_rows_and_force_loses_nothing(fetch, mirror, data, capsys):
    mirror.files[ANLI_ZIP] = zipped(ANLI)
    fetch("anli")
    (data / "anli/dev-labels.lst").unlink()
    assert fetch("anli") == 0
    (data / "anli/dev.jsonl").write_bytes(b"edited")
    assert fetch("anli") == 0
    assert len(mirror.requests) == 2
    (data / "anli/dev-labels.lst").unlink()
    before = visible(data)
    assert fetch("anli") == 1
    assert "dev.jsonl differs from the published file" in capsys.readouterr().err
    assert visible(data) == before
    assert fetch("anli", "--force") == 0
    assert visible(data) == under("anli", ANLI)
    assert [file.read_bytes() for file in data.glob(".fetch/replaced-anli-*/*")] == [b"edited"]


def test_a_data_sets_files_are_replaced_together(fetch, mirror, data):
    old = under("ecare", dict.fromkeys(["train.jsonl", "dev.jsonl"], ECARE))
    mirror.files = dict(old)
    fetch("ecare")
    mirror.files = dict.fromkeys(old, ECARE * 2)
    mirror.faults["ecare/dev.jsonl"] = [403]
    assert fetch("ecare", "--force") == 1
    assert visible(data) == old
    assert fetch("ecare", "--force") == 0
    assert visible(data) == mirror.files


def test_the_servers_are_told_who_asks(fetch, mirror, glove, monkeypatch):
    fetch("glove")
    monkeypatch.setenv("CER_CONTACT", "me@lab.example")
    fetch("glove", "--force")
    assert mirror.agents == {f"cer-plugin/{__version__}", f"cer-plugin/{__version__} (me@lab.example)"}


def test_a_folder_serves_as_a_mirror_and_is_left_alone(fetch, data, tmp_path):
    archive = tmp_path / "by hand" / ANLI_ZIP
    archive.parent.mkdir(parents=True)
    for content, status in ((b"damaged", 1), (zipped(ANLI), 0)):
        archive.write_bytes(content)
        assert fetch("aNLI", "--mirror", str(tmp_path / "by hand")) == status
        assert archive.read_bytes() == content
    assert visible(data) == under("anli", ANLI)


def test_a_busy_server_is_retried_with_longer_pauses(fetch, mirror, data, glove):
    mirror.faults[GLOVE_ZIP] = [503, 302, 500, 429]
    assert fetch("glove") == 0
    assert mirror.pauses == [1, 2, 7, 3]
    assert visible(data) == {GLOVE_FILE: VECTORS}


def test_a_long_pause_is_not_cut_short(fetch, mirror, glove, capsys):
    mirror.faults[GLOVE_ZIP], mirror.retry_after = [429], formatdate(time.time() + 3600, usegmt=True)
    assert fetch("glove") == 1
    assert "a pause of 60 minutes" in capsys.readouterr().err and len(mirror.requests) == 1


def test_broken_downloads_continue(fetch, mirror, data, glove):
    mirror.faults[GLOVE_ZIP] = ["cut"] * 3
    assert fetch("glove") == 0
    starts = [int(start[6:-1]) for _, start in mirror.requests[1:]]
    assert 0 < starts[0] < starts[1] < starts[2]
    assert visible(data) == {GLOVE_FILE: VECTORS}


@pytest.mark.parametrize("fault", [None, "ignore If-Range", 416])
def test_two_versions_of_a_file_are_not_joined(fetch, mirror, data, fault):
    mirror.files = under("ecare", {"train.jsonl": ECARE + b"old\n" * 50_000, "dev.jsonl": ECARE})
    mirror.faults["ecare/train.jsonl"] = ["cut", fault]
    assert fetch("ecare", "--retries", "0") == 1
    assert visible(data) == {}
    mirror.files["ecare/train.jsonl"] = ECARE + b"new\n" * 50_000
    assert fetch("ecare") == 0
    assert visible(data) == mirror.files


def test_content_encoding_changes_neither_checksums_nor_files(fetch, mirror, data):
    mirror.files = under("ecare", dict.fromkeys(["train.jsonl", "dev.jsonl"], gzip.compress(ECARE)))
    mirror.files[ATOMIC_TGZ] = tarred(ATOMIC)
    mirror.faults.update({name: ["call it encoded"] for name in mirror.files})
    SHA256[ATOMIC_TGZ] = hashlib.sha256(tarred(ATOMIC)).hexdigest()
    SHA256["ecare/dev.jsonl"] = hashlib.sha256(ECARE).hexdigest()
    assert fetch("ecare", "atomic") == 0
    assert visible(data)["ecare/dev.jsonl"] == ECARE


@pytest.mark.parametrize(
    ("name", "content", "faults", "message"),
    [
        ("ecare/train.jsonl", ECARE, [404], "404 Not Found. To supply the file by hand"),
        ("ecare/train.jsonl", ECARE, [403], "save it as FOLDER/ecare/train.jsonl and add --mirror"),
        ("ecare/train.jsonl", ECARE, [503] * 5, "503 Service Unavailable"),
        ("ecare/train.jsonl", ECARE * 9, ["no length"], "gives no length"),
        ("ecare/train.jsonl", b"<html>Sign in</html>", [], "not the expected data"),
        ("ecare/train.jsonl", b"", [], "is empty"),
        ("copa/COPA-resources.tgz", tarred({"copa-dev.xml": b"<?xml"}), [], "expected 5145348834d2"),
        (ANLI_ZIP, zipped(ANLI), ["no length"], "truncated"),
        (ANLI_ZIP, zipped(ATOMIC), [], "does not hold train.jsonl"),
        (ANLI_ZIP, zipped(ANLI | {"dev.jsonl": ECARE}), [], "dev.jsonl is not the expected data"),
        (ANLI_ZIP, zipped(ANLI | under("old", ANLI)), [], "two files named train.jsonl"),
        (ATOMIC_TGZ, tarred(ATOMIC)[:-4], [], "truncated"),
        (ATOMIC_TGZ, tarred(ATOMIC)[:100], [], "truncated"),
        (ATOMIC_TGZ, b"<html>", [], "not an archive"),
        (
            ATOMIC_TGZ,
            tarred(ATOMIC | {"v4_atomic_tst.csv": "v4_atomic_dev.csv"}),
            [],
            "not hold v4_atomic_tst",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_download_is_named_and_leaves_nothing(
    fetch, mirror, data, capsys, name, content, faults, message
):
    mirror.files[name], mirror.faults[name] = content, list(faults)
    assert fetch(name.partition("/")[0]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{mirror.url}/{name}" in line and message in line
    assert visible(data) == {}


def test_a_bad_download_stops_neither_the_others_nor_the_next_run(fetch, mirror, data):
    mirror.files = {ANLI_ZIP: b"damaged", ATOMIC_TGZ: tarred(ATOMIC)}
    assert fetch("anli", "atomic") == 1
    assert visible(data) == under("atomic", ATOMIC)
    mirror.files[ANLI_ZIP] = zipped(ANLI)
    assert fetch("anli") == 0


def test_a_changed_byte_is_refused_or_harmless(fetch, mirror, data):
    chooser = random.Random(0)
    for name, archive, files in [(ANLI_ZIP, zipped(ANLI), ANLI), (ATOMIC_TGZ, tarred(ATOMIC), ATOMIC)] * 40:
        damaged = bytearray(archive)
        damaged[chooser.randrange(len(damaged))] ^= 1 << chooser.randrange(8)
        mirror.files[name] = bytes(damaged)
        folder = name.partition("/")[0]
        status = fetch(folder)
        assert visible(data) == (under(folder, files) if status == 0 else {})
        for path in visible(data):
            (data / path).unlink()


@pytest.mark.parametrize(("name", "pack", "files"), [(ANLI_ZIP, zipped, ANLI), (ATOMIC_TGZ, tarred, ATOMIC)])
class TestArchives:
    def test_paths_in_them_are_not_followed(self, fetch, mirror, data, name, pack, files):
        folder = name.partition("/")[0]
        mirror.files[name] = pack(under("../../../..", files | {"other.txt": b"x"}))
        assert fetch(folder) == 0
        assert visible(data.parent) == under(f"{data.name}/{folder}", files)

    @pytest.mark.parametrize(("limit", "message"), [(50, "larger than"), (50_000, "unpacks to more")])
    def test_size_is_limited(self, fetch, mirror, monkeypatch, capsys, name, pack, files, limit, message):
        folder = name.partition("/")[0]
        mirror.files[name] = pack(files | {"padding": bytes(100_000)})
        change_download(monkeypatch, folder, max_bytes=limit)
        assert fetch(folder) == 1
        assert message in capsys.readouterr().err


def test_a_silent_server_times_out(fetch, mirror, data, glove, monkeypatch, capsys):
    monkeypatch.setattr("cer_plugin.corpus.fetch.transfer._TIMEOUT_SECONDS", 0.2)
    mirror.faults[GLOVE_ZIP] = ["stall"]
    assert fetch("glove", "--retries", "0") == 1
    assert "run the command again" in capsys.readouterr().err


def test_a_closed_port_gives_a_short_message(fetch, mirror, capsys):
    mirror.shutdown()
    mirror.server_close()
    assert fetch("anli") == 1
    assert "cannot be reached: Connection refused" in capsys.readouterr().err


def test_a_running_fetch_locks_out_another_and_a_killed_one_is_completed(fetch, mirror, data, glove, capsys):
    mirror.faults[GLOVE_ZIP] = ["stall"]
    command = [
        sys.executable,
        "-m",
        "cer_plugin.cli",
        "fetch",
        "glove",
        "--data",
        data,
        "--mirror",
        mirror.url,
    ]
    with subprocess.Popen(command) as process:
        try:
            assert mirror.stalled.wait(30)
            assert fetch("glove") == 1
        finally:
            process.kill()
    assert "another `cer fetch`" in capsys.readouterr().err
    assert visible(data) == {}
    assert fetch("glove") == 0
    assert visible(data) == {GLOVE_FILE: VECTORS}


@pytest.mark.parametrize("room", [100_000, 250_000], ids=["while downloading", "while unpacking"])
def test_what_was_downloaded_survives_a_full_disk(fetch, mirror, data, glove, capsys, room):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        status = fetch("glove")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and str(data) in capsys.readouterr().err
    assert visible(data) == {}
    assert fetch("glove") == 0
    assert [start for _, start in mirror.requests[1:]] == ([f"bytes={room}-"] if room < len(glove) else [])
    assert visible(data) == {GLOVE_FILE: VECTORS}


def test_the_folder_may_be_on_another_disk(fetch, data, glove, monkeypatch):
    rename = Path.replace

    def within_one_folder(source, target):
        if source.parent != Path(target).parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", within_one_folder)
    assert fetch("glove") == 0
    assert visible(data) == {GLOVE_FILE: VECTORS}


def test_roc_explains_the_form_until_a_file_is_there(fetch, data, capsys):
    assert fetch("roc") == 1
    message = capsys.readouterr().err
    assert "form" in message and str(data / "roc") in message
    (data / "roc").mkdir(parents=True)
    (data / "roc/stories.csv").touch()
    assert fetch("roc") == 0


def test_roc_explains_the_form_without_a_folder(monkeypatch, capsys):
    monkeypatch.delenv("CER_DATA", raising=False)
    assert main(["fetch", "roc"]) == 1
    assert "Fill in the authors' form" in capsys.readouterr().err


def test_list_prints_addresses_and_downloads_nothing(fetch, mirror, capsys):
    assert fetch("copa", "--list") == 0
    name, address = capsys.readouterr().out.split()
    assert name == "copa/COPA-resources.tgz" and address.startswith("https://")
    assert mirror.requests == []
