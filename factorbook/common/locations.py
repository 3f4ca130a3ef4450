"""Where the book and its data are: inside a wheel, or beside a checkout's package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "_shipped" if (PACKAGE / "_shipped").is_dir() else PACKAGE.parent
BOOK = ROOT / "book"
DATA = ROOT / "data"
