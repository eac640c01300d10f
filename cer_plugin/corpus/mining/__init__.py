"""Cause-and-effect pairs from raw text: the machinery of `cer mine`.

Files become documents (`inputs`, `cer_plugin.files.documents`), their markers become links between clauses
(`cer_plugin.links`), and each link becomes two sentences (`extraction`, `tidying`).
`stages` cuts that work into tasks for `cer_plugin.jobs`, and `workspace` makes it resumable.
"""
