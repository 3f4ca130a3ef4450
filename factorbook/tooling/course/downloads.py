"""What the site hands out, so that its address is all that a reader needs."""

import io
import json
import re
from collections.abc import Iterator
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from factorbook.locations import BOOK, DATA, ROOT
from factorbook.tooling.course.copies import students_notebooks
from factorbook.tooling.course.wheel import DOWNLOADS, wheel, wheel_name


def downloads(for_students: bool = False) -> Iterator[tuple[str, bytes]]:
    """Yield each file, by its path in the site."""
    package, notebooks = wheel(for_students), dict(students_notebooks())
    # As constraints, the pins fix the versions and bring no tools for testing.
    pins = re.sub(r"(?m)^[-#].*\n", "", (ROOT / "requirements.txt").read_text("utf-8"))
    needs = f"--only-binary :all:\n-c pins.txt\n./{wheel_name()}[dask]\n"
    installer = {
        wheel_name(): package,
        "install.py": (ROOT / "install.py").read_bytes(),
        "requirements.txt": needs.encode(),
        "pins.txt": pins.encode(),
        "data-terms.md": (DATA / "README.md").read_bytes(),
    }
    yield f"{DOWNLOADS}/{wheel_name()}", package
    yield f"{DOWNLOADS}/factorbook.zip", _zipped(installer)
    yield f"{DOWNLOADS}/notebooks.zip", _zipped(notebooks)
    for name, content in notebooks.items():
        if (BOOK / name).exists():
            # The theme's button points here. `download.js` loads the second form.
            script = (
                f"document.currentScript.notebook = {json.dumps(content.decode())};"
            )
            yield f"_sources/book/{name}", content
            yield f"_sources/book/{name}.js", script.encode()


def _zipped(files: dict[str, bytes]) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16  # or only its owner could read it
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()
