"""An LTTng daemon of the test's own, driven by the stock lttng command."""
import os
import signal
import subprocess

from product import IS_ROOT, NOBODY, run, wait_until


class Daemon:
    def __init__(self, home):
        self.trace = home / "trace"
        self.environment = {**os.environ, "LTTNG_HOME": str(home)}
        self.user = {"env": self.environment,
                     **({"user": NOBODY, "group": NOBODY} if IS_ROOT else {})}
        self.process = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"],
                                        start_new_session=True, **self.user)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.signal(signal.SIGCONT)
            self.process.terminate()
            self.process.wait()

    def lttng(self, *arguments, **options):
        return run("lttng", "--no-sessiond", "--group=none-such", *arguments, **self.user,
                   **options)

    def start_session(self, *event_options, channel=()):
        wait_until(lambda: self.lttng("list", status=None).returncode == 0)
        self.lttng("create", "plain", "--output", self.trace)
        self.lttng("enable-channel", "--userspace", "markers", *channel)
        self.lttng("enable-event", "--userspace", "-c", "markers", "cvmarkers:*", *event_options)
        self.lttng("start")

    def finish(self):
        self.lttng("destroy")
        return self.trace

    def signal(self, number):
        """Its consumer gets it too."""
        os.killpg(self.process.pid, number)
