"""From a file of any format to a `Table`."""

import gzip
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from hcl.own_data.files.arff import ARFF_HEADER, read_arff
from hcl.own_data.files.columns import as_text
from hcl.own_data.files.delimited import read_text
from hcl.own_data.files.records import Note
from hcl.own_data.files.table import MAX_BYTES, Table, check_size, unpacking
from hcl.own_data.files.workbook import read_workbook

USUAL_ENCODINGS = ["utf-8", "windows-1252"]


def read_table(path: Path, sought: set[str], encoding: str | None, verbatim: bool = False) -> Table:
    """A file's rows of data. ``sought`` are folded names that its header may hold."""
    if not path.stat().st_size:
        raise ValueError("it is empty.")
    check_size(size=path.stat().st_size)
    if path.suffix.lower() in (".parquet", ".pq"):
        table = _read_parquet(path)
    elif path.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        table = read_workbook(path, sought)
    else:
        text, notes = _utf8(path, encoding)
        if header := ARFF_HEADER.match(text):
            table = read_arff(header[0].decode(), text[header.end() :].decode())
        else:
            table = read_text(text, sought, verbatim)
        table.notes[:0] = notes
    check_size(*table.cells.shape)
    names = [name or f"Unnamed: {j}" for j, name in enumerate(table.cells.columns)]
    table.cells.columns = pd.Index(names)
    return table


def _utf8(path: Path, encoding: str | None) -> tuple[bytes, list[Note]]:
    """The file's text as UTF-8 with plain line ends, and a note if its encoding was assumed."""
    if path.suffix.lower() == ".gz":
        with unpacking("a gzip archive"), gzip.open(path) as archive:
            raw = archive.read(MAX_BYTES + 1)
        check_size(size=len(raw))
    else:
        raw = path.read_bytes()
    text, notes = _decode(raw, encoding)
    del raw  # Otherwise a large file is in memory three times.
    text = text.removeprefix("\ufeff").rstrip("\0\x1a")
    if "\0" in text:
        raise ValueError("it is not text. Save it as CSV, or name its encoding.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return (text if text.endswith("\n") else text + "\n").encode(), notes


def _decode(raw: bytes, encoding: str | None) -> tuple[str, list[Note]]:
    if encoding:
        try:
            return raw.decode(encoding), []
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"the encoding {encoding!r} does not fit it ({error}).") from None
    # Latin-1 accepts any bytes, so the library never goes on to guess or to replace them.
    decoded = UnicodeDammit(raw, user_encodings=[*USUAL_ENCODINGS, "latin-1"])
    used, by_byte_order_mark = decoded.original_encoding, decoded.detector.sniffed_encoding
    if used not in ([by_byte_order_mark] if by_byte_order_mark else USUAL_ENCODINGS):
        raise ValueError("it is neither Unicode nor Windows-1252. Name its encoding.")
    message = f"Decoded the file as {used}. If letters look wrong, name its encoding."
    return decoded.unicode_markup or "", [] if used == "utf-8" else [Note(message, warns=True)]


def _read_parquet(path: Path) -> Table:
    with unpacking("a Parquet file"):
        from pyarrow.parquet import read_metadata, read_schema

        metadata, declared = read_metadata(path), read_schema(path).pandas_metadata or {}
    check_size(metadata.num_rows, metadata.num_columns)
    with unpacking("a Parquet file"):
        frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame.index, frame.columns = frame.index + 1, [str(name).strip() for name in frame.columns]
    # Categories that are numbers come back as plain numbers, and only the metadata tell.
    coded = [c["name"] for c in declared.get("columns", []) if c["pandas_type"] == "categorical"]
    table = Table(frame, mark=".", categorical={str(name).strip() for name in coded})
    for name, column in frame.items():
        kind = pd.api.types.infer_dtype(column)
        if kind in ("string", "categorical", "boolean"):
            table.categorical.add(name)
        if kind == "timedelta64":
            frame[name] = column.dt.total_seconds()
        elif name not in table.categorical and not pd.api.types.is_numeric_dtype(column):
            frame[name] = as_text(column)
    return table
