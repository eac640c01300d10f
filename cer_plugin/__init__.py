"""Directional reasoning over sentence pairs.

Every Python start imports this module through the `.pth` hook, so it must import next to nothing.
"""

from cer_plugin.compat import hook

__version__ = "0.1.0"
__all__ = ["CausalExtractor", "CausalScorer"]

hook.install()

TYPE_CHECKING = False  # Type checkers know the name; importing typing would take milliseconds.
if TYPE_CHECKING:
    from cer_plugin.graph.extractor import CausalExtractor
    from cer_plugin.scoring.scorer import CausalScorer
else:

    def __getattr__(name):
        if name == "CausalExtractor":
            from cer_plugin.graph.extractor import CausalExtractor

            return CausalExtractor
        if name != "CausalScorer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cer_plugin.scoring.scorer import CausalScorer

        return CausalScorer
