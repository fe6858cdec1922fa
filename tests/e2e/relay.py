"""Carries TCP connections from a listener in another network namespace to a loopback port."""

import contextlib
import select
import socket
import threading


def _carry(client, port):
    with (
        contextlib.suppress(OSError),
        client,
        socket.create_connection(("127.0.0.1", port)) as server,
    ):
        other = {client: server, server: client}
        while True:
            for source in select.select(list(other), [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                other[source].sendall(data)


def _accept(listener, port):
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_carry, args=(listener.accept()[0], port), daemon=True).start()


@contextlib.contextmanager
def relay(listener, port):
    """Accepts for the length of the block. A connection lasts until either end closes it."""
    thread = threading.Thread(target=_accept, args=(listener, port), daemon=True)
    thread.start()
    try:
        yield
    finally:
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()
