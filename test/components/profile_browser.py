"""One page in headless Chromium, driven through its debugging pipe. It reaches no network."""
import base64
import json
import os
import subprocess
from pathlib import Path

KEYS = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self):
        (theirs_in, self.requests), (replies, theirs_out) = os.pipe(), os.pipe()
        command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                   "--disable-background-networking", "--disable-component-update", "--disable-sync",
                   "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=browser",
                   "--remote-debugging-pipe"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{theirs_in} 4>&{theirs_out}', "-"] + command,
            pass_fds=(theirs_in, theirs_out), stderr=subprocess.DEVNULL)
        os.close(theirs_in)
        os.close(theirs_out)
        self.replies, self.buffer, self.count, self.session, self.events = replies, b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(domain + ".enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.close(self.requests)
        self.process.wait()

    def receive(self):
        while b"\0" not in self.buffer:
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.buffer += more
        text, self.buffer = self.buffer.split(b"\0", 1)
        message = json.loads(text)
        self.events.append(message.get("method"))
        assert self.events[-1] != "Runtime.exceptionThrown" and "error" not in message, message
        if self.events[-1] == "Network.requestWillBeSent":
            assert message["params"]["type"] == "Document", message
        return message

    def call(self, method, **params):
        self.count += 1
        request = dict(self.session, id=self.count, method=method, params=params)
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.count:
            pass
        return message["result"]

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def until(self, event, method, **params):
        self.events.clear()
        self.call(method, **params)
        while event not in self.events:
            self.receive()

    def open(self, path):
        self.until("Page.loadEventFired", "Page.navigate", url=Path(path).resolve().as_uri())

    def back(self):
        """Returns to another page."""
        self.until("Page.frameNavigated", "Runtime.evaluate", expression="history.back()")
        self.run("new Promise(done => document.readyState === 'complete' ? done() : onpageshow = () => done())")

    def settle(self):
        self.run("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def look(self, width, theme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "light" if theme == "light" else "dark"},
            {"name": "forced-colors", "value": "active" if theme == "forced" else "none"}])
        self.settle()

    def press(self, key):
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEYS[key])

    def changing_address(self, action):
        self.run("void (window.changed = new Promise(done => addEventListener('hashchange', () => done(), {once: true})))")
        action()
        self.run("changed")

    def text(self, selector):
        return self.run(f"document.querySelector({json.dumps(selector)}).innerText")

    def rows(self, selector):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector + ' tbody tr')})]"
                        ".map(row => [...row.cells].map(cell => cell.innerText))")

    def photograph(self, path):
        width, height = self.run("[innerWidth, document.documentElement.scrollHeight]")
        shot = self.call("Page.captureScreenshot", captureBeyondViewport=True,
                         clip=dict(x=0, y=0, width=width, height=height, scale=1))
        Path(path).write_bytes(base64.b64decode(shot["data"]))
