"""ROCStories, Story Cloze and CoPES: each sentence of a story is taken to cause the next."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cer_plugin.files.header import Layout
from cer_plugin.files.row import Row, excerpt, fold_name, text_fault
from cer_plugin.files.tables import read_rows
from cer_plugin.files.text import PathLike
from cer_plugin.records import CAUSE, Pair, sentence_key

_OPENING = tuple(f"InputSentence{number}" for number in range(1, 5))
_ENDINGS = ("RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2")
_ANSWER = "AnswerRightEnding"
_OBSERVATIONS = Layout(("obs1", "obs2"))
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

STORIES_LAYOUT = Layout(tuple(f"sentence{number}" for number in range(1, 6)))
CLOZE_LAYOUT = Layout((*_OPENING, *_ENDINGS))
COPES_LAYOUT = Layout(("story", "cause_idx"))

IN_ANLI = "story that occurs in the aNLI evaluation data"
_NO_ENDING = "ending of a Story Cloze story without an answer"


@dataclass(frozen=True, slots=True)
class Story:
    sentences: tuple[str, ...]
    id: str | None = None
    other_endings: tuple[str, ...] = ()
    """Story Cloze's wrong ending, or both endings where the file gives no answer."""

    @property
    def document(self) -> str:
        """What aNLI shows of the story, so that both corpora hold out the same ones."""
        return f"{self.sentences[0]} {self.sentences[-1]}"

    def pairs(self) -> Iterator[Pair]:
        for first, second in itertools.pairwise(self.sentences):
            yield Pair(first, second, CAUSE, id=self.id, document=self.document, source="roc")


class AnliStories:
    """The stories behind aNLI files, which show a story's first and last sentence and mostly its id."""

    def __init__(self, paths: Iterable[PathLike]) -> None:
        self._ids: set[str] = set()
        self._observations: set[tuple[str, str]] = set()
        for path in paths:
            for row in read_rows(path, [_OBSERVATIONS]):
                self._observations.add((sentence_key(row.text("obs1")), sentence_key(row.text("obs2"))))
                # aNLI appends a number to the story's own id.
                if story_id := _UUID.match((row.optional_text("story_id") or "").lower()):
                    self._ids.add(story_id[0])

    def __contains__(self, story: Story) -> bool:
        if story.id and story.id.lower() in self._ids:
            return True
        first = sentence_key(story.sentences[0])
        endings = (story.sentences[-1], *story.other_endings)
        return any((first, sentence_key(ending)) in self._observations for ending in endings)


def _listed_story(row: Row) -> Story:
    sentences = row.require("story")
    if not isinstance(sentences, list) or len(sentences) < 2 or any(map(text_fault, sentences)):
        raise row.error(f"'story' must be a list of two or more sentences, not {excerpt(sentences)}")
    # CoPES adds a full stop to a sentence that already has its mark.
    return Story(tuple(re.sub(r"(?<=[!?])\.$", "", sentence.strip()) for sentence in sentences))


def _story_from_row(row: Row) -> Story:
    if row.count_of(COPES_LAYOUT.columns) == len(COPES_LAYOUT.columns):
        return _listed_story(row)
    if not any(fold_name(column) in row.cells for column in CLOZE_LAYOUT.columns):
        return Story(tuple(map(row.text, STORIES_LAYOUT.columns)), row.optional_text("storyid"))
    opening, endings = tuple(map(row.text, _OPENING)), tuple(map(row.text, _ENDINGS))
    story_id = row.optional_text("InputStoryid")
    if fold_name(_ANSWER) not in row.cells:
        return Story(opening, story_id, endings)
    right = row.choice(_ANSWER, {"1": 0, "2": 1})
    return Story((*opening, endings[right]), story_id, (endings[1 - right],))


def pairs_from_row(row: Row, left_out: Counter[str], without: AnliStories | None = None) -> Iterable[Pair]:
    story = _story_from_row(row)
    if without is not None and story in without:
        left_out[IN_ANLI] += 1
        return ()
    if len(story.other_endings) > 1:
        left_out[_NO_ENDING] += 1
    return story.pairs()
