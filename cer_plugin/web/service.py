"""What the API does, apart from how it is asked."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from more_itertools import chunked

from cer_plugin.errors import UserError
from cer_plugin.files.documents.document import Document
from cer_plugin.graph.extractor import CausalExtractor
from cer_plugin.graph.merging import merge_links
from cer_plugin.graph.names import DistinctNames
from cer_plugin.graph.page import render_page
from cer_plugin.web import schemas
from cer_plugin.web.batcher import PairBatcher
from cer_plugin.web.extraction import find_links
from cer_plugin.web.limits import Limits, RefusedError, check_size
from cer_plugin.web.progress import Progress, Work
from cer_plugin.web.ranking import rank_sentences
from cer_plugin.web.served_folder import ServedFolder
from cer_plugin.web.store import Store
from cer_plugin.web.turns import Checkpoint, Turns
from cer_plugin.web.uploads import Upload, UploadReader

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

_PAIRS_MEASURED_AT_ONCE = 32


class Service:
    """A method that returns `Work` has checked its request, so that a refusal comes before any progress."""

    def __init__(
        self, scorer: "CausalScorer", folder: ServedFolder | None, limits: Limits, *, truncate: bool = False
    ) -> None:
        self.folder, self.limits = folder, limits
        self.graphs: Store[bytes] = Store("graph", limits)
        self._scorer, self._truncates = scorer, truncate
        self._uploads: Store[Upload] = Store("upload", limits)
        self._reader, self._batcher = UploadReader(limits), PairBatcher(scorer)
        self._turns = Turns(2 * limits.queue)  # Finding links and ranking have a queue each.

    def close(self) -> None:
        """Waits for the steps under way, as torch cannot be stopped inside one."""
        self._batcher.close()
        self._turns.close()

    async def score(self, asked: schemas.ScoreRequest) -> Work:
        pairs = [(pair.sentence1, pair.sentence2) for pair in asked.pairs]
        faults: list[str | None] = []
        for some in chunked(pairs, _PAIRS_MEASURED_AT_ONCE):
            for fault in await asyncio.to_thread(self._scorer.length_faults, some):
                if fault and not (asked.truncate or self._truncates):
                    remedy = 'shorten it, or ask for the cut with "truncate": true'
                    raise UserError(f"pairs[{len(faults)}] {fault}; {remedy}")
                faults.append(fault)

        async def work(progress: Progress) -> schemas.ScoreAnswer:
            rows = []
            scores = await self._batcher.score(pairs, progress)
            for pair, shares, fault in zip(asked.pairs, scores, faults, strict=True):
                row = dict(zip(self._scorer.labels, shares, strict=True))
                label = max(row, key=row.__getitem__)
                rows.append(
                    schemas.ScoredPair(**dict(pair), label=label, probabilities=row, truncated=bool(fault))
                )
            return schemas.ScoreAnswer(rows=rows)

        return work

    async def upload(
        self, name: str, content: bytes, options: Mapping[str, str | None]
    ) -> schemas.UploadAnswer:
        upload = await self._reader.read(name, content, options)
        return schemas.UploadAnswer(
            upload=self._uploads.add(upload, upload.size),
            documents=[
                schemas.UploadedDocument(document=document.name, text=document.text)
                for document in upload.documents
            ],
            faults=upload.faults,
            warnings=upload.warnings,
        )

    def links(self, asked: schemas.LinksRequest) -> Work:
        extractor = CausalExtractor(None if asked.stated_only else self._scorer, implied=asked.implied)
        documents = self._documents(asked)
        faults = [fault for key in asked.uploads for fault in self._uploads.get(key).faults]

        def job(checkpoint: Checkpoint) -> tuple[schemas.LinksAnswer, bytes | None]:
            links = find_links(extractor, documents, self.limits, checkpoint)
            answer = schemas.LinksAnswer(links=[schemas.FoundLink(**link.to_json()) for link in links])
            if not asked.graph:
                return answer, None
            checkpoint("drawing the graph", 1)
            return answer, render_page(merge_links(links), documents, faults).encode()

        async def work(progress: Progress) -> schemas.LinksAnswer:
            answer, page = await self._turns.run(job, progress)
            if page:
                answer.graph = f"/graphs/{self.graphs.add(page, len(page))}"
            return answer

        return work

    async def rank(self, asked: schemas.RankRequest) -> Work:
        documents = self._documents(asked)
        [fault] = await asyncio.to_thread(self._scorer.length_faults, [(asked.symptom, ".")])
        if fault and not self._truncates:
            raise UserError(f"symptom {fault}; shorten it")
        return partial(self._turns.run, partial(rank_sentences, self._scorer, documents, asked, self.limits))

    def _documents(self, asked: schemas.DocumentsRequest) -> list[Document]:
        if asked.text is not None:
            documents = [Document("text", asked.text)]
        elif asked.uploads:
            uploads = map(self._uploads.get, dict.fromkeys(asked.uploads))
            documents = [document for upload in uploads for document in upload.documents]
        elif self.folder is None:
            raise RefusedError(404, "the server was started without a folder")
        elif self.folder.documents is None:
            raise RefusedError(413, "the folder has more text than one request may have; upload a part of it")
        else:
            documents = self.folder.documents
        characters = sum(len(document.text) for document in documents)
        check_size(characters, self.limits.characters, "the text", "characters")
        check_size(len(documents), self.limits.documents, "the request", "documents")
        distinct = DistinctNames()
        return [replace(document, name=distinct(document.name)) for document in documents]
