"""Joins wrapped lines into paragraphs, and removes bullets, quotation bars and time stamps."""

import re
from collections.abc import Iterator
from functools import cached_property

from cer_plugin.files.dictionary import is_word
from cer_plugin.files.documents.furniture import ENDS_SENTENCE, PAGE_NUMBER
from cer_plugin.files.documents.mapped_text import Edit, MappedText

OPENERS = (
    "The|A|An|This|That|These|Those|It|He|She|We|They|You|There|His|Her|Its|Our|Their|My|Your|So|But|And|Yet"
    "|Therefore|Hence|Thus|Consequently|However|As|Because|Since|In|On|At|For|By|With|After|Before|When|While"
    "|If|Then|Some|Many|Most|Few|All|Each|Every|Both|No|Nobody|Nothing|None|Everyone|Although|Later|Now"
)
"""Words that have a capital only at the start of a sentence, or of a title."""

_LONGEST_WRAPPED_LINE = 135
_LONGEST_HEADING = 45
_QUOTE_BARS = re.compile(r"(?:> {0,4}|\| |[A-Z][A-Za-z]{1,10}> )*")
_BULLET = re.compile(r"(?:[•◦▪▫■□●○‣⁃·∙▸►➢➤→✓✔☐☑\uf0a7\uf0b7] *|\#{1,6} +|[*+] +(?:\[[ xX]\] +)?)+")
# A wrapped line can begin with one of these by chance.
_LIKELY_BULLET = re.compile(
    r"""[-–—]\ +(?:\[[\ xX]\]\ +)? | o\ +(?=[A-Z])
      | (?:\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+(?=\ +[A-Z]))\ +
      | [\[(]?(?:\d{4}-\d\d-\d\d[T\ ]|[A-Z][a-z]{2}\ +\d\d?\ )?
        \d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\ ?[AaPp][Mm]\b)?
        (?:\ ?(?:Z|UTC|GMT|[A-Z]{1,2}[SDE]T|[+-]\d\d:?\d\d)\b)?
        (?:[\])]:?\ +|:\ +|\ +[-–—|]\ +|\ +(?=[A-Z\[<])|\ \S+\ \S+:\ )
        (?:\[?(?:DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|CRITICAL)\]?:?\ +|<[\w.-]+>\ +)?""",
    re.VERBOSE,
)
_RULE = re.compile(r"[-=_*~#+|: ]{3,}")
_SPEAKER = re.compile(r"(?:[A-Z][\w.’'-]*+ ?){1,3}: |[A-Z]{3}[A-Z ]*+\. ")
_LABELLED_HEADING = re.compile(r"=|(?:chapter|book|part|section|act|scene) (?:\d+|[ivxlc]+)\b", re.I)
_NEEDS_MORE = re.compile(
    r"(?:[,;-]|\b(?:an?|the|of|in|on|at|to|for|from|by|with|into|near|over|under|between|and|or|but|that|than"
    r"|as|because|since|so|when|while|if|is|are|was|were|has|have|had|his|her|its|our|their|my|your))$"
)
_BEGINS_SENTENCE = re.compile(rf"(?:{OPENERS})\b,? (?![A-Z][a-z])|(?:So|Therefore|Because|Since)\b")
_COMMON_VERBS = "was|were|had|has|is|are|told|took|left|met|made|gave|saw|sent|said|found|got|went|came|kept"
_BEGINS_CLAUSE = re.compile(rf"(?:{OPENERS}|I)\b|.*\b(?:{_COMMON_VERBS}|[a-z]{{3,}}ed)\b")
_LAST_WORD, _FIRST_WORD = re.compile(r"[^\W\d_]+(?=-$)"), re.compile(r"[^\W\d_]*")


def unwrapped(text: MappedText, *, joins_lines: bool, joins_blank_lines: bool) -> MappedText:
    return text.edited(_Unwrapper(text.text, joins_lines, joins_blank_lines).edits())


class _Unwrapper:
    def __init__(self, text: str, joins_lines: bool, joins_blank_lines: bool) -> None:
        self._text, self._joins_lines, self._joins_blank_lines = text, joins_lines, joins_blank_lines
        self._last = ""
        """The line before, without its bullet."""
        self._last_opened = True
        """Whether that line began a sentence."""
        self._is_heading = self._in_list = False
        self._depth = 0

    def edits(self) -> Iterator[Edit]:
        """One for the gap before each line, and one for the end."""
        done = offset = 0
        after_blank = after_page = False
        for raw in self._text.split("\n"):
            line, end = raw.strip(), offset + len(raw.rstrip())
            offset += len(raw) + 1
            if not line:
                after_blank = True
                continue
            runs_on = self._joins_lines and self._last and not (after_blank or self._is_heading)
            if runs_on and line[:2].isalpha() and line[0].islower() and not self._in_list:
                gap, self._last_opened = " ", False  # Most lines of most texts.
            elif (
                self._joins_blank_lines
                and (after_blank or line[:5] == "Page ")
                and PAGE_NUMBER.fullmatch(line)
            ):
                after_page = True
                continue
            else:
                line, gap = self._line_and_gap(line, after_blank, after_page)
                if not line:
                    after_blank = True
                    continue
            if gap == " " and self._last[-1] == "-" and (stem := _LAST_WORD.search(self._last[-40:])):
                gap = self._hyphen(stem[0], line)
                done -= 1
            yield done, end - len(line), gap
            self._last, done, after_blank, after_page = line, end, False, False
        yield done, len(self._text), ""

    def _line_and_gap(self, line: str, after_blank: bool, after_page: bool) -> tuple[str, str]:
        bars = _QUOTE_BARS.match(line)[0]  # type: ignore[index]
        line, depth = line[len(bars) :].lstrip(), bars.count(">") + bars.count("|")
        if not line or _RULE.fullmatch(line):
            return "", ""
        is_open = bool(self._last) and not self._is_heading and not ENDS_SENTENCE.search(self._last[-5:])
        must_go_on = is_open and not after_blank and bool(_NEEDS_MORE.search(self._last[-10:]))
        bullet = _BULLET.match(line)
        if not bullet and (likely := _LIKELY_BULLET.match(line)):
            is_wrapped = is_open and not after_blank and self._last[-1] != ":"
            is_wrapped = is_wrapped and (must_go_on or len(self._last) > _LONGEST_HEADING)
            bullet = (
                likely
                if self._in_list or not is_wrapped or likely[0][0] in "[-o" or likely[0].count(":") > 1
                else None
            )
        if bullet or not self._last or not self._joins_lines or self._is_heading:
            joins = False
        elif after_blank:
            # Double spacing, or the end of a page.
            is_cut = after_page or len(self._last) > _LONGEST_HEADING or _NEEDS_MORE.search(self._last[-10:])
            joins = bool(self._joins_blank_lines and is_open and is_cut and self._last[-1] != ":")
            joins = joins and line[0].islower() and depth == self._depth
        elif line[0].islower():
            joins = depth == self._depth or is_open
        else:
            joins = depth == self._depth and not self._breaks(line, is_open, must_go_on)
        line = line[bullet.end() :] if bullet else line
        self._depth, self._last_opened = depth, not joins or not is_open
        if not joins:
            self._is_heading = line[:1] == "=" or bool(bullet and bullet[0][0] == "#")
            self._in_list = bool(bullet)
        return line, " " if joins else "\n" if self._last else ""

    def _breaks(self, line: str, is_open: bool, must_go_on: bool) -> bool:
        """Whether a single line break, with no lower-case word after it, ends a paragraph or a heading."""
        last, opened = self._last, self._last_opened
        if last.isupper() or (opened and _LABELLED_HEADING.match(last)) or line[0] == "=":
            return True
        if not is_open:
            several_sentences = len(last) > _LONGEST_WRAPPED_LINE and re.search(r"[.!?] [A-Z]", last)
            return bool(several_sentences or _SPEAKER.match(line))
        if opened and _SPEAKER.match(last) and _SPEAKER.match(line):
            return True
        if must_go_on:
            return opened and last[-1] == "," and last.count(" ") < 3 and bool(_BEGINS_SENTENCE.match(line))
        if len(last) > _LONGEST_WRAPPED_LINE or (last[-1].isalnum() and _BEGINS_SENTENCE.match(line)):
            return True
        is_short = len(last) <= min(_LONGEST_HEADING, 0.7 * len(line))
        is_title = last.istitle() or (is_short and not (" " in last and _BEGINS_CLAUSE.match(last)))
        return opened and is_title and not line.startswith("I ")

    def _hyphen(self, stem: str, line: str) -> str:
        """What stands for a hyphen at the end of a line: it tells "pres-sure" from "well-known"."""
        rest = _FIRST_WORD.match(line)[0]  # type: ignore[index]
        if not rest[:1].islower() or f"{stem}-{rest}".lower() in self._compounds:
            return "-"
        if is_word(stem + rest):
            return ""
        if rest in ("and", "or"):
            return "- "
        return "-" if is_word(stem) and is_word(rest) and rest not in ("ing", "ed", "er", "es") else ""

    @cached_property
    def _compounds(self) -> set[str]:
        """The words that the text hyphenates in the middle of a line."""
        return {word.strip('.,;:!?"“”()').lower() for word in self._text.split() if "-" in word}
