"""How a route reaches the running lab."""

from typing import Annotated

from fastapi import Depends, Request

from leaklab.lab.services import Services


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
