"""What sets a finding aside: `# leaklab: ignore[code]` on its statement, a setting, or a baseline."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.report import IgnoredBy
from leaklab.codecheck.rows import Site

IGNORE_COMMENT = re.compile(r"#\s*leaklab:\s*ignore(?:\[([^\]]*)\]|(?![\w\[]))[^\"']*$")
KnownFinding = tuple[str, str, str]
"""Its file, its code, and a digest of its line. None of them changes when lines move."""


@dataclass
class IgnoreRules:
    codes: frozenset[str] = frozenset()
    comments: bool = True
    baseline: Counter[KnownFinding] = field(default_factory=Counter)
    file_name: Callable[[str], str] = str
    """How the baseline writes a file's name."""
    seen: list[KnownFinding] = field(default_factory=list)
    """What a new baseline would hold."""

    def set_aside(self, fault: FoundLeak, file: str, lines: Callable[[int], list[str]]) -> IgnoredBy | None:
        if fault.code in self.codes:
            return "setting"
        if self.comments and any(
            _says_so(site, fault.code, lines(site.cell)) for site in (fault.site, fault.event.site)
        ):
            return "comment"
        self.seen.append(known := (self.file_name(file), fault.code, _digest(fault.site, lines(fault.site.cell))))
        self.baseline[known] -= 1
        return "baseline" if self.baseline[known] >= 0 else None


def _span(site: Site) -> ast.AST:
    return site.statement if not hasattr(site.statement, "body") else getattr(site.statement, "test", site.node)


def _text(site: Site, lines: list[str]) -> list[str]:
    first = getattr(_span(site), "lineno", site.place[1])
    return lines[first - 1 : getattr(_span(site), "end_lineno", None) or first]


def _digest(site: Site, lines: list[str]) -> str:
    """Comments, quotes and spacing are left out, because a formatter changes them."""
    code = "".join(line.partition("  #")[0] for line in _text(site, lines))
    return hashlib.sha256(re.sub(r"""[\s"',]""", "", code).encode(errors="replace")).hexdigest()[:16]


def _says_so(site: Site, code: str, lines: list[str]) -> bool:
    found = (IGNORE_COMMENT.search(line[-300:]) for line in _text(site, lines))
    return any(each and (each[1] is None or code in re.split(r"[,\s]+", each[1])) for each in found)
