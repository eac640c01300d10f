"""Writes graph.png, beside this file, from the sample post-mortems. It needs Chromium on the PATH."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from cer_plugin import cli

DOCS = Path(__file__).resolve().parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        incidents = os.fspath(DOCS.parent / "examples" / "incidents")
        if status := cli.main(["graph", incidents, "-o", folder, "--stated-only", "--quiet"]):
            sys.exit(status)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = browser.new_page(viewport={"width": 1160, "height": 660}, device_scale_factor=1.2)
            page.goto(Path(folder, "graph.html").as_uri())
            page.click(".event:has-text('checkout went down')")
            page.screenshot(path=DOCS / "graph.png")


if __name__ == "__main__":
    main()
