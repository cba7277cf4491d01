"""Running the product as a user without privileges."""
import pwd
from pathlib import Path

from product import IS_ROOT

USER = pwd.getpwnam("daemon")
AS_USER = (["setpriv", f"--reuid={USER.pw_uid}", f"--regid={USER.pw_gid}", "--clear-groups"]
           if IS_ROOT else [])
IN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc"]

PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
USERS_LEVEL = "process" if PARANOIA <= 2 else "sampled"


def as_sudoer(directory):
    """The words that run a command as USER, with a right to sudo that only its mounts grant."""
    sudoers = directory / "sudoers"
    sudoers.write_text(f"{USER.pw_name} ALL=(ALL) NOPASSWD: ALL\n")
    sudoers.chmod(0o440)
    return ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/sudoers && exec "$@"',
            sudoers, *AS_USER]
