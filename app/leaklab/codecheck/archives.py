"""Zips of code. They are read in memory, and never unpacked."""

import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path

from leaklab.codecheck.document import MOST_BYTES
from leaklab.codecheck.project import SUFFIXES, is_yours
from leaklab.errors import LabError, TooLargeError
from leaklab.words import shorten

MOST_MEMBERS = 20_000
MOST_UNPACKED = 4 * MOST_BYTES
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_code(name: str) -> bool:
    *folders, file = name.split("/")
    return file.endswith(SUFFIXES) and not file.startswith("._") and all(map(is_yours, folders))


def member_name(name: str) -> str:
    """With forward slashes, and on one line. One that leads out of its folder is refused."""
    parts = re.sub(r"[\x00-\x1f\x7f]", "?", name).replace("\\", "/").split("/")
    if ".." in parts or (len(parts) > 1 and (not parts[0] or parts[0].endswith(":"))):
        raise LabError(
            f"“{shorten('/'.join(parts), 100)}” leads out of its folder. Make the zip again from inside the project."
        )
    return "/".join(part for part in parts if part not in ("", "."))


def read_zip(
    source: Path | bytes, wanted: Callable[[str], bool] = is_code, most: int = MOST_UNPACKED
) -> dict[str, bytes]:
    """Every file by its name. One that is not `wanted` is left empty, and one that is too large is cut short."""
    try:
        with zipfile.ZipFile(BytesIO(source) if isinstance(source, bytes) else source) as archive:
            if len(archive.infolist()) > MOST_MEMBERS:
                raise TooLargeError(f"The zip holds over {MOST_MEMBERS:,} files. Leave out the data and environments.")
            members = {member_name(each.filename): each for each in archive.infolist() if not each.is_dir()}
            if sum(min(each.file_size, MOST_BYTES + 1) for name, each in members.items() if wanted(name)) > most:
                raise TooLargeError(
                    f"Unpacked, the zip is over the limit of {most >> 20:,} MB. Leave out data and notebooks' outputs."
                )
            return {name: _content(archive, each) if wanted(name) else b"" for name, each in members.items()}
    except _DAMAGED:
        raise LabError(
            "The zip is damaged, locked or packed in an unusual way. Make it again, with no password."
        ) from None


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # The other methods unpack a whole block at once, however large it is.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError
    with archive.open(member) as file:
        return file.read(MOST_BYTES + 1)


def code_in(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if is_code(name)}


def write_zip(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()
