"""Between activities, the room mends the builder's challenges. A solution counts in any round."""

from typing import TYPE_CHECKING, Literal

from leaklab.classroom.room import Activity
from leaklab.course.challenges import find_challenge
from leaklab.engine.errors import LabError
from leaklab.engine.recipe import Recipe
from leaklab.jobs.job import Run

if TYPE_CHECKING:
    from leaklab.classroom.classroom import Classroom


class Lobby(Activity):
    """The join code, and how many have mended each challenge."""

    kind: Literal["lobby"] = "lobby"


async def hand_in(classroom: "Classroom", code: str, student: int, slug: str, recipe: Recipe) -> None:
    challenge = find_challenge(slug)
    if unmet := challenge.unmet(await classroom.runner.result(Run(recipe=recipe), f"{code} {student}")):
        raise LabError(unmet, field="recipe")
    await classroom.write(code, classroom.rooms.record_mended, code, student, slug)
