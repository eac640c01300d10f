"""The bodies of requests and answers. Their docstrings become the OpenAPI description."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cer_plugin.files.row import text_fault
from cer_plugin.web.limits import MAX_PAIRS, MAX_SENTENCE_CHARACTERS, MAX_UPLOADS

_EXAMPLE_TEXT = "The disk filled up, so the database stopped. Users saw errors for an hour."


def _sound(text: object) -> object:
    if fault := text_fault(text):
        raise ValueError(fault)
    return text


Text = Annotated[str, BeforeValidator(_sound)]
Sentence = Annotated[
    str, Field(max_length=MAX_SENTENCE_CHARACTERS), BeforeValidator(_sound), AfterValidator(str.strip)
]


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", use_attribute_docstrings=True)


class Refusal(_Body):
    detail: str
    """What is wrong, and where."""


class Health(_Body):
    status: Literal["ok"] = "ok"
    version: str
    """Of cer-plugin."""


class SentencePair(_Body):
    sentence1: Sentence
    sentence2: Sentence


class ScoreRequest(_Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"pairs": [{"sentence1": "The disk filled up.", "sentence2": "Writes failed."}]}]
        }
    )

    pairs: list[SentencePair] = Field(min_length=1, max_length=MAX_PAIRS)
    truncate: bool = False
    """Cut a pair that is too long for the model, rather than refuse the request."""


class ScoredPair(_Body):
    sentence1: str
    sentence2: str
    label: str
    """isCauseOf (sentence1 causes sentence2), isEffectOf or noRelation."""
    probabilities: dict[str, float]
    """Of each label."""
    truncated: bool


class ScoreAnswer(_Body):
    rows: list[ScoredPair]
    """One for each pair, in order, as `cer score --json` prints it."""


class UploadedDocument(_Body):
    document: str
    """The file's name, and after a # the row, page or message."""
    text: str
    """What `start` and `end` count into."""


class UploadAnswer(_Body):
    upload: str
    """The key to give in `uploads`. Whoever has it can read the file's text."""
    documents: list[UploadedDocument]
    faults: list[str]
    """Parts of the file that could not be read."""
    warnings: list[str]
    """What reading had to guess, or left out on purpose."""


class DocumentsRequest(_Body):
    text: Text | None = None
    """One document, as plain text. Give one of `text`, `uploads` and `folder`."""
    uploads: list[Annotated[Text, Field(max_length=100)]] = Field([], max_length=MAX_UPLOADS)
    """Keys from /api/uploads."""
    folder: bool = False
    """Use the documents of the folder that the server was started with."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.text is not None, bool(self.uploads), self.folder].count(True) != 1:
            raise ValueError("give exactly one of text, uploads and folder")
        return self


class LinksRequest(DocumentsRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": _EXAMPLE_TEXT}]})

    stated_only: bool = False
    """Do without the model. This is quick, and every `score` is null."""
    implied: bool = False
    """Also suggest links that no marker states."""
    graph: bool = False
    """Also draw the graph, and give its address."""


class Span(_Body):
    text: str
    """Exactly the document's text from `start` to `end`."""
    start: int
    """In Unicode code points, from 0."""
    end: int


class _Placed(_Body):
    document: str
    """The document's name, which is "text" for text in the request."""
    line: int | None = None
    page: int | None = None
    """In a PDF, in place of `line`."""


class FoundLink(_Placed):
    cause: Span
    effect: Span
    kind: Literal["clause", "phrase", "implied"]
    marker: str | None
    """The words that state the link."""
    score: float | None
    """The model's probability that `cause` is a cause of `effect`."""
    truncated: bool
    """Whether the model read only their first words."""


class LinksAnswer(_Body):
    links: list[FoundLink]
    """The rows of links.jsonl."""
    graph: str | None = None
    """The path of the graph's page on this server, if it was asked for."""


class RankRequest(DocumentsRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"symptom": "The site was down.", "text": _EXAMPLE_TEXT}]}
    )

    symptom: Sentence
    relation: Literal["cause", "effect"] = "cause"
    """What the sentences are to the symptom."""
    top_k: int = Field(10, ge=1, le=MAX_PAIRS)
    shortlist: int | None = Field(None, ge=1, le=MAX_PAIRS)
    """Score only this many of the nearest sentences. The default is that of `cer rank`."""


class RankedSentence(Span, _Placed):
    score: float
    scored: bool
    """False outside the shortlist, where `score` is 0."""
    truncated: bool
    """Whether the model read only the first words."""
    before: str
    """The words before it in its paragraph, with … where they are cut."""
    after: str


class RankAnswer(_Body):
    sentences: int
    """How many there were to choose from."""
    ranked: list[RankedSentence]
    """The best first."""
