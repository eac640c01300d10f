"""Links whose sides only a parse can find: "caused", "due to", "the root cause was".

`table` reads constructions.toml and finds markers. `shapes` turns a marker into two sides, with a module for
each part of speech.
"""
