"""Serve a page and a JSON API that find links, score pairs and rank causes."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path

from cer_plugin.cli.model_options import MODEL_HELP, add_scorer_options, load_scorer
from cer_plugin.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", nargs="?", help="a folder that `cer graph` wrote, to show as well")
    add("--model", metavar="MODEL", default="base", help=f"{MODEL_HELP} (default: base)")
    add("--host", default="127.0.0.1", help="beyond loopback, a token is needed (default: 127.0.0.1)")
    add("--port", metavar="N", type=int, default=8000, help="0 takes any that is free (default: 8000)")
    add(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="another name to answer to, such as a proxy's; a token is then needed",
    )
    add_scorer_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from cer_plugin.links.tagger import require_tagger
    from cer_plugin.web.access import Access
    from cer_plugin.web.app import create_app
    from cer_plugin.web.limits import Limits
    from cer_plugin.web.served_folder import ServedFolder
    from cer_plugin.web.server import Server, address_of, listen
    from cer_plugin.web.service import Service

    limits, token = Limits(), Settings(os.environ).get("CER_SERVE_TOKEN")
    with listen(arguments.host, arguments.port) as listener:
        access = Access.of(arguments.host, listener.getsockname()[0], arguments.allow_host, token)
        folder = None if arguments.folder is None else ServedFolder.read(arguments.folder, limits)
        require_tagger()
        scorer = load_scorer(arguments)
        scorer.shows_progress = False  # From here on, progress is for the clients.
        service = Service(scorer, folder, limits, truncate=arguments.truncate)
        server = Server(create_app(service, access, Path(arguments.model).name))
        if access.token:
            print("Whoever has this address can use the server. Nothing is encrypted.", file=sys.stderr)
        with suppress(KeyboardInterrupt):  # It is how a server ends.
            print(f"Serving on {address_of(listener, access)} (Ctrl-C to stop)", flush=True)
            server.run([listener])
