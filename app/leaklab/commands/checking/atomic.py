"""Writing a file so that it is either as it was, or whole."""

import errno
import os
import shutil
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    path = path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    beside = path.with_name(f".leaklab-{os.urandom(6).hex()}")
    try:
        with beside.open("xb") as file:
            if path.exists():
                shutil.copymode(path, beside)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)
