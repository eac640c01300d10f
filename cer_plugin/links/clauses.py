"""What part-of-speech tags say about a run of words: is it a clause, and where do its clauses meet?"""

from collections.abc import Sequence
from itertools import pairwise

from cer_plugin.formats.inflection import finite_tag
from cer_plugin.links.tagger import Word

Words = Sequence[Word]

FINITE = {"VBD", "VBZ", "VBP", "MD"}
_NOMINAL = {"NN", "NNS", "NNP", "NNPS", "PRP", "EX", "CD", "DT", "VBG", "JJS", "WP"}
_PRONOUN_LIKE = {"many", "few", "most", "much", "more", "several", "such", "other", "latter", "former"}
_SUBJECT_PRONOUNS = {"i", "he", "she", "we", "they"}
_ALWAYS_SUBORDINATE = {"if", "although", "unless", "whereas", "because", "whether", "whilst", "while"}
_SUBORDINATE_WHEN_FIRST = {"as", "after", "before", "since", "until", "till", "once", "though", "for", "that"}
_AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "do", "does", "did"}
_BEFORE_A_PARTICIPLE = {"gets", "seems", "remains", "becomes", "looks", "stays", "feels", "appears", "'s"}
_LONGEST_BARE_CLAUSE = 4
_SAME_IN_THE_PAST = {"cut", "put", "set", "let", "hit", "shut", "read", "spread", "split", "quit"}
_RELATIVE = {"WDT", "WP", "WP$", "WRB"}


def main_verb(words: Words) -> int | None:
    """The index of the first finite verb that has a subject and is in no subordinate clause."""
    verb = _first_free_verb(words)
    if verb is None and words and words[0].text in ("if", "when", "although", "while", "once", "unless"):
        # The tags of the opening clause may not add up, but a comma shows where it ends.
        start = next((at + 1 for at, word in enumerate(words) if word.text == "," and at > 3), len(words))
        rest = (
            _first_free_verb(words[start:])
            if words[start:] and words[start].tag not in ("CC", "IN")
            else None
        )
        return None if rest is None else start + rest
    return verb


def _first_free_verb(words: Words) -> int | None:
    open_clauses = 0
    has_subject = False
    for index, word in enumerate(words):
        if _subordinates(words, index):
            open_clauses += 1
            has_subject = has_subject or word.text in ("what", "whoever", "whatever")
        elif _is_finite(words, index):
            if open_clauses:
                open_clauses -= 1
            elif not has_subject:
                if index == 0 or words[index - 1].tag.startswith("RB"):
                    return None
            elif words[index - 1].tag != "CC":
                if not _is_one_phrase(words[:index]):
                    return index
                if words[0].text not in _SUBORDINATE_WHEN_FIRST:
                    return None
                rest = main_verb(words[index + 1 :])  # "After the rain had stopped we left."
                return None if rest is None else index + 1 + rest
        elif not open_clauses and (word.tag in _NOMINAL or word.text in _PRONOUN_LIKE):
            has_subject = True
    return None


def opens_with_as_clause(words: Words) -> bool:
    """Tells "as the river falls" from "as a girl"."""
    start = int(words[0].text == "just" and len(words) > 1)
    return words[start].text == "as" and _subordinates(words[start:], 0)


def is_inverted(words: Words) -> bool:
    """Whether an auxiliary precedes its subject, as in "[so] badly had he slept"."""
    verb = next((index for index, word in enumerate(words[:-1]) if word.tag in FINITE), None)
    if verb is None or any(word.tag in ("PRP", "EX", "NNP", "DT", "PRP$") for word in words[:verb]):
        return False
    inverts = words[verb].text in _AUXILIARIES and words[verb + 1].text in _SUBJECT_PRONOUNS | {"it"}
    return inverts or (
        verb > 0 and words[0].tag in ("RB", "JJ", "IN") and words[verb - 1].tag[:2] in ("RB", "JJ")
    )


def end_of_clause(words: Words) -> int:
    """Where an interrupted sentence resumes: in "[the farm, which failed because] it was dry, was sold"."""
    verb = main_verb(words)
    if verb is not None:
        commas = [index for index in range(verb + 1, len(words) - 1) if words[index].text == ","]
        if commas and words[commas[0] + 1].text in _AUXILIARIES:
            return commas[0]
    return len(words)


def is_command(words: Words) -> bool:
    """Whether the words are an imperative, perhaps after an opening phrase: "if it rains, stay in"."""
    starts = [0, *(index + 1 for index, word in enumerate(words[:-1]) if word.text == ",")]
    for start in starts if words and words[0].tag in ("IN", "WRB") else starts[:1]:
        opening = [word for word in words[start : start + 3] if word.tag not in ("RB", "UH")]
        if len(opening) > 1 and opening[0].tag in ("VB", "VBP") and opening[0].text not in ("are", "am"):
            return True
    # Without a subject to go by, the tagger often takes the verb of "water the plants" for a noun.
    return len(words) > 2 and words[0].tag == "NN" and words[1].tag in ("DT", "PRP$", "PRP", "RP")


def starts_with_subject(words: Words) -> bool:
    """Whether a clause starts here, and not a further verb phrase, list item or relative clause."""
    if not words or words[0].tag in _RELATIVE - {"WRB"} or words[0].text == "that":
        return bool(words) and words[0].text == "that" and len(words) > 1 and words[1].tag in FINITE
    if words[0].tag in FINITE or words[0].tag in ("VBN", "CC"):
        return False
    verb = main_verb(words)
    if verb is None:
        return False
    commas = sum(word.text == "," for word in words[:verb])
    return commas != 1 or _subordinates(words, 0)


def joints(words: Words, conjunctions: set[str]) -> list[int]:
    """The indexes of the conjunctions that join one whole clause to the next."""
    return [
        index
        for index in range(2, len(words) - 2)
        if words[index].text in conjunctions
        and (words[index - 1].text == "," or words[index].text == "but")
        and starts_with_subject(words[index + 1 :])
        and main_verb(words[:index]) is not None
    ]


def splices(words: Words) -> list[int]:
    """The indexes of the commas that join two whole clauses, as in talk: "we were late, it was raining"."""
    return [
        index
        for index in range(3, len(words) - 3)
        if words[index].text == ","
        and words[index + 1].text in _SUBJECT_PRONOUNS | {"it", "there", "you"}
        and words[index + 2].tag in FINITE
        and (verb := main_verb(words[:index])) is not None
        and not any(
            _subordinates(words, at) or words[at].text in (",", "that", "as") for at in range(verb, index)
        )
        and all(word.text != "," for word in words[index + 1 : index + 5])
    ]


def breaks_off(words: Words) -> bool:
    """Whether a reported clause has begun and has no verb yet: "it was announced that the firm"."""
    start = _reported_clause(words)
    return start > 0 and not any(
        word.tag.startswith(("VB", "MD")) for word in with_missed_verb(words[start:])
    )


def _reported_clause(words: Words) -> int:
    """Where the clause after the last "said that" or the like starts, or 0."""
    starts = (
        index + 2
        for index, (word, following) in enumerate(pairwise(words))
        if word.tag.startswith("VB") and (following.text, following.tag) == ("that", "IN")
    )
    return max(starts, default=0)


def subject_of(words: Words) -> Words | None:
    """The subject that a following verb phrase would share, if that is clear."""
    if _reported_clause(words) and words[0].text not in _SUBJECT_PRONOUNS:
        return None  # It could be the one who speaks, or what is spoken of.
    verb = main_verb(words)
    if verb is None or [word.text for word in words[verb : verb + 2]] in (["is", "that"], ["was", "that"]):
        return None
    subject = list(words[:verb])
    while subject and subject[-1].tag == "RB":
        subject.pop()
    if subject and subject[-1].text in _SUBJECT_PRONOUNS:
        return subject[-1:]
    commas = [index for index, word in enumerate(subject) if word.text == ","]
    if len(commas) == 1 and subject[0].tag in ("IN", "RB", "WRB"):
        subject = subject[commas[0] + 1 :]
    if not subject or subject[0].tag not in _NOMINAL - {"EX"} | {"PRP$", "JJ"}:
        return None
    simple = all(word.text != "," and word.tag not in FINITE for word in subject)
    has_rival = any(word.text in _SUBJECT_PRONOUNS | {"you"} for word in words[verb:])
    return subject if simple and not has_rival else None


def with_verb_restored(words: Words) -> Words:
    """For words that grammar says are a clause: retag the verb that the tagger took for something else."""
    if main_verb(words) is not None:
        return words
    for tags in (("VB", "VBN"), ("NNS",)):
        for index in range(len(words) - 2, 0, -1):
            before, word, after = words[index - 1 : index + 2]
            before = words[index - 2] if before.tag == "RB" and index > 1 else before
            if word.tag in tags and before.tag.startswith("NN") and after.text not in ("by", "of", ","):
                tag = "VBD" if word.tag == "VBN" else "VBP"
                return [*words[:index], word._replace(tag=tag), *words[index + 1 :]]
    return words


def with_missed_verb(words: Words) -> Words:
    """In "the pond froze" or "ice floats", the tagger may see only a noun phrase."""
    if _opens_with_plural_noun(words):
        return [words[0]._replace(tag="NNS"), words[1]._replace(tag="VBD"), *words[2:]]
    if not words or words[0].tag in ("IN", "TO") or any(word.tag in FINITE for word in words):
        return words
    for index, (before, word) in enumerate(pairwise(words), 1):
        if word.text == ",":
            break
        tag, rest = finite_tag(word.text), words[index + 1 :]
        if tag == "VBZ" and (len(words) > _LONGEST_BARE_CLAUSE or before.tag not in ("NN", "NNP")):
            continue  # Most such forms are plural nouns too.
        is_modifier = bool(rest) and (rest[0].text in ("by", "of") or rest[0].tag.startswith("NN"))
        if tag and before.tag.startswith(("NN", "JJ")) and not is_modifier:
            return [*words[: index - 1], before._replace(tag="NN"), word._replace(tag=tag), *rest]
    return words


def _opens_with_plural_noun(words: Words) -> bool:
    """The tagger takes the subject of "writes failed" or "builds were slow" for a verb."""
    if len(words) < 2 or words[0].tag != "VBZ" or words[0].text in _AUXILIARIES | _BEFORE_A_PARTICIPLE:
        return False
    has_object = len(words) > 2 and words[2].tag.startswith("NN")
    return words[1].text == "were" or (finite_tag(words[1].text) == "VBD" and not has_object)


def with_imperative_restored(words: Words, earlier: Words) -> Words:
    """After a clause in the present tense, "[so] cut the top" is a command and not a past tense."""
    verb = main_verb(earlier)
    if words[0].text in _SAME_IN_THE_PAST and verb is not None and earlier[verb].tag in ("VBZ", "VBP", "MD"):
        return [words[0]._replace(tag="VB"), *words[1:]]
    return words


def is_perfect(words: Words) -> bool:
    """Whether the main verb is like "has grown" or "had never been"."""
    verb = main_verb(words)
    if verb is None:
        return False
    rest = [word for word in words[verb + 1 : verb + 5] if word.tag != "RB"]
    auxiliary = words[verb].text in ("has", "have", "had", "'ve", "'d", "'s")
    return auxiliary and bool(rest) and rest[0].tag in ("VBN", "VBD")


def _is_one_phrase(words: Words) -> bool:
    """Whether the words before a verb are only "in the morning", with no subject after it."""
    if words[0].tag != "IN" or any(word.tag in ("PRP", "EX", ",", "CD") for word in words):
        return False
    return not any(
        word.tag.startswith(("NN", "RB")) and following.tag.startswith(("DT", "PRP", "NN", "JJ"))
        for word, following in pairwise(words)
    )


def _is_finite(words: Words, index: int) -> bool:
    word = words[index]
    # The tagger confuses past tense and participle, but only a finite verb follows "he" or "they".
    after_pronoun = index > 0 and words[index - 1].text in _SUBJECT_PRONOUNS
    return word.tag in FINITE or (after_pronoun and word.tag in ("VBN", "VB"))


def _subordinates(words: Words, index: int) -> bool:
    word = words[index]
    following = words[index + 1] if index + 1 < len(words) else word
    if following.tag == "TO" or following.text == "of":
        return False
    if word.text in _ALWAYS_SUBORDINATE:
        return (
            word.tag == "IN" and following.tag not in ("VBG", "VBN", "IN") and following.text != "necessary"
        )
    if word.tag in _RELATIVE:
        return index > 0 or word.text != "that"
    if word.text == "that":
        return word.tag == "IN" and (index > 0 or following.tag not in ("NN", "VBG"))
    if word.text in _SUBORDINATE_WHEN_FIRST and word.tag == "IN":
        if following.text in _SUBJECT_PRONOUNS:
            return True
        if index == 0 and word.text != "for":
            phrase_end = next((at for at, later in enumerate(words) if later.text == ","), len(words))
            phrase = words[:phrase_end]
            finite = sum(later.tag in FINITE for later in phrase)
            return finite > 0 and (phrase_end < len(words) or word.text in ("as", "since", "though"))
    return False
