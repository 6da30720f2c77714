"""A course's files, from and to what a teacher saves. Nothing is ever unpacked onto a disk."""

import io
import lzma
import posixpath
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from leaklab.errors import TooLargeError
from leaklab.lab.course.files.faults import refusal
from leaklab.lab.settings import MB
from leaklab.words import shorten

MOST_BYTES = 10 * MB
MOST_UNPACKED_BYTES = 25 * MB
MOST_YAML_BYTES = 1 * MB
MOST_ENTRIES = 200
MOST_TABLES = 10
YAML_SUFFIXES = (".yaml", ".yml")
TABLE_SUFFIX = ".csv"
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)

Files = dict[str, bytes]


def is_yaml(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def unpack(content: bytes, name: str) -> Files:
    """The YAML and CSV files, by their paths from the folder that holds them all."""
    name = _printable(re.split(r"[/\\]", name)[-1]) or "course.yaml"
    if len(content) > MOST_BYTES:
        raise TooLargeError(f"The file is larger than the limit of {MOST_BYTES // MB} MB. Use smaller tables.")
    if content.startswith(b"PK"):
        files = _unzip(content, name)
    elif name.lower().endswith(TABLE_SUFFIX):
        raise refusal(name, "This is a table. Put it in a zip, together with the course's YAML file.")
    else:
        files = {name if is_yaml(name) else f"{name}.yaml": content}
    if not any(map(is_yaml, files)):
        raise refusal(name, "There is no YAML file in it. Add one, with a name that ends in .yaml.")
    if sum(len(text) for path, text in files.items() if is_yaml(path)) > MOST_YAML_BYTES:
        raise TooLargeError(f"The YAML is larger than the limit of {MOST_YAML_BYTES // MB} MB. Make two courses of it.")
    return files


def _unzip(content: bytes, name: str) -> Files:
    files: Files = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if len(archive.infolist()) > MOST_ENTRIES:
                raise TooLargeError(f"The zip holds more than the limit of {MOST_ENTRIES} files. Take the others out.")
            entries = [(path, entry) for entry in archive.infolist() if _is_wanted(path := _inside(entry, name))]
            if sum(entry.file_size for _, entry in entries) > MOST_UNPACKED_BYTES:
                raise TooLargeError(
                    f"Unpacked, the zip is larger than the limit of {MOST_UNPACKED_BYTES // MB} MB. Use smaller tables."
                )
            for path, entry in entries:
                if path in files:
                    raise refusal(name, f"It holds {path} twice. Make the zip again.")
                # Only deflate is unpacked a bounded piece at a time.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise refusal(name, f"{path} is packed in an unusual way. Make an ordinary zip.")
                with archive.open(entry) as file:
                    files[path] = file.read(entry.file_size + 1)
    except DAMAGE:
        raise refusal(name, "This zip is damaged, or has a password. Make it again, without one.") from None
    top = posixpath.commonpath([posixpath.dirname(path) for path in files]) if files else ""
    return {path.removeprefix(f"{top}/"): files[path] for path in sorted(files)}


def _inside(entry: zipfile.ZipInfo, name: str) -> str:
    path = entry.filename.replace("\\", "/")
    if path.startswith("/") or ".." in path.split("/") or re.match(r"\w:", path):
        raise refusal(name, f"The path “{_printable(path)}” leads out of the zip. Zip the course's own folder.")
    return "".join(filter(str.isprintable, posixpath.normpath(path)))


def _is_wanted(path: str) -> bool:
    """macOS adds a hidden twin of each file."""
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.split("/"))
    return not hidden and path.lower().endswith((*YAML_SUFFIXES, TABLE_SUFFIX))


def _printable(name: str) -> str:
    return shorten("".join(filter(str.isprintable, name)).strip(), 100)


def pack(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def in_folder(folder: Path) -> Files:
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    wanted = {name: path for name, path in paths.items() if _is_wanted(name)}
    if sum(path.stat().st_size for path in wanted.values()) > MOST_UNPACKED_BYTES:
        raise TooLargeError(f"The folder's files are larger than the limit of {MOST_UNPACKED_BYTES // MB} MB.")
    return {name: path.read_bytes() for name, path in wanted.items()}
