import errno
import subprocess
import sys

import pytest

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic, refuse_overwriting, replacing


def test_a_file_changes_only_at_the_end_and_through_a_link(save, tmp_path):
    path, link = save("old"), tmp_path / "link"
    link.symlink_to(path)
    with open_atomic(link) as file:
        print("né", file=file, flush=True)
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == "né\n".encode() and set(tmp_path.iterdir()) == {path, link}


def test_a_full_disk_keeps_the_earlier_file_and_names_it(save, tmp_path):
    path = save("old")
    with pytest.raises(OSError, match="données"), open_atomic(path) as file:
        file.write("new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


def test_an_interrupted_folder_is_removed(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as scratch:
        (scratch / "inner").mkdir(parents=True)
        raise KeyboardInterrupt
    assert not any(tmp_path.iterdir())


def test_a_folder_is_not_replaced_by_a_file(tmp_path):
    with pytest.raises(UserError, match="is a folder"), open_atomic(tmp_path):
        pass


def test_a_private_file_stays_private(save):
    path = save("old")
    path.chmod(0o600)
    with open_atomic(path) as file:
        file.write("new")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("data/in", "data/in"),
        ("absent/../data/in", "data/in"),
        ("soft", "data/in"),
        ("data/in", "soft"),
        ("hard", "data/in"),
        ("data/in", "data"),
        ("soft", "data"),
        ("data/in", "links"),
    ],
)
def test_an_input_is_not_an_output_by_any_name(tmp_path, output, source):
    file = tmp_path / "data" / "in"
    for folder in ("data", "links"):
        (tmp_path / folder).mkdir()
    file.touch()
    (tmp_path / "other").touch()
    (tmp_path / "soft").symlink_to(file)
    (tmp_path / "links" / "soft").symlink_to(file)
    (tmp_path / "hard").hardlink_to(file)
    with pytest.raises(UserError, match="would destroy the input"):
        refuse_overwriting(tmp_path / output, ["base", tmp_path / source])
    for harmless in ("other", "data/new", "/dev/stdout"):
        refuse_overwriting(tmp_path / harmless, [tmp_path / source])


def test_the_scratch_file_of_a_killed_run_is_cleared_and_no_other(tmp_path):
    path, foreign = tmp_path / "out", tmp_path / ".out.notes.partial"
    foreign.touch()
    script = (
        "import sys; from cer_plugin.files.outputs import open_atomic\n"
        "with open_atomic(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as writer:
        writer.stdout.readline()
        while_alive = set(tmp_path.iterdir())
        with open_atomic(path):
            pass
        assert len(while_alive) > 1 and set(tmp_path.iterdir()) == {*while_alive, path}
        writer.kill()
    with open_atomic(path):
        pass
    assert set(tmp_path.iterdir()) == {path, foreign}
