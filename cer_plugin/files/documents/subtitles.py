"""SubRip, WebVTT, SubViewer and SubStation subtitles as running text. Libraries would lose the lines."""

import html
import re
from collections.abc import Iterable, Iterator

from cer_plugin.files.documents.document import Document, DocumentBuilder
from cer_plugin.files.documents.source import Source

MAX_SUBTITLE_CHARACTERS = 16 * 2**20

_TIME = r"(?:\d+:)?\d\d?:\d\d[,.]\d{1,3}"
_TIMING = re.compile(rf" *{_TIME}(?: *--> *|,){_TIME}.*")
_DIALOGUE = re.compile(r"Dialogue:(?:[^,]*,){9}(.*)")
_STYLING = re.compile(r"</?[\w:.][^<>]*>|\{\\[^{}]*\}")
_SOUND = re.compile(r"\[[^][]*\]|^\([^()]*\)|\([A-Z ]+\)|[♪♫]")
_OTHER_SPEAKER = re.compile(r"[-–] ?(?=\D)|>+ ?|[A-Z][A-Z .]{1,30}: ")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_RUNS_ON = re.compile(r"(?:\.\.\.|…)$")


def is_subtitles(opening: str) -> bool:
    return opening.startswith(("WEBVTT", "[Script Info]")) or any(
        map(_TIMING.match, opening.splitlines()[:3])
    )


def read_subtitles(source: Source, pieces: Iterable[str]) -> Document:
    text = source.whole(pieces, "subtitles", MAX_SUBTITLE_CHARACTERS)
    builder = DocumentBuilder()
    spoken = [(number, line, _words(line)) for number, line in _cue_lines(text.split("\n"))]
    spoken = [item for item in spoken if item[2]]
    last = voice = ""
    for index, (number, line, words) in enumerate(spoken):
        if words == last:
            continue  # Rolling captions show each line twice.
        last = words
        named = _VOICE.search(line)
        dash = _OTHER_SPEAKER.match(words)
        builder.add_gap("\n\n" if dash or (named and named[0] != voice) else " ")
        voice = named[0] if named else voice
        words = words[dash.end() if dash else 0 :].lstrip(".… ")
        following = spoken[index + 1][2].lstrip(".… ") if index + 1 < len(spoken) else ""
        builder.add_text(_RUNS_ON.sub("", words) if following[:1].islower() else words, number)
    return builder.build(source.name)


def _cue_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    in_cue = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if dialogue := _DIALOGUE.match(line):
            yield from ((number, part) for part in re.split(r"\\[Nn]", dialogue[1]))
        elif _TIMING.match(line):
            in_cue = True
        elif not line or (line.strip().isdigit() and _TIMING.match(following)):
            in_cue = False
        elif in_cue:
            yield number, line


def _words(line: str) -> str:
    return " ".join(_SOUND.sub("", html.unescape(_STYLING.sub("", line))).split())
