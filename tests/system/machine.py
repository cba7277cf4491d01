"""Programs and LTTng daemons of several users, to attach to."""
import re
import shutil
import signal
import subprocess
from pathlib import Path

from emitter import EMITTER, Emitter, descendants
from product import run, wait_until

USER = 40000


class Machine:
    """Runs programs with a /dev/shm and a /run of their own, away from any real system daemon."""

    def __init__(self, prefix, home):
        self.prefix, self.home, self.started = prefix, home, []
        shutil.copy(EMITTER, home)
        script = "mount -t tmpfs none /dev/shm && mount -t tmpfs none /run && exec cat"
        self.holder = subprocess.Popen(["unshare", "--mount", "sh", "-c", script],
                                       stdin=subprocess.PIPE)
        wait_until(lambda: Path(f"/proc/{self.holder.pid}/comm").read_text() == "cat\n")

    def command(self, user, *words):
        return [str(word) for word in (
            "nsenter", f"--target={self.holder.pid}", "--mount", f"--setuid={user}",
            f"--setgid={user}", "env", "-i", "PATH=/usr/bin:/bin", f"HOME={self.home}",
            f"LD_LIBRARY_PATH={self.prefix}/lib", *words)]

    def emitter(self, user=USER, markers="on"):
        command = self.command(user, f"CVMARKERS={markers}", self.home / "emitter")
        self.started.append(Emitter(command))
        return self.started[-1]

    def attach(self, emitter, out, user=0, flags=()):
        """Returns once the recording has begun."""
        command = self.command(user, self.prefix / "bin/cvviz", "record", "-o", out, "--pid",
                               emitter.pid, *flags)
        recorder = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.started.append(recorder)
        wait_until(lambda: any(out.glob("kernel/session_*")) or recorder.poll() is not None)
        recorder.family = descendants(recorder.pid)
        return recorder

    def start_daemon(self, user):
        daemon = subprocess.Popen(self.command(user, "lttng-sessiond", "--no-kernel", "--quiet"))
        self.started.append(daemon)
        wait_until(lambda: self.lttng(user, "list", status=None).returncode == 0)
        return daemon

    def lttng(self, user, *arguments, **options):
        return run(*self.command(user, "lttng", "--no-sessiond", *arguments), **options)

    def sessions(self, user):
        listed = self.lttng(user, "--mi=xml", "list").stdout
        return re.findall(r"<session><name>([^<]*)", listed)

    def leftovers(self):
        return list(Path(f"/proc/{self.holder.pid}/root/dev/shm").glob("cvviz-*"))

    def close(self):
        for process in [*reversed(self.started), self.holder]:
            process.send_signal(signal.SIGCONT)
            process.terminate()
            process.wait(timeout=30)


def detach(recorder):
    recorder.send_signal(signal.SIGINT)
    errors = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 0, errors
    return errors
