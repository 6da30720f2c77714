"""Gives freed memory back to the system."""

import ctypes
import gc
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    """glibc keeps what large arrays have freed, so one wide table would swell a process for good."""
    gc.collect()
    if _trim:
        _trim(0)
