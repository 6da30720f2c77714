"""Keeps one fresh copy of each watched room, however many screens follow it."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from leaklab.errors import BusyError, LabError
from leaklab.lab.rooms.model import TEACHER, Room
from leaklab.lab.rooms.storage import RoomStorage

RELOAD_SECONDS = 0.15
"""Changes that come closer together than this reach the screens as one."""
CROWD_SECONDS = 2.0
"""How often a phone is shown what the others have done. What concerns it directly is sent at once."""
PHONES_A_SECOND = 100
"""In a large room they are shown it less often, so that drawing leaves time for their answers."""
HEARTBEAT_SECONDS = 15
QUIET_SECONDS = 30
RETRY_SECONDS = 0.5


@dataclass
class Channel:
    room: Room | None = None
    ended: LabError | None = None
    followers: int = 0
    stale: asyncio.Event = field(default_factory=asyncio.Event)
    published: asyncio.Event = field(default_factory=asyncio.Event)
    pump: "asyncio.Task[None] | None" = None

    def publish(self) -> None:
        self.published.set()
        self.published = asyncio.Event()


class Broadcast:
    def __init__(self, storage: RoomStorage) -> None:
        self._storage = storage
        self._channels: dict[str, Channel] = {}
        self._closed = False

    def changed(self, code: str) -> None:
        if channel := self._channels.get(code):
            channel.stale.set()

    def all_changed(self) -> None:
        for channel in self._channels.values():
            channel.stale.set()

    def close(self) -> None:
        """Ends every stream, so that the server can stop. Screens reconnect by themselves."""
        self._closed = True
        for channel in self._channels.values():
            channel.publish()

    async def follow(self, code: str, who: int) -> AsyncIterator[Room | None]:
        """The room whenever this screen should be redrawn, and None as a heartbeat. Raises when the room is gone."""
        channel = self._channels.setdefault(code, Channel())
        channel.followers += 1
        channel.pump = channel.pump or asyncio.create_task(self._pump(code, channel))
        shown: Room | None = None
        shown_at, heartbeat_at = 0.0, time.monotonic() + HEARTBEAT_SECONDS
        try:
            while not self._closed:
                if channel.ended:
                    raise channel.ended
                room, now = channel.room, time.monotonic()
                redraw_at = math.inf
                if room and room is not shown and (who == TEACHER or who in room.students):
                    if shown is None or who == TEACHER or _own_part(room, who) != _own_part(shown, who):
                        redraw_at = now
                    elif room.round.activity.shows_crowd:
                        redraw_at = shown_at + max(CROWD_SECONDS, channel.followers / PHONES_A_SECOND)
                if redraw_at <= now:
                    shown, shown_at = room, now
                    yield room
                    continue
                if heartbeat_at <= now:
                    heartbeat_at = now + HEARTBEAT_SECONDS
                    yield None
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(redraw_at, heartbeat_at) - now):
                        await channel.published.wait()
        finally:
            channel.followers -= 1
            if not channel.followers:
                channel.pump.cancel()
                del self._channels[code]

    async def _pump(self, code: str, channel: Channel) -> None:
        while channel.ended is None:
            channel.stale.clear()
            try:
                channel.room = await asyncio.to_thread(self._storage.load, code)
            except BusyError:
                channel.stale.set()
                await asyncio.sleep(RETRY_SECONDS)
            except LabError as error:
                channel.ended = error
            channel.publish()
            await asyncio.sleep(RELOAD_SECONDS)
            # Looking again now and then is how an open screen learns that its room has expired.
            with suppress(TimeoutError):
                await asyncio.wait_for(channel.stale.wait(), QUIET_SECONDS)


def _own_part(room: Room, who: int) -> object:
    now = room.round
    mended = [challenge for challenge, students in room.mended.items() if who in students]
    return now.number, now.stage, now.activity, now.answers.get(who), room.students[who], room.locked, mended
