import errno
import io
import json
import shutil
import tarfile
import tempfile

import pytest
from allennlp.models.archival import archive_model, load_archive

from cer_plugin.errors import InputError
from cer_plugin.files import archives


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where archives are unpacked, so that whatever escapes still lands inside `tmp_path`."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def repacked(source, target, *, extra=(), replace=None):
    """A copy of an archive with more members, and with new bytes (or None to drop it) for some."""
    replace = replace or {}
    with tarfile.open(source) as old, tarfile.open(target, "w:gz") as new:
        for member in old:
            content = replace.get(member.name, old.extractfile(member).read() if member.isfile() else b"")
            if content is not None:
                member.size = len(content)
                new.addfile(member, io.BytesIO(content))
        for member in extra:
            new.addfile(member)
    return target


def member(name, kind=tarfile.REGTYPE, link=""):
    info = tarfile.TarInfo(str(name))
    info.type, info.linkname = kind, str(link)
    return info


@pytest.mark.parametrize(
    "members",
    [
        lambda outside: [member("../../escaped")],
        lambda outside: [member(outside / "escaped")],
        lambda outside: [member("link", tarfile.SYMTYPE, outside), member("link/escaped")],
        lambda outside: [member("link", tarfile.SYMTYPE, "../.."), member("link/escaped")],
        lambda outside: [member("link", tarfile.LNKTYPE, outside / "bad.tar.gz")],
    ],
    ids=["parent", "absolute", "absolute link", "relative link", "hard link"],
)
def test_a_member_that_points_outside_is_refused(members, stock_archive, scratch, tmp_path):
    bad = repacked(stock_archive, tmp_path / "bad.tar.gz", extra=members(tmp_path))
    with pytest.raises(InputError, match="points outside its folder"):
        load_archive(bad)
    assert not (tmp_path / "escaped").exists()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("kept", [0, 100, -600, -4])
def test_a_truncated_archive_is_refused(kept, stock_archive, tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes(stock_archive.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut\.tar\.gz: not a model archive, or truncated"):
        load_archive(tmp_path / "cut.tar.gz")


def test_a_flipped_bit_is_refused(stock_archive, tmp_path):
    content = bytearray(stock_archive.read_bytes())
    content[-100] ^= 1
    (tmp_path / "flipped.tar.gz").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_archive(tmp_path / "flipped.tar.gz")


@pytest.mark.parametrize("part", ["config.json", "weights.th"])
def test_an_archive_without_a_part_is_refused(part, stock_archive, tmp_path):
    with pytest.raises(InputError, match=f"it has no {part}"):
        load_archive(repacked(stock_archive, tmp_path / "part.tar.gz", replace={part: None}))


def test_an_archive_past_the_size_limit_is_refused(stock_archive, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="implausible size"):
        load_archive(stock_archive)


def test_a_newer_format_is_refused_as_a_file_and_as_a_folder(pair_archive, tmp_path):
    newer = {"cer/manifest.json": json.dumps({"format_version": 99}).encode()}
    packed = repacked(pair_archive, tmp_path / "newer.tar.gz", replace=newer)
    with tarfile.open(packed) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    for path in (packed, tmp_path / "unpacked"):
        with pytest.raises(InputError, match=f"{path.name}: has archive format version 99"):
            load_archive(path)


def test_a_failed_write_keeps_the_earlier_archive(stock_archive, tmp_path, monkeypatch):
    folder = shutil.copytree(stock_archive.parent, tmp_path / "run")
    before = set(folder.iterdir())

    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tarfile.TarFile, "add", full_disk)
    with pytest.raises(OSError, match="No space"):
        archive_model(folder)
    assert (folder / "model.tar.gz").read_bytes() == stock_archive.read_bytes()
    assert set(folder.iterdir()) == before


def test_the_backbone_is_packed_whatever_the_folder_is_called(pair_archive, tmp_path):
    folder = shutil.copytree(pair_archive.parent, tmp_path / "run [1] é*")
    with tarfile.open(archive_model(folder)) as archive:
        assert {"cer/manifest.json", "cer/tokenizer.json"} <= set(archive.getnames())
