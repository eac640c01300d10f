"""Waits for `import allennlp`. This runs at every Python start, so it imports only `sys`."""

import sys

# cached_path is watched too because AllenNLP imports it, and `cer setup` leaves out its cloud clients.
_WATCHED = ("allennlp", "allennlp_models", "cached_path")


class _Finder:
    def find_spec(self, name: str, path: "list[str] | None" = None, target: object = None) -> object:
        if name.partition(".")[0] not in _WATCHED:
            return None
        from cer_plugin.compat.loader import find_patched_spec

        return find_patched_spec(name, path)


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
