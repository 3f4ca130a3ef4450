"""Build the HTML book, from a checkout or from an installed wheel."""

from argparse import Namespace
from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from factorbook.common.files import check_destination
from factorbook.common.locations import ROOT


def build(options: Namespace) -> int:
    """`factorbook build`."""
    print(f"\nThe book is built. Open {build_site(options.out).as_uri()}")
    return 0


def build_site(out: Path) -> Path:
    """Run the chapters that are due, write `out`/html, and return its first page."""
    out = out.resolve()
    (out / "html").mkdir(parents=True, exist_ok=True)
    check_destination(first_page := out / "html" / "index.html")
    config, toc = str(ROOT / "_config.yml"), str(ROOT / "_toc.yml")
    ours = {"external_toc_path": toc, "latex_individualpages": False}
    options = {"path_config": config, "noconfig": True, "confoverrides": ours}
    if build_sphinx(ROOT, out / "html", **options) != 0:
        raise RuntimeError("The book did not build. The cause is printed above.")
    return first_page
