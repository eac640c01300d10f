"""The bundled sample names itself in its `source` column, wherever it is copied."""

import logging

from cer_plugin.files.text import PathLike

logger = logging.getLogger(__name__)

SAMPLE_SOURCE = "model-written sample"


def warn_if_sample(place: PathLike, source: object) -> None:
    if source == SAMPLE_SOURCE:
        logger.warning("%s holds the bundled, %s; figures on it say nothing about real data", place, source)
