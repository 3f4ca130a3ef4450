import asyncio
import os
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import SITE, Visit
from playwright.sync_api import sync_playwright

from factorbook.tooling.browser import find_browser

SUB_PATH = "/courses/factorbook"


class UnderSubPath(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.startswith(f"{SUB_PATH}/")
        return (
            super().translate_path(path[len(SUB_PATH) :]) if inside else os.devnull * 2
        )

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site_url():
    if not SITE.is_dir():
        pytest.skip("needs the site built by `make test`")
    handler = partial(UnderSubPath, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@pytest.fixture(scope="session", autouse=True)
def loop_that_can_start_a_browser():
    """On Windows, nbmake chooses an event loop that cannot start a process."""
    if sys.platform == "win32":
        asyncio.set_event_loop_policy(asyncio.WindowsProactorEventLoopPolicy())


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    return playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(browser):
    """Open an address in a browser with nothing cached."""
    visits = []

    def open_page(url, **options):
        visits.append(Visit(browser, url, **options))
        return visits[-1]

    yield open_page
    for one in visits:
        one.page.close()
