"""What a room can do. Each activity is one file here, and one template in `templates/class/activities/`."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from leaklab.lab.rooms.activities.contest import Contest
from leaklab.lab.rooms.activities.lobby import Lobby
from leaklab.lab.rooms.activities.poll import Poll
from leaklab.lab.rooms.activities.shared_case import SharedCase
from leaklab.lab.rooms.activities.splits import OwnSplits

AnyActivity = Annotated[Lobby | Poll | OwnSplits | Contest | SharedCase, Field(discriminator="kind")]
ACTIVITY: TypeAdapter[AnyActivity] = TypeAdapter(AnyActivity)
