"""The lab as an LTI tool: its registration, the two steps of a sign-in, and its answer to a deep link."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx
from cachetools import TTLCache

from leaklab.errors import ForbiddenError, LabError
from leaklab.lab.homework.class_storage import ClassStorage
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.lti.calls import CALL_SECONDS, call
from leaklab.lab.lti.enrolment import Enrolment
from leaklab.lab.lti.keys import Claims, ToolKey, stored_key
from leaklab.lab.lti.launch import CLAIM, DEEP_LINKING, Launch, WrongKeyError, read_launch, refusal
from leaklab.lab.lti.platforms import Platform, PlatformRegistry, origin_of
from leaklab.words import shorten

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
SIGN_IN_SECONDS = 600
PLACING_SECONDS = 4 * 3600
KEYS_SECONDS = 600
"""A key that a platform has withdrawn is refused after this long at the latest."""

_parsed_key = lru_cache(maxsize=1)(ToolKey)


class LtiTool:
    def __init__(self, classes: ClassStorage) -> None:
        self._classes, self._enrolment = classes, Enrolment(classes.database, classes.days)
        self.registry = PlatformRegistry(classes.database)
        self.platforms: list[Platform] = []
        self.origins = ""
        """Of all platforms. These may frame the lab."""
        self._keys: TTLCache[str, dict[str, Any]] = TTLCache(1000, KEYS_SECONDS)
        self._fetching: dict[str, asyncio.Task[dict[str, Any]]] = {}

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(timeout=CALL_SECONDS, headers={"User-Agent": "Leak Lab"})

    async def call(self, what: str, method: str, address: str, **options: Any) -> dict[str, Any]:
        return await call(self._client, what, method, address, **options)

    async def key(self) -> ToolKey:
        return await asyncio.to_thread(lambda: _parsed_key(stored_key(self._classes.database)))

    async def look_for_platforms(self) -> None:
        if (found := await asyncio.to_thread(self.registry.all)) != self.platforms:
            self.platforms = found
            self.origins = " ".join(dict.fromkeys(origin for one in found for origin in one.origins))

    async def platform_of(self, class_code: str) -> Platform:
        return self._platform((await asyncio.to_thread(self._classes.find, class_code))[0].platform)

    def _platform(self, platform_id: str | None) -> Platform:
        if found := next((one for one in self.platforms if one.id == platform_id), None):
            return found
        raise LabError("This course's platform is no longer registered here. `leaklab lti list` shows those that are.")

    async def begin_sign_in(self, given: Mapping[str, str], launch_address: str) -> tuple[str, str]:
        """Returns where to send the browser, and a nonce that only this browser must hold."""
        await self.look_for_platforms()
        issuer, client_id = given.get("iss", ""), given.get("client_id")
        fitting = [one for one in self.platforms if one.issuer == issuer and client_id in (None, "", one.client_id)]
        if len(fitting) != 1:
            raise refusal(
                f"{'Several platforms are' if fitting else 'No platform is'} registered with the issuer "
                f"“{shorten(issuer, 100)}” and the client id “{shorten(client_id or '')}”. See `leaklab lti list`."
            )
        if not given.get("login_hint"):
            raise refusal("The platform sent no login_hint. Set the tool up as LTI 1.3.")
        (platform,), nonce = fitting, secrets.token_hex(16)
        query = {
            **{"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"},
            **{"client_id": platform.client_id, "redirect_uri": launch_address, "nonce": nonce},
            "state": (await self.key()).ticket("sign-in", {"platform": platform.id, "nonce": nonce}, SIGN_IN_SECONDS),
            **{name: given[name] for name in ("login_hint", "lti_message_hint") if name in given},
        }
        return (
            f"{platform.auth_url}{'&' if '?' in platform.auth_url else '?'}{urlencode(query, errors='replace')}",
            nonce,
        )

    async def read_state(self, state: str) -> tuple[Platform, str]:
        words = refusal("Its state is not from this lab, or is too old. Launch it again from the course.").message
        claims = (await self.key()).read_ticket("sign-in", state, words)
        await self.look_for_platforms()
        return self._platform(claims["platform"]), claims["nonce"]

    async def verify(self, platform: Platform, nonce: str, token: str) -> Launch:
        launch = None
        with suppress(WrongKeyError):
            launch = read_launch(token, self._keys.get(platform.jwks_url, {}), platform, nonce)
        launch = launch or read_launch(token, await self._fresh_keys(platform.jwks_url), platform, nonce)
        if not await asyncio.to_thread(self.registry.use_once, nonce, time.time() + SIGN_IN_SECONDS):
            raise refusal("It has been used before: its nonce is a replay. Launch it again from the course.")
        return launch

    async def _fresh_keys(self, address: str) -> dict[str, Any]:
        """A class that arrives together asks once."""
        if address not in self._fetching:
            self._fetching[address] = asyncio.create_task(self.call("The JWKS URL", "GET", address))
            self._fetching[address].add_done_callback(lambda _: self._fetching.pop(address))
        keys = self._keys[address] = await asyncio.shield(self._fetching[address])
        return keys

    async def admit(self, platform: Platform, launch: Launch) -> Identity:
        if launch.course is None or launch.user is None:
            raise refusal("It names no course (context), or no user (sub). Launch it from within a course.")
        if launch.role is None:
            raise ForbiddenError("Your role in this course is none of teacher, assistant and student.")
        who = platform.id, launch.course, launch.user, launch.role
        return await asyncio.to_thread(self._enrolment.admit, *who, launch)

    async def placing_ticket(self, platform: Platform, launch: Launch, class_code: str) -> str:
        if launch.placing is None:
            raise refusal("It asks for a deep link, but has no deep_linking_settings.")
        back = platform.check_own(launch.placing.deep_link_return_url, "The deep link's return address")
        claims = {"platform": platform.id, "deployment": launch.deployment, "back": back, "data": launch.placing.data}
        return (await self.key()).ticket(f"placing in {class_code}", claims, PLACING_SECONDS)

    async def read_placing_ticket(self, ticket: str, class_code: str) -> Claims:
        words = "This choice was begun too long ago. Close it, and choose the content again in your course."
        return (await self.key()).read_ticket(f"placing in {class_code}", ticket, words)

    async def placed(self, ticket: Claims, item: Claims) -> str:
        """The message that the browser takes back to the platform."""
        platform = self._platform(ticket["platform"])
        claims = {
            **{"iss": platform.client_id, "aud": platform.issuer, "nonce": secrets.token_hex(16)},
            f"{CLAIM}message_type": "LtiDeepLinkingResponse",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": ticket["deployment"],
            f"{DEEP_LINKING}content_items": [{"type": "ltiResourceLink"} | item],
            **({} if ticket["data"] is None else {f"{DEEP_LINKING}data": ticket["data"]}),
        }
        return (await self.key()).sign(claims)

    async def register(self, invitation: str, configuration_url: str, token: str, lab: str) -> Platform:
        """Dynamic registration. The invitation is the operator's word that this platform may be called."""
        await asyncio.to_thread(self.registry.check_invitation, invitation)
        site = origin_of(configuration_url, "The openid_configuration address")
        headers = {"Authorization": f"Bearer {token}"} if token and token.isascii() else {}
        told = await self.call("The platform's configuration", "GET", configuration_url, headers=headers)
        names = "issuer", "authorization_endpoint", "token_endpoint", "jwks_uri", "registration_endpoint"
        issuer, auth_url, token_url, jwks_url, endpoint = (str(told.get(name, "")) for name in names)
        platform = Platform(issuer, "", (), auth_url, token_url, jwks_url, (site,))
        platform.check_own(endpoint, "The registration endpoint")
        await self.key()
        answer = await self.call("The registration", "POST", endpoint, json=_description(lab), headers=headers)
        own = answer.get(TOOL_CONFIGURATION)
        deployment = own.get("deployment_id") if isinstance(own, dict) else None
        platform = replace(
            platform, client_id=str(answer.get("client_id") or ""), deployments=(str(deployment),) if deployment else ()
        )
        platform = await asyncio.to_thread(self.registry.add, platform, invitation)
        await self.look_for_platforms()
        return platform


def _description(lab: str) -> Claims:
    launch = f"{lab}/lti/launch"
    placements = ["link_selection", "assignment_selection"]
    return {
        "application_type": "web",
        "client_name": "Leak Lab",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "initiate_login_uri": f"{lab}/lti/login",
        "redirect_uris": [launch],
        "jwks_uri": f"{lab}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": SCORE_SCOPE,
        TOOL_CONFIGURATION: {
            "domain": urlsplit(lab).netloc,
            "target_link_uri": launch,
            "claims": ["iss", "sub", "name"],
            "messages": [
                {"type": "LtiResourceLinkRequest", "target_link_uri": launch},
                {"type": "LtiDeepLinkingRequest", "target_link_uri": launch, "placements": placements},
            ],
        },
    }
