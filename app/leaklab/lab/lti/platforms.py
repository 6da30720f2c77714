"""The platforms that the operator has registered. The lab calls no other address."""

import hashlib
import ipaddress
import re
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from leaklab.errors import LabError
from leaklab.lab.store.database import Database
from leaklab.lab.store.tables import one_time_values, platforms
from leaklab.lab.store.tokens import digest, new_token
from leaklab.lab.store.uploads import DAY_SECONDS
from leaklab.words import shorten

INVITATION_SECONDS = DAY_SECONDS
_ADDRESS = re.compile(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?([/?#][!-~]*)?", re.IGNORECASE)
_LISTS = ("deployments", "sites")


def origin_of(address: str, what: str = "The address") -> str:
    """Raises unless it is https, or http on this computer."""
    if (parts := _ADDRESS.fullmatch(address)) and len(address) <= 2000:
        scheme, host, port = parts[1].lower(), parts[2].lower(), parts[3]
        if scheme == "https" or _is_loopback(host):
            return f"{scheme}://{host}" + ("" if port in (None, {"https": "443", "http": "80"}[scheme]) else f":{port}")
    raise LabError(f"{what} “{shorten(ascii(address)[1:-1], 80)}” must start with https://, or be http:// on loopback.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Platform:
    issuer: str
    client_id: str
    deployments: tuple[str, ...]
    auth_url: str
    token_url: str
    jwks_url: str
    sites: tuple[str, ...] = ()
    """Where people open it, if none of its other addresses is there. So it is with Canvas."""

    @property
    def id(self) -> str:
        """The same again after it was removed, so that its classes are found again."""
        return hashlib.sha256(f"{self.issuer} {self.client_id}".encode(errors="replace")).hexdigest()[:8]

    @property
    def origins(self) -> list[str]:
        named = {"The issuer": self.issuer, "The auth URL": self.auth_url, "The token URL": self.token_url}
        named |= {"The JWKS URL": self.jwks_url}
        addresses = [*named.items(), *(("The site", site) for site in self.sites)]
        return list(dict.fromkeys(origin_of(address, what) for what, address in addresses))

    def check_own(self, address: str, what: str) -> str:
        if (origin := origin_of(address, what)) not in self.origins:
            raise LabError(
                f"{what} is at {origin}, which is not one of this platform's registered addresses. If it should be, "
                f"run `leaklab lti add` again with --site {origin}."
            )
        return address


class PlatformRegistry:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> list[Platform]:
        with self.database.reading() as db:
            return _all(db)

    def add(self, platform: Platform, invitation: str | None = None) -> Platform:
        """One that is there already keeps its deployments and sites, and gains these."""
        for text in (platform.client_id, *platform.deployments):
            if not 0 < len(text) <= 255 or not text.isprintable():
                raise LabError("A client id or a deployment id must be one line of up to 255 characters.")
        platform = replace(platform, sites=tuple(origin_of(site, "The site") for site in platform.sites))
        platform.check_own(platform.issuer, "The issuer")
        with self.database.writing("platforms") as db:
            if invitation and not db.execute(one_time_values.delete().where(_invitation(invitation))).rowcount:
                raise no_invitation()
            for old in (one for one in _all(db) if one.id == platform.id):
                both = {name: _joined(getattr(old, name), getattr(platform, name)) for name in _LISTS}
                platform = replace(platform, deployments=both["deployments"], sites=both["sites"])
            db.execute(platforms.delete().filter_by(id=platform.id))
            lists = {name: "\n".join(getattr(platform, name)) for name in _LISTS}
            db.execute(platforms.insert().values(asdict(platform) | lists | {"id": platform.id}))
        return platform

    def remove(self, platform_id: str) -> None:
        with self.database.writing("platforms") as db:
            db.execute(platforms.delete().filter_by(id=platform_id))

    def invite(self) -> str:
        token = new_token()
        with self.database.writing("platforms") as db:
            row = {"hash": digest(f"invitation {token}"), "expires": time.time() + INVITATION_SECONDS}
            db.execute(one_time_values.insert().values(row))
        return token

    def check_invitation(self, token: str) -> None:
        with self.database.reading() as db:
            if not db.execute(one_time_values.select().where(_invitation(token))).first():
                raise no_invitation()

    def use_once(self, nonce: str, until: float) -> bool:
        """False if it was used before, on any replica."""
        hashed = digest(f"nonce {nonce}")
        with self.database.writing("nonces") as db:
            db.execute(one_time_values.delete().where(one_time_values.c.expires < time.time()))
            if db.execute(one_time_values.select().filter_by(hash=hashed)).first():
                return False
            db.execute(one_time_values.insert().values(hash=hashed, expires=until))
        return True


def no_invitation() -> LabError:
    return LabError("This registration address has been used, or has expired. `leaklab lti invite` makes a new one.")


def _invitation(token: str) -> sa.ColumnElement[bool]:
    return (one_time_values.c.hash == digest(f"invitation {token}")) & (one_time_values.c.expires > time.time())


def _joined(*lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one for some in lists for one in some))


def _all(db: sa.Connection) -> list[Platform]:
    def read(row: sa.Row[Any]) -> Platform:
        deployments, sites = (tuple(text.splitlines()) for text in (row.deployments, row.sites))
        return Platform(row.issuer, row.client_id, deployments, row.auth_url, row.token_url, row.jwks_url, sites)

    return list(map(read, db.execute(platforms.select().order_by("issuer", "client_id"))))
