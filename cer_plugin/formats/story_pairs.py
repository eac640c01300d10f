"""aNLI's three-sentence stories as pairs: each step is taken to lead to the next."""

from collections.abc import Iterator

from cer_plugin.errors import InputError
from cer_plugin.files.read_options import NO_OPTIONS, ReadOptions
from cer_plugin.files.text import PathLike
from cer_plugin.formats.choice_files import read_questions
from cer_plugin.records import CAUSE, EFFECT, Pair

FORMAT = "anli"


def read_story_pairs(path: PathLike, options: ReadOptions = NO_OPTIONS) -> Iterator[Pair]:
    """Each observation with the right hypothesis. A story that comes again with the same one is read once."""
    seen = set()
    for question in read_questions(path, options=options):
        if question.answer is None or "obs1" not in question.cells:
            raise InputError(path, None, "is not an aNLI file with labels")
        right, wrong = (question.choices[index] for index in (question.answer, 1 - question.answer))
        story = f"{right['obs1']} {right['obs2']}"
        if (key := (story, right["hypothesis"])) in seen:
            continue
        seen.add(key)
        for observation, label in (("obs1", CAUSE), ("obs2", EFFECT)):
            yield Pair(
                right[observation],
                right["hypothesis"],
                label,
                document=story,
                source=FORMAT,
                distractor=wrong["hypothesis"],
            )
