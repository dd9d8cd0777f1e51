"""Run as `client.py SOCKET ARGUMENTS`, it does what `python ARGUMENTS` would, in a process that the server forks."""

import json
import os
import signal
import socket
import sys

if __name__ == "__main__":
    _, address, *arguments = sys.argv
    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    socket.send_fds(server, [b"\0"], [0, 1, 2])
    passed_on = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, passed_on)  # They must follow the request.
    for number in passed_on:
        signal.signal(number, lambda number, _: server.sendall(bytes([number])))
    server.sendall(json.dumps([arguments, dict(os.environ), os.getcwd()]).encode() + b"\n")  # noqa: PTH109
    signal.pthread_sigmask(signal.SIG_UNBLOCK, passed_on)
    if (code := int(server.makefile().readline())) < 0:
        if code != -signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)
