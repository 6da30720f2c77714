"""Sends waiting marks to their platforms' gradebooks. It always sends a mark as it stands now, with the time."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from leaklab.errors import BusyError, LabError
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.homework.views import minutes
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.lti.calls import PlatformError
from leaklab.lab.lti.outbox import HOLD_SECONDS, Outbox, UnsentMark
from leaklab.lab.lti.platforms import Platform
from leaklab.lab.lti.tool import SCORE_SCOPE, LtiTool
from leaklab.words import count

log = logging.getLogger("leaklab")

AT_ONCE = 16
LOOK_SECONDS = 1
NO_COLUMN = "The platform has not named a gradebook column for it. Open its link in the course, with grades turned on."


class MarkSender:
    def __init__(self, tool: LtiTool, storage: HomeworkStorage) -> None:
        self._tool, self._storage, self._outbox = tool, storage, Outbox(storage.database, storage.days)
        self._tokens: dict[Platform, tuple[str, float]] = {}
        self._asking: defaultdict[Platform, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def keep_sending(self) -> None:
        """It also notices platforms that the command or another replica has added."""
        sending: set[asyncio.Task[None]] = set()
        try:
            while True:
                with suppress(BusyError):
                    await self._tool.look_for_platforms()
                    if self._tool.platforms and len(sending) < AT_ONCE:
                        due = await asyncio.to_thread(self._outbox.take, AT_ONCE - len(sending))
                        sending |= {asyncio.create_task(self._deliver(mark)) for mark in due}
                if sending:
                    _, sending = await asyncio.wait(sending, timeout=LOOK_SECONDS, return_when="FIRST_COMPLETED")
                else:
                    await asyncio.sleep(LOOK_SECONDS)
        finally:
            for task in sending:
                task.cancel()

    async def _deliver(self, mark: UnsentMark) -> None:
        # Without its store, the lab leaves the mark held. It is taken up again when the hold ends.
        with suppress(BusyError):
            try:
                work = await asyncio.to_thread(self._storage.work, mark.assignment, mark.student)
                await asyncio.wait_for(self._send(work), HOLD_SECONDS - 15)
            except TimeoutError:
                await asyncio.to_thread(self._outbox.failed, mark, "The platform did not answer in time.")
            except LabError as error:
                await asyncio.to_thread(self._outbox.failed, mark, error.message)
            except Exception as error:
                log.error("Unexpected %s while sending a mark. It will be tried again.", type(error).__name__)
                await asyncio.to_thread(self._outbox.failed, mark, "The lab made a mistake, and has logged it.")
            else:
                if any(own.is_sealed and own.tried for own in work.tasks):
                    reason = "The marks of your own questions follow at the deadline. The rest has arrived."
                    await asyncio.to_thread(self._outbox.put_back, mark, reason, work.due + 1)
                else:
                    await asyncio.to_thread(self._outbox.arrived, mark)

    async def _send(self, work: StudentWork) -> None:
        platform = await self._tool.platform_of(work.assignment.class_code)
        if work.assignment.line_item is None:
            raise LabError(NO_COLUMN)
        column = urlsplit(platform.check_own(work.assignment.line_item, "The gradebook"))
        address = column._replace(path=f"{column.path.rstrip('/')}/scores").geturl()
        headers = {
            "Authorization": f"Bearer {await self._access_token(platform)}",
            "Content-Type": "application/vnd.ims.lis.v1.score+json",
        }
        try:
            await self._tool.call("The gradebook", "POST", address, json=_score(work), headers=headers)
        except PlatformError:
            # Platforms do not agree on how to say that a token is no longer good.
            self._tokens.pop(platform, None)
            raise

    async def _access_token(self, platform: Platform) -> str:
        async with self._asking[platform]:
            if self._tokens.get(platform, ("", 0))[1] < time.monotonic():
                own = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.token_url}
                form = {
                    "grant_type": "client_credentials",
                    "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                    "client_assertion": (await self._tool.key()).sign(own | {"jti": secrets.token_hex(16)}),
                    "scope": SCORE_SCOPE,
                }
                answer = await self._tool.call("The token URL", "POST", platform.token_url, data=form)
                if not isinstance(token := answer.get("access_token"), str) or not token.isascii():
                    raise PlatformError("The token URL gave no access token. Check that address.")
                seconds = answer.get("expires_in")
                self._tokens[platform] = token, time.monotonic() + (seconds if isinstance(seconds, int) else 300) - 30
            return self._tokens[platform][0]


def _score(work: StudentWork) -> dict[str, Any]:
    """Only what the student may know: they can read the platform's gradebook."""
    late = [f"{count(minutes(work.seconds_late), 'minute')} late."] if work.seconds_late else []
    comments = [
        f"Task {own.task.number}: {own.override.comment}" for own in work.tasks if own.override and own.override.comment
    ]
    return {
        "userId": work.student.platform_user,
        "scoreGiven": round(work.known_total, 2),
        "scoreMaximum": round(work.assignment.points, 2),
        **({"comment": " ".join(late + comments)} if late or comments else {}),
        "activityProgress": "Completed" if work.answered == len(work.tasks) else "InProgress",
        # Moodle drops the score of anything less.
        "gradingProgress": "FullyGraded",
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
