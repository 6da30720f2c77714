"""WebKit and Firefox, as Debian ships them. Each can open a page, run a script and move the mouse."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import websocket
from selenium import webdriver
from selenium.webdriver.remote.command import Command

from tests.support.browsing import skip_or_fail
from tests.support.server import wait_until

WIDTH, HEIGHT = 1366, 1000


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or skip_or_fail(f"No {names[0]} on PATH.")


@contextmanager
def running(command, log, **options):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class WebKit(ExitStack):
    def start(self, folder):
        driver, xvfb = program("WebKitWebDriver"), program("Xvfb")
        options = webdriver.WebKitGTKOptions()
        options.binary_location = program("MiniBrowser", *map(str, Path("/usr/lib").glob("*/webkit2gtk*/MiniBrowser")))
        options.add_argument("--automation")
        log = folder / "display.log"
        self.enter_context(running([xvfb, "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24"], log))
        display = wait_until(lambda: re.search(r"(?m)^(\d+)\n", log.read_text()))[1]
        service = webdriver.WebKitGTKService(driver, env=os.environ | {"DISPLAY": f":{display}", "HOME": str(folder)})
        options.add_argument(f"--geometry={WIDTH}x{HEIGHT}")
        self.driver = self.enter_context(webdriver.WebKitGTK(options, service))

    def open(self, address):
        self.driver.get(address)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def perform(self, actions):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": actions})


class Firefox(ExitStack):
    """Spoken to in WebDriver BiDi, because Debian has no geckodriver and Playwright needs a build of its own."""

    def start(self, folder):
        command = [program("firefox-esr", "firefox"), "--headless", "--profile", folder, "--remote-debugging-port=0"]
        log = folder / "firefox.log"
        self.enter_context(running(command, log, env=os.environ | {"HOME": str(folder)}))
        address = wait_until(lambda: re.search(r"listening on (ws://\S+)\n", log.read_text()), 120)[1]
        self.socket, self.ids = websocket.create_connection(f"{address}/session", 120, suppress_origin=True), count(1)
        self.callback(self.socket.close)
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": WIDTH, "height": HEIGHT})

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, address):
        self.send("browsingContext.navigate", context=self.tab, url=address, wait="complete")

    def evaluate(self, expression):
        script = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        answer = self.send("script.evaluate", target={"context": self.tab}, **script)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def perform(self, actions):
        self.send("input.performActions", context=self.tab, actions=actions)
