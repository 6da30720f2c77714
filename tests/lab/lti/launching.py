"""A browser, as a program: it follows a link in the course, and keeps its cookies."""

import re
import ssl
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import httpx

from leaklab.cli import main
from tests.support.platform import TEACHER

# Everything here is plain http, and loading the certificates takes longer than a launch.
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def lti_command(server, *words):
    place = ["--data-dir", str(server.data_dir), "--database-url", server.settings.get("database_url", "")]
    try:
        main(["lti", *words, *place])
    except SystemExit as ended:
        return ended.code


class Visitor(httpx.Client):
    def __init__(self, platform):
        super().__init__(base_url=platform.lab, trust_env=False, follow_redirects=True, timeout=60, verify=NO_TLS)
        self.platform = platform

    def form_for(self, user, roles, **more):
        to_the_platform = self.get(self.platform.link(user, roles, **more), follow_redirects=False)
        assert to_the_platform.status_code == 302, to_the_platform.text
        return self.platform.answer(dict(parse_qsl(urlsplit(to_the_platform.headers["location"]).query)))

    def send_form(self, form):
        return self.post("/lti/launch", data=form, headers={"Origin": self.platform.url})

    def launch(self, user, roles, **more):
        return self.send_form(self.form_for(user, roles, **more))

    def place(self, page):
        """Takes the lab's answer to a deep link back to the platform, and returns the item."""
        back, message = re.search(
            r'action="([^"]+)"><input type="hidden" name="JWT" value="([^"]+)"', page.text
        ).groups()
        self.post(unescape(back), data={"JWT": message}).raise_for_status()
        return self.platform.placed[-1]

    def set_homework(self, course="ml-101", **picks):
        chooser = self.launch("teacher", TEACHER, placing=True, course=course)
        form = {"title": "Week 1", "due": "2999-01-01T12:00", "tries": "2"} | picks
        return self.place(self.post(str(chooser.url).replace("/place?", "/set?"), data=form))

    @property
    def bearer(self):
        token = next(one.value for one in self.cookies.jar if one.name == "leaklab_token" and one.value)
        return {"Authorization": f"Bearer {token.partition('.')[0]}"}
