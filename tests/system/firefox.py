"""Firefox behind Selenium's interface. Debian has no geckodriver, so this speaks Marionette."""
import contextlib
import json
import socket
import subprocess

from selenium import webdriver

from product import wait_until

COMMANDS = {
    "newSession": "NewSession", "get": "Navigate", "refresh": "Refresh", "goBack": "Back",
    "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "findElement": "FindElement", "clickElement": "ElementClick", "actions": "PerformActions",
    "getElementText": "GetElementText", "getElementRect": "GetElementRect",
    "sendKeysToElement": "ElementSendKeys", "setWindowRect": "SetWindowRect",
}
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}


class Marionette:
    """Each message is its length, a colon and JSON."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        parameters = {} if command == "newSession" else parameters
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result if "value" in (result or {}) else {"value": result}


@contextlib.contextmanager
def start_firefox(profile):
    (profile / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", profile],
                          env={"HOME": profile, "PATH": "/usr/bin:/bin"},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            number = int(wait_until(lambda: port.exists() and port.read_text()))
            with socket.create_connection(("127.0.0.1", number)) as connection:
                browser = webdriver.Remote(Marionette(connection.makefile("rwb")),
                                           options=webdriver.FirefoxOptions())
                browser.set_window_size(1400, 1000)
                yield browser
        finally:
            process.terminate()
