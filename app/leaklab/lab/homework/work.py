"""How answers become marks: which try counts, what is late, and what a student may know so far."""

from collections.abc import Iterable, Mapping, Sequence

from leaklab.lab.homework.model import Assignment, HandIn, Member, Override, OwnDeadline
from leaklab.lab.homework.plan import SetItem, Task


class TaskWork:
    """A large gradebook makes 200,000 of these, so what it needs is worked out in one pass."""

    def __init__(self, task: Task, hand_ins: Sequence[HandIn], override: Override | None, work: "StudentWork") -> None:
        self.task, self.hand_ins, self.override, self.due = task, hand_ins, override, work.due
        self.is_blind = task.is_teachers and task.kind == "question"
        """A mark would tell the answer to a teacher's own question, so it waits for the deadline."""
        self.tried: list[HandIn] = []
        self.counted: HandIn | None = None
        """The best try, and the earliest of equals. With no marks to go by, further tries are changes of mind."""
        self.is_being_marked = False
        best = on_time = 0.0
        for one in hand_ins:
            if (marking := one.marking) is None:
                self.is_being_marked = True
            elif marking.refused:
                continue
            elif self.is_blind or self.counted is None or marking.share > best:
                self.counted, best = one, marking.share
                on_time = best if one.received <= work.due else on_time
            self.tried.append(one)
        self.earned = task.points * best if override is None else override.points
        self.earned_on_time = task.points * on_time if override is None else override.points
        was_shown = self.is_blind and bool(self.tried) and self.tried[0].received <= work.shown_until
        self.is_withheld = task.is_teachers and not work.is_overdue and not was_shown

    @property
    def is_sealed(self) -> bool:
        return self.is_blind and self.is_withheld and self.override is None

    @property
    def seconds_late(self) -> float:
        return max(self.counted.received - self.due, 0) if self.counted and self.override is None else 0

    @property
    def tries_left(self) -> int:
        """None after a correction, which would stand whatever was handed in."""
        return 0 if self.override else self._unused_tries

    @property
    def _unused_tries(self) -> int:
        if self.is_blind and self.tried and not self.is_sealed:
            return 0
        if not self.is_blind and share_of(self.counted) == 1:
            return 0
        return max(self.task.tries - len(self.tried), 0)

    @property
    def shows_solution(self) -> bool:
        return not (self._unused_tries or self.is_being_marked or self.is_withheld)


def share_of(hand_in: HandIn | None) -> float:
    return hand_in.marking.share if hand_in and hand_in.marking else 0


class StudentWork:
    """One student's work on one assignment. `hand_ins` are in the order in which they came."""

    def __init__(
        self,
        assignment: Assignment,
        student: Member,
        hand_ins: Iterable[HandIn],
        deadline: OwnDeadline,
        overrides: Mapping[int, Override],
        now: float,
    ) -> None:
        self.assignment, self.student = assignment, student
        self.extension, self.shown_until = deadline
        self.due = deadline.due(assignment, student)
        self.is_overdue = now > self.due
        by_task: dict[int, list[HandIn]] = {}
        for one in hand_ins:
            by_task.setdefault(one.task, []).append(one)
        self.tasks = [
            TaskWork(task, by_task.get(number, ()), overrides.get(number), self)
            for number, task in enumerate(assignment.tasks, 1)
        ]

    def of(self, task: Task) -> TaskWork:
        return self.tasks[task.number - 1]

    def earned(self, item: SetItem) -> float:
        first = item.tasks[0].number - 1
        if len(item.tasks) == 1:
            return self.tasks[first].earned
        return sum(own.earned for own in self.tasks[first : first + len(item.tasks)])

    @property
    def total(self) -> float:
        return sum(one.earned for one in self.tasks)

    @property
    def total_on_time(self) -> float:
        return sum(one.earned_on_time for one in self.tasks)

    @property
    def known_total(self) -> float:
        """What the student may know of it."""
        return sum(one.earned for one in self.tasks if not one.is_sealed)

    @property
    def answered(self) -> int:
        return sum(bool(one.tried) for one in self.tasks)

    @property
    def seconds_late(self) -> float:
        return max(
            (one.seconds_late for one in self.tasks if one.counted and one.counted.received > self.due), default=0
        )

    @property
    def last_answer(self) -> float | None:
        return max((one.tried[-1].received for one in self.tasks if one.tried), default=None)
