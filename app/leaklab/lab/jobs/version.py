"""What every cache key starts from."""

import hashlib
from functools import cache

from leaklab.assets import PACKAGE
from leaklab.engine.run import versions


@cache
def code_version() -> str:
    """Covers the libraries and the lab's own source, so that no change of either can meet a stale result."""
    digest = hashlib.sha256(repr(versions()).encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
