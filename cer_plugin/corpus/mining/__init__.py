"""Cause-and-effect pairs from raw text: the machinery of `cer mine`.

Files become blocks (`inputs`, `readers`), blocks become clean paragraphs (`layout`), markers in those become
candidates (`cer_plugin.links`), and only candidates are tagged and cut into two sentences (`extraction`).
`stages` cuts that work into tasks for `cer_plugin.jobs`, and `workspace` makes it resumable.
"""
