"""The long-lived parts of one running lab."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import Depends, Request
from jinja2 import Environment
from pydantic import BaseModel, Field

from leaklab.classroom.classroom import Classroom
from leaklab.course.courses import Courses
from leaklab.datasets.catalog import Catalog
from leaklab.homework.homework import Homework
from leaklab.jobs.runner import Runner
from leaklab.settings import Settings
from leaklab.store.database import Database


class StoreHealth(BaseModel):
    state: Literal["ok", "damaged", "unusable"] = "ok"
    detail: str | None = Field(None, description="The cause and the way out.")


@dataclass
class Services:
    settings: Settings
    catalog: Catalog
    runner: Runner
    database: Database
    templates: Environment
    classroom: Classroom
    courses: Courses
    homework: Homework
    store_health: StoreHealth = field(default_factory=StoreHealth)
    """As the last sweep found it."""
    closing: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the server is told to stop. Event streams end then, or they would hold it up."""


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _services(request: Request) -> Services:
    return services_of(request)


AppServices = Annotated[Services, Depends(_services)]


def public_address(request: Request) -> str:
    """The address by which this visitor reaches the lab, with no closing slash."""
    settings = services_of(request).settings
    return settings.public_url or f"{request.url.scheme}://{request.url.netloc}{settings.root_path}"
