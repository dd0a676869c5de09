"""Opens a table that may be gzipped or zipped, whatever its file is called."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from fairmirror.errors import UserError


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
            file.seek(0)
            if magic.startswith(b"\x1f\x8b"):
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
            elif magic == b"PK\x03\x04":
                yield _only_member(path, zipfile.ZipFile(file))
            else:
                yield file
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _only_member(path: Path, archive: zipfile.ZipFile) -> IO[bytes]:
    if "[Content_Types].xml" in archive.namelist():
        raise UserError(f"{path} is a workbook: save the sheet as CSV")
    members = [
        each for each in archive.infolist() if not each.is_dir() and not Path(each.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise UserError(f"{path} holds {len(members)} files: unzip it and name the table")
    try:
        return archive.open(members[0])
    except RuntimeError as error:
        raise UserError(f"{path} needs a password or an unusual kind of compression: unzip it first") from error
