"""`# leaklab: ignore[code]`, on any line of the statement at fault."""

import re

from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.rows import Site

_IGNORE = re.compile(r"#\s*leaklab:\s*ignore(?:\[([^\]]*)\]|(?![\w\[]))[^\"']*$")


def is_ignored(fault: FoundLeak, cells: list[list[str]]) -> bool:
    return any(_says_so(site, fault.code, cells) for site in (fault.site, fault.event.site))


def _says_so(site: Site, code: str, cells: list[list[str]]) -> bool:
    whole = site.statement if not hasattr(site.statement, "body") else getattr(site.statement, "test", site.node)
    first, last = getattr(whole, "lineno", site.place[1]), getattr(whole, "end_lineno", None)
    for line in cells[site.cell][first - 1 : last or first]:
        found = _IGNORE.search(line[-300:])
        if found and (found[1] is None or code in re.split(r"[,\s]+", found[1])):
            return True
    return False
