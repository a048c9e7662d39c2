"""Runs a command with no way out, and prints as JSON how it ended and each connection that it attempted.

python offline.py [--namespace] COMMAND...

Every proxy variable names a loopback server that answers nothing. With --namespace this must itself be running in a new
Linux network namespace, whose counters then also show the attempts that ignore those variables, DNS included.
"""

import json
import os
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

_UNSHARE = ["unshare", "--map-root-user", "--net"]
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_COUNTERS = ("IpOutNoRoutes", "Ip6OutNoRoutes", "IpOutRequests", "Ip6OutRequests")


def run_offline(command, folder, environment):
    """In a network namespace where the system allows one. Returns the exit status, the output and the attempts."""
    witness = [sys.executable, __file__]
    if shutil.which("unshare") and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0:
        witness = [*_UNSHARE, *witness, "--namespace"]
    return json.loads(subprocess.check_output([*witness, *map(str, command)], cwd=folder, env=environment))


class _Witness(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.attempts.append(self.rfile.readline(200).decode("latin-1").strip())


def _start_loopback():
    import fcntl  # Windows has none

    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _packets():
    """How many packets the namespace has sent, or found no route for."""
    names, values = (line.split()[1:] for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    counts = {f"Ip{name}": value for name, value in zip(names, values, strict=True)}
    if (version_6 := Path("/proc/net/snmp6")).exists():
        counts.update(line.split() for line in version_6.read_text().splitlines())
    return [f"{name}: {counts[name]}" for name in _COUNTERS if int(counts.get(name, 0))]


def _main(arguments):
    if in_namespace := arguments[0] == "--namespace":
        _start_loopback()
    with socketserver.TCPServer(("127.0.0.1", 0), _Witness) as proxy:
        proxy.attempts = []
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            environment[name] = environment[name.upper()] = f"http://127.0.0.1:{proxy.server_address[1]}"
        done = subprocess.run(arguments[in_namespace:], env=environment, capture_output=True)
        proxy.shutdown()
    output = (done.stdout + done.stderr).decode(errors="replace")
    print(json.dumps([done.returncode, output, proxy.attempts + (_packets() if in_namespace else [])]))


if __name__ == "__main__":
    _main(sys.argv[1:])
