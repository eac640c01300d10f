"""An archive is made to be shared, so it names no folder and no user of the machine that wrote it."""

import io
import json
import os
import tarfile
from pathlib import PurePosixPath
from typing import Any

from cer_plugin.files import archive_manifest

_LISTS_OF_TOKENS = ("tokenizer.json", "vocab.json", "added_tokens.json", "special_tokens_map.json")


class AnonymousTar(tarfile.TarFile):
    """Writes members with no owner, and the JSON settings among them with no absolute path."""

    def addfile(self, tarinfo: tarfile.TarInfo, fileobj: Any = None) -> None:
        tarinfo.uid, tarinfo.gid, tarinfo.uname, tarinfo.gname = 0, 0, "", ""
        name = PurePosixPath(tarinfo.name)
        is_settings = name.suffix == ".json" and name.name not in _LISTS_OF_TOKENS
        if fileobj and is_settings and name.parts[0] in ("config.json", archive_manifest.FOLDER):
            content = fileobj.read()
            settings = json.loads(content)
            if (cleaned := self.clean(settings)) != settings:
                content = json.dumps(cleaned, indent=4).encode()
            tarinfo.size, fileobj = len(content), io.BytesIO(content)
        super().addfile(tarinfo, fileobj)

    def clean(self, settings: Any) -> Any:
        return without_paths(settings)


def without_paths(value: Any) -> Any:
    """`/data/mine/train.csv` becomes `<local>/train.csv`, which nobody can mistake for their own file."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_paths, value))
    if isinstance(value, str):
        path = PurePosixPath(value.removeprefix("(").removeprefix("file://"))  # "(vectors.zip)#member"
        if path.is_absolute() and path.name and (len(path.parts) > 2 or os.path.exists(path)):  # noqa: PTH110
            return f"<local>/{path.name}"
    return value
