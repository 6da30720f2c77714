"""How answers become marks: which try counts, what is late, and what a student may know so far."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from leaklab.lab.homework.model import Assignment, EnrolledStudent, HandIn
from leaklab.lab.homework.plan import SetItem, Task


@dataclass
class TaskWork:
    task: Task
    hand_ins: list[HandIn]
    due: float
    now: float

    @cached_property
    def tried(self) -> list[HandIn]:
        return [one for one in self.hand_ins if one.counts]

    @property
    def is_blind(self) -> bool:
        """A mark would tell the answer to a teacher's own question, so it waits for the deadline."""
        return self.task.is_teachers and self.task.kind == "question"

    @property
    def is_withheld(self) -> bool:
        was_shown = any(one.marking and one.marking.answer_shown for one in self.tried)
        return self.task.is_teachers and self.now <= self.due and not was_shown

    @property
    def is_sealed(self) -> bool:
        return self.is_blind and self.is_withheld

    @property
    def is_being_marked(self) -> bool:
        return any(one.marking is None for one in self.tried)

    def counted(self, *, on_time: bool = False) -> HandIn | None:
        """The best try, and the earliest of equals. With no marks to go by, further tries are changes of mind."""
        marked = [one for one in self.tried if one.marking and not (on_time and one.received > self.due)]
        if self.is_blind:
            return marked[-1] if marked else None
        return max(marked, key=share_of, default=None)

    def earned(self, *, on_time: bool = False) -> float:
        return self.task.points * share_of(self.counted(on_time=on_time))

    @property
    def seconds_late(self) -> float:
        counted = self.counted()
        return max(counted.received - self.due, 0) if counted else 0

    @property
    def tries_left(self) -> int:
        if self.is_blind and self.tried and not self.is_sealed:
            return 0
        if not self.is_blind and share_of(self.counted()) == 1:
            return 0
        return max(self.task.tries - len(self.tried), 0)

    @property
    def shows_solution(self) -> bool:
        return not (self.tries_left or self.is_being_marked or self.is_withheld)


def share_of(hand_in: HandIn | None) -> float:
    return hand_in.marking.share if hand_in and hand_in.marking else 0


class StudentWork:
    """One student's work."""

    def __init__(
        self, assignment: Assignment, student: EnrolledStudent, hand_ins: Iterable[HandIn], now: float
    ) -> None:
        self.assignment, self.student = assignment, student
        self.due = max(assignment.due, student.extension or assignment.due)
        self.is_overdue = now > self.due
        by_task = defaultdict(list)
        for one in hand_ins:
            by_task[one.task].append(one)
        self.tasks = [TaskWork(task, by_task[task.number], self.due, now) for task in assignment.tasks]

    def of(self, task: Task) -> TaskWork:
        return self.tasks[task.number - 1]

    def earned(self, item: SetItem) -> float:
        return sum(self.of(task).earned() for task in item.tasks)

    def total(self, *, on_time: bool = False) -> float:
        return sum(one.earned(on_time=on_time) for one in self.tasks)

    @property
    def answered(self) -> int:
        return sum(bool(one.tried) for one in self.tasks)

    @property
    def seconds_late(self) -> float:
        return max(one.seconds_late for one in self.tasks)

    @property
    def last_answer(self) -> float | None:
        return max((hand_in.received for one in self.tasks for hand_in in one.tried), default=None)
