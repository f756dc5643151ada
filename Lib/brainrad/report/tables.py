"""A run's tables as files for a spreadsheet and for Word."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from brainrad.charts.chart import Table
from brainrad.core.files import PathLike
from brainrad.report.page import render
from brainrad.tables.save import save_rows

_OPEN_XML = "http://schemas.openxmlformats.org"
# The two parts that tell Word where a document's text is.
_DOCX_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Override PartName="/word/document.xml" '
        'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>'
    ),
    "_rels/.rels": (
        f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{_OPEN_XML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>"
    ),
}


def write_csv(table: Table, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the table at full precision. A synthetic one says so in every row, which survives sorting and pasting."""
    header, rows = table.columns, table.rows
    if table.synthetic and "synthetic" not in header:
        header, rows = (*header, "synthetic"), tuple((*row, "yes") for row in rows)
    save_rows([header, *rows], path, overwrite=overwrite)


def write_docx(tables: Mapping[str, Table], path: Path) -> None:
    """Write the tables as one Word document, each under its label and rounded as in the report."""
    document = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", render("word.xml", tables=tables))  # XML forbids these.
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in {**_DOCX_PARTS, "word/document.xml": document}.items():
            # A ZipInfo has no date, so the same tables give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
