"""What is wrong with a course file, and where."""

from collections.abc import Iterable

from leaklab.engine.dataset import Frozen
from leaklab.errors import LabError
from leaklab.words import count

MOST_FAULTS = 100


class Remark(Frozen):
    """An error, or a warning, at a place in a course's files."""

    file: str
    line: int | None = None
    message: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


class CourseError(LabError):
    title = "This course cannot be loaded"

    def __init__(self, faults: Iterable[Remark]) -> None:
        found = sorted(set(faults), key=lambda fault: (fault.file, fault.line or 0, fault.message))
        self.faults, self.total = found[:MOST_FAULTS], len(found)
        more = f" It has {count(self.total - 1, 'more error')}." if self.total > 1 else ""
        super().__init__(f"{found[0].place}: {found[0].message}{more}", field="file")


def refusal(file: str, message: str, line: int | None = None) -> CourseError:
    return CourseError([Remark(file=file, line=line, message=message)])
