"""An LTI platform on loopback. What it signs and what it checks is `lti1p3platform`'s reading, not the lab's."""

import json
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEACHER, STUDENT = [f"{MEMBERSHIP}#Instructor"], [f"{MEMBERSHIP}#Learner"]
ASSISTANT = [*TEACHER, f"{MEMBERSHIP}/Instructor#TeachingAssistant"]
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


def concrete(abstract, **methods):
    return type(
        abstract.__name__, (abstract,), dict.fromkeys(abstract.__abstractmethods__, lambda *_, **__: None) | methods
    )


Configuration = concrete(LTI1P3PlatformConfAbstract)
Login = concrete(OIDCLoginAbstract)
Message = concrete(LTIAdvantageMessageLaunchAbstract, render_launch_form=lambda _, data: data)
Asked = type("Asked", (Request,), {"build_metadata": lambda _, given: given})


class Platform:
    """`scores` holds what its gradebook took, in order. `status` and `delay` make that fail or dawdle."""

    def __init__(self, lab: str, host: str = "127.0.0.1", client_id: str = "the-lab") -> None:
        self.lab, self.client_id = lab, client_id
        self.scores: list[Any] = []
        self.placed: list[Any] = []
        self.launches: list[Any] = []
        self.status, self.delay, self.registered = 200, 0.0, None
        handler = type("Handler", (Handler,), {"platform": self})
        self.server = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 512})(("127.0.0.1", 0), handler)
        self.url = f"http://{host}:{self.server.server_port}"
        self.registration = Registration().set_iss(self.url).set_client_id(client_id).set_deployment_id("one")
        self.registration.set_oidc_login_url(f"{lab}/lti/login").set_tool_key_set_url(f"{lab}/lti/jwks")
        self.registration.set_launch_url(f"{lab}/lti/launch").set_deeplink_launch_url(f"{lab}/lti/launch")
        self.configuration = Configuration()
        self.configuration._registration = self.registration
        self.change_keys()
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def change_keys(self) -> None:
        key = JWK.generate(kty="RSA", size=2048)
        self.registration.set_platform_private_key(key.export_to_pem(True, None).decode())
        self.registration.set_platform_public_key(key.export_to_pem().decode())

    @property
    def flags(self) -> list[str]:
        """For `leaklab lti add`."""
        urls = {"auth-url": "auth", "token-url": "token", "jwks-url": "jwks"}
        own = ["--issuer", self.url, "--client-id", self.client_id, "--deployment-id", "one"]
        return own + [word for flag, path in urls.items() for word in (f"--{flag}", f"{self.url}/{path}")]

    def link(self, user: str, roles: list[str], **more: Any) -> str:
        """Where a click on a link in the course leads. `more` is `item`, `placing`, `course`, `name` or `claims`."""
        self.launches.append(launch := {"user": user, "roles": roles} | more)
        login = Login(None, self.configuration)
        login._lti_message_hint = f"hint-{next(at for at, one in enumerate(self.launches) if one is launch)}"
        return str(login.prepare_preflight_url(user))

    def answer(self, asked: dict[str, str]) -> dict[str, str]:
        """The form with which a browser goes back to the lab."""
        launch = self.launches[int(asked["lti_message_hint"].removeprefix("hint-"))]
        message = Message(Asked({"get_data": asked}), self.configuration)
        message.set_user_data(launch["user"], launch["roles"], launch.get("name"))
        message.set_launch_context_claim(launch.get("course", "ml-101"), context_title="Machine learning")
        if launch.get("placing"):
            message.set_dl(f"{self.url}/placed", extra_data={"unit": 3})
        else:
            item = launch.get("item", {})
            message.set_resource_link_claim("link")
            message.set_custom_parameters_claim(item.get("custom", {}))
            if "lineItem" in item:
                message.set_ags(f"{self.url}/columns", f"{self.url}/columns/{item['lineItem']['resourceId']}?type=1")
        message.set_extra_claims(launch.get("claims", {}))
        return dict(message.set_id_token_expiration(launch.get("seconds", 300)).lti_launch())

    def take_score(self, column: str, headers: Any, score: Any) -> int:
        time.sleep(self.delay)
        if self.status != 200:
            return self.status

        def update(_: Any, column: str, score: Any) -> UpdateScoreStatus:
            own = [one for one in self.scores if (one["column"], one["userId"]) == (column, score["userId"])]
            if own and own[-1]["timestamp"] >= score["timestamp"]:
                return UpdateScoreStatus.OLD_TIMESTAMP
            self.scores.append(score | {"column": column})
            return UpdateScoreStatus.SUCCESS

        asked = Asked({"method": "POST", "headers": headers, "json": score})
        service = concrete(AssignmentsGradesService, update_score=update)(asked, self.configuration, self.url)
        return int(service.handle_resp(service.handle_update_score, line_item_id=column).code)


class Handler(BaseHTTPRequestHandler):
    platform: Platform

    def log_message(self, *_: Any) -> None:
        pass

    def send(self, body: Any, status: int = 200) -> None:
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self) -> None:
        own, address = self.platform, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/jwks":
            self.send(own.configuration.get_jwks())
        elif address.path == "/auth":
            form = own.answer(query)
            fields = "".join(
                f'<input type="hidden" name="{name}" value="{form[name]}">' for name in ("state", "id_token")
            )
            sends = "<script>document.forms[0].submit()</script>"
            self.send(f'<form method="post" action="{form["launch_url"]}">{fields}</form>{sends}')
        elif address.path == "/course":
            self.send(f'<iframe src="{escape(query["frame"])}" width="1100" height="700"></iframe>')
        else:
            paths = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "jwks"}
            paths |= {"registration_endpoint": "register"}
            self.send({"issuer": own.url} | {name: f"{own.url}/{path}" for name, path in paths.items()})

    def do_POST(self) -> None:
        own, path = self.platform, urlsplit(self.path).path
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if path == "/token":
            self.send(own.configuration.get_access_token(dict(parse_qsl(text))))
        elif path == "/placed":
            own.placed += own.configuration.validate_deeplinking_resp(dict(parse_qsl(text)))
            self.send("<h1>Placed</h1>")
        elif path == "/register":
            own.registered = json.loads(text)
            self.send({"client_id": own.client_id, TOOL: {"deployment_id": "one"}})
        else:
            self.send(
                {}, own.take_score(path.removesuffix("/scores").rpartition("/")[2], self.headers, json.loads(text))
            )
