"""Keeps AllenNLP from installing packages in the middle of a run."""

from types import ModuleType

from cer_plugin.errors import UserError


def never_download(util: ModuleType) -> None:
    def refuse(name: str) -> None:
        remedy = "cer setup" if name == "en_core_web_sm" else f"python -m spacy download {name}"
        raise UserError(f"the spaCy model {name} is not installed; run `{remedy}`")

    vars(util)["spacy_download"] = refuse
