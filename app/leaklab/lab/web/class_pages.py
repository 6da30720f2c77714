"""Where a class's pages are, and how a browser stays signed in to them.

One cookie opens a whole class, so an assignment's pages lie below its class's: /homework/CLASS/in/ASSIGNMENT.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fastapi import APIRouter, Request, Response

from leaklab.errors import ForbiddenError
from leaklab.lab.homework.callers import HomeworkCaller, HomeworkStaff, HomeworkStudent
from leaklab.lab.homework.model import TermClass
from leaklab.lab.homework.sign_in import PLATFORM_SIGN_IN_SECONDS, Identity
from leaklab.lab.web.auth import PrivatePages
from leaklab.lab.web.cookies import LONGEST_COOKIE_SECONDS
from leaklab.lab.web.dependencies import services_of

C = TypeVar("C", bound=HomeworkCaller)
F = TypeVar("F", bound=Callable[..., Any])


def below_class(term_class: TermClass, assignment: str) -> str:
    return "" if term_class.stands_alone else f"/in/{assignment}"


def at_either_address(router: APIRouter, method: str, rest: str = "") -> Callable[[F], F]:
    def add(endpoint: F) -> F:
        for path in ("/{code}", "/{code}/in/{assignment}"):
            router.add_api_route(path + rest, endpoint, methods=[method])
        return endpoint

    return add


def is_about_the_term(request: Request, caller: HomeworkCaller) -> bool:
    is_class_address = "assignment" not in request.path_params and caller.code == caller.term_class.code
    return is_class_address and not caller.term_class.stands_alone


@dataclass(frozen=True)
class ClassPages(PrivatePages[C], Generic[C]):
    """The cookie holds the token and, after a dot, how often its owner had signed out by then."""

    def token(self, request: Request) -> str:
        return super().token(request).partition(".")[0]

    async def caller(self, code: str, request: Request) -> C:
        caller, cookie = await super().caller(code, request), request.cookies.get(self.cookie)
        if cookie and (cookie.partition(".")[2] or "0") != str(caller.member.sign_outs):
            raise ForbiddenError(self.not_signed_in)
        inner = request.path_params.get("assignment")
        return await caller.at(inner) if inner else caller

    def home(self, caller: HomeworkCaller) -> str:
        return self.path.format(code=caller.term_class.code)

    def here(self, request: Request, caller: HomeworkCaller) -> str:
        """The page of the assignment that the request is about, or else the class's."""
        if is_about_the_term(request, caller):
            return self.home(caller)
        return self.home(caller) + below_class(caller.term_class, caller.assignment.code)

    def admit(self, request: Request, identity: Identity, rest: str = "") -> Response:
        """Leads to a page, so that the address bar and the projector never show the token."""
        code, member = identity.term_class.code, identity.member
        seconds = PLATFORM_SIGN_IN_SECONDS if member.platform_user else LONGEST_COOKIE_SECONDS
        response = self.go_to(request, code, rest)
        self.keep_token(request, response, code, f"{identity.token}.{member.sign_outs}", seconds)
        return response

    def admit_to_assignment(self, request: Request, identity: Identity) -> Response:
        own = identity.assignment
        return self.admit(request, identity, below_class(identity.term_class, own.code) if own else "")

    async def open_private_link(self, request: Request, code: str, token: str) -> Response:
        """The token is checked first, so that a link that was cut short cannot replace one that works."""
        caller = await services_of(request).identify(self.role, code, token)
        is_class = caller.code == caller.term_class.code
        return self.admit(request, caller.identity) if is_class else self.admit_to_assignment(request, caller.identity)

    async def leave(self, request: Request, caller: HomeworkCaller) -> Response:
        await asyncio.to_thread(caller.homework.sign_ins.sign_out, caller.member)
        response = self.go_to(request, caller.term_class.code)
        self.keep_token(request, response, caller.term_class.code, "", 0)
        return response


STAFF_PAGES = ClassPages(
    HomeworkStaff,
    "/teach/{code}",
    not_signed_in="This page is for the class's staff. Open your private link, or open Leak Lab from your course. "
    "Students open the link that the teacher gave them.",
)
STUDENT_PAGES = ClassPages(
    HomeworkStudent,
    "/homework/{code}",
    not_signed_in="This browser is not signed in to this homework. Open your private link, or your teacher's link, "
    "and then come back to this page.",
)
