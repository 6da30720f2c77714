"""The addresses that a platform sends browsers to, and the lab's public key."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from leaklab.errors import ForbiddenError, LabError
from leaklab.lab.homework.sign_in import PLATFORM_SIGN_IN_SECONDS
from leaklab.lab.lti.launch import refusal
from leaklab.lab.lti.tool import SIGN_IN_SECONDS
from leaklab.lab.web.auth import PRIVATE, private_page
from leaklab.lab.web.class_pages import STAFF_PAGES, STUDENT_PAGES
from leaklab.lab.web.cookies import is_framed, set_cookie
from leaklab.lab.web.dependencies import AppServices, public_address, services_of
from leaklab.lab.web.forms.assignment import Posted
from leaklab.lab.web.pages.teach import PLACEABLE_TITLES
from leaklab.lab.web.rendering import make_url
from leaklab.lab.web.teachers_key import remember_key
from leaklab.words import shorten

router = APIRouter(prefix="/lti")

PROBE_COOKIE = "leaklab_lti"
LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint")


def _set_cookie(request: Request, response: Response, name: str, seconds: int) -> None:
    """It must come back with a form from the platform's site, as a frame's cookie does. That needs a secure address."""
    is_secure = "sec-fetch-dest" in request.headers or public_address(request).startswith("https:")
    path = f"{services_of(request).settings.root_path}/lti"
    set_cookie(response, name, "1" if seconds else "", path, framed=is_secure, seconds=seconds)


@router.api_route("/login", methods=["GET", "POST"])
async def login(request: Request, typed: Posted, services: AppServices) -> Response:
    sent = {name: typed.text(name) or request.query_params.get(name, "") for name in LOGIN_FIELDS}
    given, root = {name: value for name, value in sent.items() if value}, services.settings.root_path
    address, nonce = await services.lti.begin_sign_in(given, f"{public_address(request)}/lti/launch")
    # A platform answers a sign-in only once, so a frame's cookies are tried before it is asked.
    if is_framed(request) and PROBE_COOKIE not in request.cookies:
        if "tried" in request.query_params:
            return private_page(request, "lti/new_tab.html", {"again": make_url(root, "/lti/login", **given)})
        response = RedirectResponse(make_url(root, "/lti/login", **given, tried=1), 303, PRIVATE)
        _set_cookie(request, response, PROBE_COOKIE, SIGN_IN_SECONDS)
        return response
    response = RedirectResponse(address, 302, PRIVATE)
    _set_cookie(request, response, f"{PROBE_COOKIE}_{nonce}", SIGN_IN_SECONDS)
    return response


@router.post("/launch")
async def launch(request: Request, typed: Posted, services: AppServices) -> Response:
    if error := typed.text("error"):
        raise refusal(f"The platform says: {shorten(error)}. {shorten(typed.text('error_description'), 200)}")
    platform, nonce = await services.lti.read_state(typed.text("state"))
    if f"{PROBE_COOKIE}_{nonce}" not in request.cookies:
        raise refusal(
            "Its state is not from a sign-in that this browser has under way. Launch it again from the course. If "
            "that recurs, let the lab's site keep cookies, or have the platform open it in a new window."
        )
    message = await services.lti.verify(platform, nonce, typed.text("id_token"))
    is_placing = message.kind == "LtiDeepLinkingRequest"
    if not is_placing and (page := message.placed("page")) in PLACEABLE_TITLES:
        response: Response = RedirectResponse(services.settings.root_path + page, 303, PRIVATE)
    elif is_placing and message.role not in ("teacher", "assistant"):
        raise ForbiddenError("Only a course's teachers and assistants can place content in it.")
    else:
        # A link that is being edited may still name what it led to before.
        who = await services.lti.admit(platform, message.model_copy(update={"custom": {}}) if is_placing else message)
        if who.member.role == "teacher":
            await remember_key(request, PLATFORM_SIGN_IN_SECONDS)
        if is_placing:
            ticket = await services.lti.placing_ticket(platform, message, who.term_class.code)
            response = STAFF_PAGES.admit(request, who, f"/place?ticket={ticket}")
        elif who.member.role == "student":
            response = STUDENT_PAGES.admit_to_assignment(request, who)
        else:
            response = STAFF_PAGES.admit_to_assignment(request, who)
    _set_cookie(request, response, f"{PROBE_COOKIE}_{nonce}", 0)
    return response


@router.get("/launch")
async def opened_by_hand() -> Response:
    raise LabError("This address takes a launch from Moodle or Canvas. Open Leak Lab from your course.")


@router.get("/jwks")
async def public_key(services: AppServices) -> Response:
    return JSONResponse({"keys": [(await services.lti.key()).public]})


@router.get("/register")
async def register(
    request: Request,
    services: AppServices,
    invite: str = "",
    openid_configuration: str = "",
    registration_token: str = "",
) -> Response:
    if not openid_configuration:
        await asyncio.to_thread(services.lti.registry.check_invitation, invite)
        return private_page(request, "lti/registered.html", {"platform": None})
    platform = await services.lti.register(invite, openid_configuration, registration_token, public_address(request))
    return private_page(request, "lti/registered.html", {"platform": platform})
