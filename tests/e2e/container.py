"""Becomes the scheduler, in the surroundings that a kubelet would give it.

Run inside new mount and network namespaces, as their root:
    container.py CHANNEL-FD SECRETS-FOLDER UID PROGRAM ARGUMENT...

The namespace has only loopback, so the Deployment's `:8080` is open to nobody. Sockets made here
are the one way in and out. They go back over the channel: first the listener behind
KUBERNETES_SERVICE_HOST, then one unconnected socket for each of the pod's two probes.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

SECRETS = Path("/var/run/secrets/kubernetes.io/serviceaccount")
# The program's own folder may be closed to the pod's user.
ENTRYPOINT = "/var/run/muster"
INHERITED = ("PATH", "G_SLICE", "G_DEBUG", "ASAN_OPTIONS", "UBSAN_OPTIONS")


def set_up_network(channel: int) -> None:
    ip = shutil.which("ip") or "/usr/sbin/ip"
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    sockets = [socket.create_server(("127.0.0.1", 443)), socket.socket(), socket.socket()]
    with socket.socket(fileno=channel) as parent:
        socket.send_fds(parent, [b"."], [each.fileno() for each in sockets])


def set_up_files(secrets: str, program: str) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/var/run"], check=True)
    SECRETS.mkdir(parents=True)
    subprocess.run(["mount", "--bind", secrets, SECRETS], check=True)
    shutil.copy(program, ENTRYPOINT)
    subprocess.run(["mount", "-o", "remount,bind,ro", "/"], check=True)


def as_user(uid: str) -> list[str]:
    """A user namespace that maps only root has no other user to become, but can nest one."""
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        return ["unshare", f"--map-user={uid}", f"--map-group={uid}"]
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", "--no-new-privs"]


def main(channel: str, secrets: str, uid: str, program: str, *arguments: str) -> None:
    os.umask(0o022)
    set_up_network(int(channel))
    set_up_files(secrets, program)
    os.chdir("/")
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "443"}
    argv = [*as_user(uid), ENTRYPOINT, *arguments]
    os.execvpe(argv[0], argv, environment)


if __name__ == "__main__":
    main(*sys.argv[1:])
