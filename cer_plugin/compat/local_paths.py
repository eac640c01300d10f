"""Which paths of a config an archive can do without."""

from typing import Any

from cer_plugin.compat.registry import PLUGIN, registered_in_source
from cer_plugin.files.anonymous_tar import AnonymousTar, without_paths

_READ_ON_LOADING = ("model", "dataset_reader", "validation_dataset_reader", "evaluation")
_READ_ONLY_TO_START = ("pretrained_file", "initializer", "init_archive")


class ModelTar(AnonymousTar):
    def clean(self, settings: Any) -> Any:
        if not isinstance(settings, dict) or not {"model", "dataset_reader"} <= settings.keys():
            return without_paths(settings)
        return {
            name: _without_unread_paths(section) if name in _READ_ON_LOADING else without_paths(section)
            for name, section in settings.items()
        }


def _without_unread_paths(value: Any, is_stored: bool = False) -> Any:
    """Our classes store what they need. Another package's may open its paths whenever it is loaded."""
    if isinstance(value, list):
        return [_without_unread_paths(item, is_stored) for item in value]
    if not isinstance(value, dict):
        return without_paths(value) if is_stored else value
    if isinstance(kind := value.get("type"), str):
        is_ours = any(names.get(kind) == PLUGIN for names in registered_in_source().values())
        is_stored = is_ours and kind != "anli_transformer_mc"  # That reader wraps a stock one.
    return {
        key: without_paths(item) if key in _READ_ONLY_TO_START else _without_unread_paths(item, is_stored)
        for key, item in value.items()
    }
