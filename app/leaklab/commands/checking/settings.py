"""What the command line, `[tool.leaklab]` in pyproject.toml and the baseline ask for."""

import argparse
import json
import os
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from leaklab.codecheck.ignoring import IgnoreRules, KnownFinding
from leaklab.commands.checking.atomic import replace_file
from leaklab.errors import LabError
from leaklab.leaks.catalogue import CheckCode
from leaklab.words import listing


class ToolTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    ignore: list[CheckCode] = []
    exclude: list[str] = []
    strict: bool = False
    baseline: str | None = None


class BaselineEntry(BaseModel):
    file: str
    code: str
    digest: str


class BaselineFile(BaseModel):
    findings: list[BaselineEntry]


@dataclass
class CheckSettings:
    codes: frozenset[str]
    comments: bool
    strict: bool
    excluded: list[tuple[Path, str]]
    """Each pattern, and the folder that it starts from."""
    baseline: Path | None
    known: list[KnownFinding] = field(default_factory=list)

    def excludes(self, path: Path) -> bool:
        """A pattern may match the whole path, a folder on it, or any one name."""
        for start, pattern in self.excluded:
            parts = Path(os.path.relpath(path, start)).parts
            names = [*parts, *("/".join(parts[:length]) for length in range(2, len(parts) + 1))]
            if any(fnmatchcase(name, pattern.removeprefix("./").rstrip("/")) for name in names if name != ".."):
                return True
        return False

    def rules(self) -> IgnoreRules:
        return IgnoreRules(self.codes, self.comments, Counter(self.known if self.comments else ()), self._in_baseline)

    def _in_baseline(self, path: str) -> str:
        return Path(os.path.relpath(path, self.baseline.parent)).as_posix() if self.baseline else path

    def update_baseline(self, seen: list[KnownFinding], read: list[str]) -> int:
        """What it knows of files that were not read this time stays."""
        path, checked = self.baseline or Path(), set(map(self._in_baseline, read))
        kept = [each for each in self.known if each[0] not in checked and (path.parent / each[0]).exists()]
        entries = [dict(zip(BaselineEntry.model_fields, each, strict=True)) for each in sorted(kept + seen)]
        replace_file(path, f"{json.dumps({'findings': entries}, indent=2)}\n".encode())
        return len(entries)


def read(options: argparse.Namespace) -> CheckSettings:
    top, table = _tool_table(Path(os.path.commonpath([os.path.abspath(path) for path in options.paths])))  # noqa: PTH100
    settings = CheckSettings(
        codes=frozenset([*options.ignore, *(() if options.no_ignore else table.ignore)]),
        comments=not options.no_ignore,
        strict=options.strict or table.strict,
        excluded=[*((Path(), each) for each in options.exclude), *((top, each) for each in table.exclude)],
        baseline=options.baseline or (top / table.baseline if table.baseline else None),
    )
    if settings.baseline is None:
        if options.update_baseline:
            raise LabError("Say which file to write: --baseline leaklab-baseline.json.")
    elif settings.baseline.exists():
        try:
            entries = BaselineFile.model_validate_json(settings.baseline.read_bytes()).findings
        except ValidationError:
            raise LabError(f"{settings.baseline} is not a baseline. Name another file, or delete it.") from None
        settings.known = [(each.file, each.code, each.digest) for each in entries]
    elif not options.update_baseline:
        raise LabError(f"There is no baseline {settings.baseline}. Make it with --update-baseline.")
    return settings


def _tool_table(start: Path) -> tuple[Path, ToolTable]:
    """From the nearest pyproject.toml at or above what is checked."""
    files = (folder / "pyproject.toml" for folder in (start, *start.parents))
    if (file := next(filter(os.path.isfile, files), None)) is None:
        return Path(), ToolTable()
    try:
        tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
        return file.parent, ToolTable.model_validate(tools.get("leaklab", {}) if isinstance(tools, dict) else {})
    except ValidationError as error:
        problem = error.errors()[0]
        what = f"It takes {listing(ToolTable.model_fields)}" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise LabError(
            f"{file}: [tool.leaklab] cannot use “{'.'.join(map(str, problem['loc'][:1]))}”. {what}."
        ) from None
    except ValueError as error:
        raise LabError(f"{file} cannot be read: {error}.") from None
