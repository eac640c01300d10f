import pytest


@pytest.fixture
def save(tmp_path):
    """Writes text as UTF-8, or bytes as they are, under a path with a space and an accent."""

    def write(content, name="données 1.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
