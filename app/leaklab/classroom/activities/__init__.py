"""What a room can do. Each activity is one file here, and one template in `templates/class/activities/`."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from leaklab.classroom.activities.contest import Contest
from leaklab.classroom.activities.lobby import Lobby
from leaklab.classroom.activities.poll import Poll
from leaklab.classroom.activities.shared_case import SharedCase
from leaklab.classroom.activities.splits import OwnSplits

AnyActivity = Annotated[Lobby | Poll | OwnSplits | Contest | SharedCase, Field(discriminator="kind")]
ACTIVITY: TypeAdapter[AnyActivity] = TypeAdapter(AnyActivity)
