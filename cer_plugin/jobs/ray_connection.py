"""Joins the user's Ray cluster, or starts a private one that talks to nothing but this machine."""

import os
from importlib.util import find_spec
from types import ModuleType
from unittest import mock

from cer_plugin.errors import UserError

_QUIET = {"log_to_driver": False, "logging_level": "ERROR"}


def require_ray() -> None:
    if find_spec("ray") is None:
        raise UserError("--executor ray needs Ray: pip install 'cer-plugin[ray]'")


def connect_to_ray(address: str | None, private_cores: int | None = None) -> ModuleType:
    """Returns the `ray` module, which the caller shuts down."""
    require_ray()
    is_private = address in (None, "local")
    if is_private:
        # Ray reads these as it is imported. Despite its name, the second keeps it on loopback everywhere.
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray

    try:
        if is_private:
            # Even with the dashboard and usage statistics off, Ray's API server asks the cloud
            # providers' metadata addresses where it is running. Nothing here needs that server.
            with mock.patch("ray._private.node.Node.start_api_server"):
                small = {"include_dashboard": False, "object_store_memory": 10**8}
                ray.init("local", num_cpus=private_cores, **small, **_QUIET)
        else:
            ray.init(address, **_QUIET)
    except (ConnectionError, ValueError) as error:
        raise UserError(f"Ray did not start: {error}") from None
    return ray
