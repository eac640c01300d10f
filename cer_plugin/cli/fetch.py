"""Download public data sets into a folder that CER_DATA can point to.

Files that are there already are kept, and an interrupted download continues when you run the command again.
"""

import argparse
import os
import sys
from pathlib import Path

from cer_plugin.corpus.fetch.catalogue import DATA_SETS, ROC, ROC_FORM
from cer_plugin.errors import UserError, describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", metavar="NAME", nargs="+", type=_name, choices=[*DATA_SETS, ROC], help="%(choices)s"
    )
    parser.add_argument(
        "--data", metavar="DIR", default=os.environ.get("CER_DATA"), help="where to; the default is CER_DATA"
    )
    parser.add_argument("--mirror", help="an address or a folder that holds each download as NAME/FILE")
    parser.add_argument("--retries", metavar="N", type=int, default=4, help="default: %(default)s")
    parser.add_argument(
        "--contact",
        type=_contact,
        default=os.environ.get("CER_CONTACT"),
        help="an e-mail or web address to give the servers, as Wikimedia asks; the default is CER_CONTACT",
    )
    parser.add_argument("--force", action="store_true", help="fetch again, and set aside files that differ")
    parser.add_argument("--list", action="store_true", help="print each download's NAME/FILE and address")


def _name(text: str) -> str:
    name = text.casefold().replace("_", "-")
    return {"e-care": "ecare", "rocstories": ROC, "vectors": "glove"}.get(name, name)


def _contact(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise argparse.ArgumentTypeError(f"expected an address in plain ASCII, not {text!r}")
    return text.strip()


def run(arguments: argparse.Namespace) -> int:
    import pooch

    from cer_plugin.corpus.fetch.fetcher import Fetcher

    pooch.get_logger().setLevel("WARNING")
    names = list(dict.fromkeys(arguments.names))
    if arguments.list:
        _list_downloads(names)
        return 0
    if not arguments.data and names != [ROC]:
        raise UserError("say where the data should go, with --data DIR or CER_DATA")
    data = Path(arguments.data or "$CER_DATA").expanduser()
    fetcher = Fetcher(data, arguments.mirror, arguments.retries, arguments.force, arguments.contact)
    status = 0
    for name in names:
        try:
            if name == ROC:
                _check_roc(data / ROC)
                continue
            data_set = DATA_SETS[name]
            outcome = "fetched into" if fetcher.fetch(data_set) else "already in"
            print(f"{name}: {outcome} {data / data_set.folder} ({data_set.credit})")
        except (UserError, OSError) as error:
            print(f"error: {name}: {describe(error)}", file=sys.stderr)
            status = 1
    return status


def _list_downloads(names: list[str]) -> None:
    for name in names:
        if name == ROC:
            print(f"{ROC}/\t{ROC_FORM}")
        else:
            for download in DATA_SETS[name].downloads:
                print(f"{name}/{download.name}\t{download.url}")


def _check_roc(folder: Path) -> None:
    if not any(folder.glob("*.[cC][sS][vV]*")):
        raise UserError(
            f"ROCStories cannot be downloaded by a program. Fill in the authors' form at {ROC_FORM} "
            f"and save any of the ROCStories or Story Cloze CSV files that it leads to in {folder}"
        )
    print(f"{ROC}: already in {folder}")
