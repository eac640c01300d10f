"""Which of the user's variables reach a cluster. No secret does: a node uses its own login."""

import re
from collections.abc import Mapping

_SECRET_NAME = re.compile(
    r"(^|_)(AUTH|KEY|PAT)S?(_|$)|(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|APIKEY)S?(_|$)"
)
_ADDRESS_WITH_LOGIN = re.compile(r"://[^/\s]*@")
_OVERRIDES_THE_ARRAY = "SBATCH_ARRAY_INX"
_FOR_RAY = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "ALLENNLP_CACHE_ROOT")


def is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper()) or _ADDRESS_WITH_LOGIN.search(value))


def for_ray(variables: Mapping[str, str]) -> dict[str, str]:
    """Only where models are kept. Ray's nodes have an environment of their own."""
    return {name: value for name, value in for_slurm(variables).items() if name in _FOR_RAY}


def for_slurm(variables: Mapping[str, str]) -> dict[str, str]:
    """All but the secrets, because a job needs the paths and modules of the shell that submits it."""
    return {
        name: value
        for name, value in variables.items()
        if name != _OVERRIDES_THE_ARRAY and (name.startswith("SLURM_") or not is_secret(name, value))
    }
