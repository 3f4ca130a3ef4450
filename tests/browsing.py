"""A visit to a page, which notes what it loads and what goes wrong."""

from functools import cache
from urllib.parse import urlsplit

from bs4 import BeautifulSoup

from factorbook.common.locations import ROOT

SITE = ROOT / "_build" / "html"
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}


@cache
def parsed(path):
    """Tests share it, and so must not change it."""
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def page_of(name):
    return parsed(SITE / "book" / f"{name}.html")


class Visit:
    def __init__(self, browser, url, viewport=LAPTOP, **options):
        self.page = browser.new_page(viewport=viewport, **options)
        self.faults, self.responses, self.origin = [], [], urlsplit(url)[:2]
        self.page.route(self._is_outside, self._refuse)
        self.page.on("console", self._note_console)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("response", lambda response: self.responses.append(response))
        self.page.goto(url, wait_until="networkidle")
        # JupyterLab has a MathJax too, whose promise is never kept.
        if self.page.locator(".bd-article").count():
            self.page.evaluate("window.MathJax?.startup?.promise")

    def _is_outside(self, url):
        return urlsplit(url)[:2] != self.origin

    def _refuse(self, route):
        self.faults.append(f"asked for {route.request.url}")
        route.abort()

    def _note_console(self, message):
        if message.type == "error":
            self.faults.append(f"{message.text} {message.location['url']}")

    def megabytes(self):
        """All that has been loaded so far, with no compression."""
        return sum(len(response.body()) for response in self.responses) / 1e6

    def chart(self, name):
        """Scroll to a figure with controls, and return it once it is drawn."""
        figure = self.page.locator(f"figure{name}")
        figure.scroll_into_view_if_needed()
        figure.locator(".chart-card svg").wait_for()
        return figure

    def wake_charts(self):
        for n in range(self.page.locator("figure:has(script.chart)").count()):
            self.chart(f":has(script.chart) >> nth={n}")
