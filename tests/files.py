"""Files as other programs save them. Those in `inputs/files` are invented."""

import io
import zipfile

import pandas as pd
from simulated import INPUTS

FILES = INPUTS / "files"


def sample(name):
    return (FILES / name).read_bytes()


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["A1"] = "Our ratings"
    return file.getvalue()


def zipped(**parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()
