"""Where each data set is published, and which of its files go where under `CER_DATA`."""

from dataclasses import dataclass
from pathlib import Path

GIB = 2**30

_HASH_LINES = Path(__file__).with_name("hashes.txt").read_text(encoding="utf-8").splitlines()
SHA256 = {name: digest for digest, name in (line.split() for line in _HASH_LINES if not line.startswith("#"))}
"""By NAME/FILE."""


@dataclass(frozen=True)
class File:
    name: str
    first_line: str = ""
    """A pattern that the first line holds, which tells the data from an error page."""
    required: bool = True


@dataclass(frozen=True)
class Download:
    """One address: one file, which may be compressed, or an archive that holds `files`."""

    url: str
    files: tuple[File, ...]
    max_bytes: int = GIB
    """A limit on the download, and on what it unpacks to."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def is_archive(self) -> bool:
        return self.name.endswith((".zip", ".tgz"))

    @property
    def required(self) -> bool:
        return any(file.required for file in self.files)


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: str
    credit: str
    downloads: tuple[Download, ...]


def _from_github(
    repository: str, commit: str, folder: str, *files: File, licence: bool = True
) -> tuple[Download, ...]:
    base = f"https://raw.githubusercontent.com/{repository}/{commit}/"
    downloads = [Download(f"{base}{folder}/{file.name}", (file,)) for file in files]
    return (*downloads, *[Download(f"{base}LICENSE", (File("LICENSE", required=False),))] * licence)


_ARCT = DataSet(
    "arct",
    "arct",
    "Habernal et al. 2018; Apache-2.0",
    _from_github(
        "UKPLab/argument-reasoning-comprehension-task",
        "929f5847487e28036e60803f72e26a82c638db43",
        "mturk/annotation-task/data/exported-SemEval2018-train-dev-test",
        *(File(f"{split}-full.txt", "warrant0") for split in ("train", "dev", "test")),
        File("train-w-swap-full.txt", "warrant0", required=False),
        File("test-only-data.txt", "warrant0", required=False),
        File("test-only-labels.txt", r"^#|\s[01]\s*$", required=False),
    ),
)
_ARCT_ADVERSARIAL = DataSet(
    "arct-adversarial",
    "arct/adversarial",
    "Niven and Kao 2019; no licence stated",
    _from_github(
        "IKMLab/arct2",
        "2eb4502f5a787665cae7195552cca74b05a0e900",
        "adversarial_dataset",
        *(File(f"{split}-adv-negated.csv", "warrant0") for split in ("train", "dev", "test")),
        File("train-swapped.csv", "warrant0", required=False),
        licence=False,
    ),
)
_ANLI = DataSet(
    "anli",
    "anli",
    "Bhagavatula et al. 2019; no data licence stated",
    (
        Download(
            "https://storage.googleapis.com/ai2-mosaic/public/alphanli/alphanli-train-dev.zip",
            (
                *(File(f"{split}.jsonl", '"obs1"') for split in ("train", "dev")),
                *(File(f"{split}-labels.lst", r"^[12]\s*$") for split in ("train", "dev")),
            ),
        ),
    ),
)
_ATOMIC = DataSet(
    "atomic",
    "atomic",
    "Sap et al. 2019; CC BY 4.0",
    (
        Download(
            "https://storage.googleapis.com/ai2-mosaic/public/atomic/v1.0/atomic_data.tgz",
            tuple(File(f"v4_atomic_{split}.csv", "xEffect") for split in ("trn", "dev", "tst")),
        ),
    ),
)
_COPA = DataSet(
    "copa",
    "copa",
    "Roemmele et al. 2011; BSD-2-Clause",
    (
        Download(
            "https://asgordon.github.io/downloads/COPA-resources.tgz",
            (
                File("copa-dev.xml", r"<\?xml"),
                File("copa-test.xml", r"<\?xml", required=False),
                File("copa.dtd", required=False),
                File("LICENSE.txt", required=False),
            ),
        ),
    ),
)
_ECARE = DataSet(
    "ecare",
    "ecare",
    "Du et al. 2022; MIT",
    _from_github(
        "Waste-Wood/e-CARE",
        "c3b52648adcc919303a297a377811e24d703e197",
        "dataset/Causal_Reasoning",
        *(File(f"{split}.jsonl", '"ask-for"') for split in ("train", "dev")),
    ),
)
_DELTA_CAUSAL = DataSet(
    "delta-causal",
    "delta-causal",
    "Cui et al. 2024; MIT",
    _from_github(
        "cui-shaobo/defeasibility-in-causality",
        "ebfdbc8443146c287fb1b2629f1faac884889471",
        "delta-causal-dataset",
        *(File(f"shuffled_{split}.csv", "long_term_effect") for split in ("train", "val_extended")),
    ),
)
_WIKIWHY = DataSet(
    "wikiwhy",
    "wikiwhy",
    "Ho et al. 2023; MIT",
    _from_github(
        "matt-seb-ho/WikiWhy",
        "2739d74043e9e97e53974e9c25b6e9f82f5b71dc",
        "dataset/v1.2",
        *(File(f"{column}.json", f'"{column}"') for column in ("cause", "effect")),
    ),
)
_CNC = DataSet(
    "cnc",
    "cnc",
    "Tan et al. 2022, 2023; CC0",
    _from_github(
        "tanfiona/CausalNewsCorpus",
        "4796c7e89d9b346f8e1280dac441dacde2be6b86",
        "data/V2",
        *(File(f"{split}_subtask2_grouped.csv", "causal_text_w_pairs") for split in ("train", "dev")),
    ),
)
_COPES = DataSet(
    "copes",
    "copes",
    "Wang et al. 2023; MIT",
    _from_github(
        "HKUST-KnowComp/COLA",
        "208775f2155095dc915399e7c9b52bfad66a9b27",
        "COPES_data",
        File("COPES.json", '"story"'),
        File("split_idx_42.json", '"valid"'),
    ),
)
_GLOVE = DataSet(
    "glove",
    "vectors",
    "Pennington et al. 2014",
    (
        Download(
            "https://nlp.stanford.edu/data/glove.840B.300d.zip",
            (File("glove.840B.300d.txt", r"^\S+ -?\d"),),
            max_bytes=16 * GIB,
        ),
    ),
)
_WIKIPEDIA = DataSet(
    "wikipedia",
    "text/wikipedia",
    "Wikipedia's authors; CC BY-SA",
    (
        Download(
            "https://dumps.wikimedia.org/simplewiki/latest/simplewiki-latest-pages-articles.xml.bz2",
            (File("simplewiki.xml", "<mediawiki"),),
            max_bytes=8 * GIB,
        ),
    ),
)

DATA_SETS = {
    data_set.name: data_set
    for data_set in (
        *(_ARCT, _ARCT_ADVERSARIAL, _ANLI, _ATOMIC, _COPA, _ECARE),
        *(_DELTA_CAUSAL, _WIKIWHY, _CNC, _COPES, _GLOVE, _WIKIPEDIA),
    )
}

ROC = "roc"
"""Known by name, but given out only through a form."""

ROC_FORM = "https://cs.rochester.edu/nlp/rocstories/"
