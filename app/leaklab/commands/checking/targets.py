"""From the paths that were named to projects, and the files to check in each."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from leaklab.codecheck import archives, submissions
from leaklab.codecheck.checking import Checker
from leaklab.codecheck.document import MOST_BYTES, NoCodeError, NotPythonError
from leaklab.codecheck.ignoring import IgnoreRules
from leaklab.codecheck.project import SUFFIXES, FolderProject, Project, code_files, is_yours, project_root
from leaklab.codecheck.report import CodeCheck
from leaklab.commands.checking.output import tell
from leaklab.commands.checking.settings import CheckSettings
from leaklab.errors import LabError


@dataclass
class TargetProject:
    project: Project
    shown: Callable[[str], str]
    """A file's name, written as its path was given."""
    scripts: dict[str, bool] = field(default_factory=dict)
    """Each file to check, and whether it was named itself."""


class Targets:
    def __init__(self, paths: list[Path], settings: CheckSettings, earlier: "Targets | None" = None) -> None:
        """What an `earlier` look at the same paths has told is not told again."""
        self.projects: dict[Path, TargetProject] = {}
        self.failed: bool = earlier.failed if earlier else False
        self._told: set[str] = earlier._told if earlier else set()
        self._settings, self._excluded = settings, False
        for path in paths:
            try:
                self._add(path)
            except (LabError, OSError) as error:
                self.complain(path, error)
        if not (self.failed or self._excluded or any(each.scripts for each in self.projects.values())):
            raise LabError("There is no .py or .ipynb file there.")

    def complain(
        self, path: Path | str, error: LabError | OSError, *, fails: bool = True, doing: str = "opened"
    ) -> None:
        self.failed |= fails
        text = f"{path}: {error.message if isinstance(error, LabError) else f'It cannot be {doing}: {error.strerror}.'}"
        if text not in self._told:
            self._told.add(text)
            tell(text)

    def _keeps(self, path: Path) -> bool:
        excluded = self._settings.excludes(path)
        self._excluded |= excluded
        return not excluded

    def _add(self, path: Path) -> None:
        whole = Path(os.path.abspath(path))  # noqa: PTH100
        is_folder = os.path.isdir(path)  # noqa: PTH112
        if archives.is_zip(path.name) and not is_folder:
            packed = Project(archives.code_in(archives.read_zip(path)))
            names = dict.fromkeys((name for name in packed.names if self._keeps(Path(name))), False)
            self.projects[whole] = TargetProject(packed, lambda name: str(path / name), names)
            return
        marked = project_root(whole if is_folder else whole.parent)
        root = marked or (whole if is_folder else whole.parent)
        root = next((each for each in self.projects if root.is_relative_to(each) and not marked), root)
        written_as = str if path.is_absolute() else os.path.relpath
        project = FolderProject(root, deep=is_folder or marked is not None)
        target = self.projects.setdefault(root, TargetProject(project, lambda name: written_as(root / name)))
        for file in code_files(whole) if is_folder else [whole]:
            if isinstance(file, OSError):
                if self._keeps(Path(file.filename)):
                    self.complain(written_as(file.filename), file)
            elif self._keeps(file):
                name = file.relative_to(root).as_posix()
                if not is_folder or project.has_file(name):
                    target.scripts[name] = not is_folder or target.scripts.get(name, False)
                else:
                    left_out = LabError("It is a link to a folder, or out of the project, or no file. It was left out.")
                    self.complain(written_as(file), left_out, fails=False)

    def check(self, rules: IgnoreRules) -> dict[str, CodeCheck]:
        checks = {}
        for target in self.projects.values():
            for name, check in Checker(target.project, rules, target.shown).check_all(target.scripts).items():
                if isinstance(check, CodeCheck):
                    checks[target.shown(name)] = check
                elif not (isinstance(check, NoCodeError) and name.endswith(".py")):
                    # A project may hold notebooks of text alone, or in other languages.
                    is_whole = isinstance(check, NoCodeError) and name.endswith(SUFFIXES)
                    harmless = is_whole or (isinstance(check, NotPythonError) and not target.scripts[name])
                    self.complain(target.shown(name), check, fails=not harmless)
        return checks

    def files_read(self) -> list[str]:
        return [each.shown(name) for each in self.projects.values() for name in each.scripts]


def hand_ins(path: Path, report: Path) -> dict[str, bytes]:
    """Every file of a class's download, or of the folder that it was unpacked to. Only code and zips are read."""
    if not path.is_dir():
        return archives.read_zip(path, submissions.is_read, submissions.MOST_UNPACKED)
    files, top = {}, FolderProject(path, deep=True)

    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(path, onerror=refuse):
        folders[:] = [name for name in folders if is_yours(name) and Path(folder, name).resolve() != report.resolve()]
        for name in (Path(folder, each).relative_to(path).as_posix() for each in sorted(names)):
            files[name] = b""
            if submissions.is_read(name) and top.has_file(name):
                with (path / name).open("rb") as file:
                    files[name] = file.read(MOST_BYTES + 1)
    return files
