import errno

import pytest

from cer_plugin.errors import UserError
from cer_plugin.files.outputs import open_atomic, replacing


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
