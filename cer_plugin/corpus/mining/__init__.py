"""Cause-and-effect pairs from raw text: the machinery of `cer mine`.

Files become blocks (`inputs`, `readers`), blocks become clean paragraphs (`layout`), markers in those become
candidates (`rules`, `candidates`), and only candidates are tagged and cut into two sentences (`extraction`).
`stages`, `workspace` and `executors` spread that work and make it resumable.
"""
