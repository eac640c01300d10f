"""One member of a Slurm job array: does every n-th task of a stage that is not done."""

import pickle
import sys
from pathlib import Path

from cer_plugin.errors import UserError, describe
from cer_plugin.jobs.worker import prepare_worker


def do_share(stored: Path, number: int) -> None:
    setup, shares, stage = pickle.loads(stored.read_bytes())
    prepare_worker(*setup)
    for task in pickle.loads(stage).tasks()[number::shares]:
        if not task.is_done():
            task.run()


if __name__ == "__main__":
    try:
        do_share(Path(sys.argv[1]), int(sys.argv[2]))
    except (UserError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
