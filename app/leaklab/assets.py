"""Finds `templates/`, `static/` and `data/`: inside the package once installed, else at the repository's root."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def asset_folder(name: str) -> Path:
    installed = PACKAGE / name
    return installed if installed.is_dir() else PACKAGE.parents[1] / name
