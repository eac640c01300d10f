"""Directional reasoning over sentence pairs.

Every Python start imports this module through the `.pth` hook, so it must import next to nothing.
"""

from cer_plugin.compat import hook

__version__ = "0.1.0"

hook.install()
