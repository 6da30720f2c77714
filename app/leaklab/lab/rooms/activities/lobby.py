"""Between activities, the room mends the builder's challenges. A solution counts in any round."""

import asyncio
from typing import TYPE_CHECKING, Literal

from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError
from leaklab.lab.course.built_in import find_challenge
from leaklab.lab.jobs.runs import Run
from leaklab.lab.rooms.model import Activity, challenges_with

if TYPE_CHECKING:
    from leaklab.lab.rooms.service import RoomService


class Lobby(Activity):
    """The join code, and how many have mended each challenge."""

    kind: Literal["lobby"] = "lobby"


async def hand_in(rooms: "RoomService", code: str, student: int, key: str, recipe: Recipe) -> None:
    course, runner = await asyncio.to_thread(rooms.storage.course, code), rooms.runner
    challenge = challenges_with(course).get(key) or find_challenge(key)
    # The builder has just run this, so its result is at hand.
    result = await runner.result(Run(recipe=recipe), f"{code} {student}")
    if unmet := challenge.unmet(result, await runner.catalog.describe(recipe.dataset)):
        raise LabError(unmet, field="recipe")
    await rooms.write(code, rooms.storage.record_mended, code, student, key)
