"""`--diff` and `--fix`."""

import sys
from collections.abc import Iterator
from difflib import unified_diff

from leaklab.codecheck import fixing
from leaklab.codecheck.document import Document, from_bytes
from leaklab.codecheck.project import FolderProject
from leaklab.commands.checking.atomic import replace_file
from leaklab.commands.checking.output import one_line, tell
from leaklab.commands.checking.settings import CheckSettings
from leaklab.commands.checking.targets import TargetProject, Targets
from leaklab.commands.terminal import printable
from leaklab.errors import LabError


def fix(targets: Targets, settings: CheckSettings, *, write: bool) -> None:
    for target in targets.projects.values():
        changed = fixing.fix(target.project, target.scripts, settings.rules, target.shown)
        for name, document in changed.items():
            try:
                (_write if write else _show)(target, name, document, settings)
            except (LabError, OSError) as error:
                targets.complain(target.shown(name), error, doing="written")


def _write(target: TargetProject, name: str, document: Document, settings: CheckSettings) -> None:
    project, original = target.project, target.project.content(name)
    if not isinstance(project, FolderProject) or not isinstance(original, bytes):
        raise LabError("A file in a zip is not changed. Unpack the zip first, or use --diff.")
    if settings.excludes(path := project.root / name):
        return
    if path.read_bytes() != original:
        raise LabError("It changed while it was being checked, so it was left alone. Try again.")
    replace_file(path, fixing.saved(original, name, document))
    tell(f"{target.shown(name)}: mended.")


def _show(target: TargetProject, name: str, document: Document, settings: CheckSettings) -> None:
    original = target.project.content(name)
    before = from_bytes(original, name) if isinstance(original, bytes) else original
    for line in _diff(one_line(target.shown(name)), before, document):
        sys.stdout.write(
            printable(line) if line.endswith("\n") else f"{printable(line)}\n\\ No newline at end of file\n"
        )


def _diff(path: str, before: Document, after: Document) -> Iterator[str]:
    for number, cells in enumerate(zip(before.cells, after.cells, strict=True), 1):
        title = f"{path}:cell {number}" if before.notebook else path
        old, new = ((f"{cell}\n" if before.notebook else cell).splitlines(keepends=True) for cell in cells)
        yield from unified_diff(old, new, title, title)
