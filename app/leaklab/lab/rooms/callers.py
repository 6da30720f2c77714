"""Who holds a token for a room, and what they see of it."""

import asyncio
from dataclasses import dataclass

from leaklab.lab.access import Caller
from leaklab.lab.rooms.model import TEACHER
from leaklab.lab.rooms.service import RoomService
from leaklab.lab.rooms.views import RoomView, view_of


@dataclass
class RoomCaller(Caller):
    rooms: RoomService
    number: int
    """A student's, or TEACHER."""

    async def view(self) -> RoomView:
        return view_of(await asyncio.to_thread(self.rooms.storage.load, self.code), self.number)


class RoomTeacher(RoomCaller):
    wrong_role = "Only this room's teacher can do that. Use the teacher token."


class RoomStudent(RoomCaller):
    wrong_role = "Only a student can do that. Join the room, and use the token you get."


async def room_caller(rooms: RoomService, code: str, token: str | None) -> RoomCaller:
    number = await asyncio.to_thread(rooms.storage.identify, code, token)
    return RoomTeacher(code, rooms, number) if number == TEACHER else RoomStudent(code, rooms, number)
