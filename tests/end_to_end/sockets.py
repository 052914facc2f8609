"""Stand-ins on loopback, for what a real server cannot be made to do."""

import contextlib
import socket
import socketserver
import threading


@contextlib.contextmanager
def serving(handle):
    """Gives a port on which `handle` gets each connection."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def answering(reply):
    def handle(client):
        client.recv(4096)
        client.sendall(reply)
        while client.recv(4096):
            pass

    return serving(handle)


class Delayer:
    """Relays to a gateway. It keeps back the first call that holds `mark`, until `deliver`."""

    def __init__(self, port, mark):
        self.address, self.mark, self.held = ("127.0.0.1", port), mark, None

    def __call__(self, client):
        with socket.create_connection(self.address) as server:
            threading.Thread(target=self.answer, args=(server, client), daemon=True).start()
            while data := client.recv(1 << 20):
                if self.held is None and self.mark in data:
                    self.held = data
                else:
                    server.sendall(data)

    @staticmethod
    def answer(server, client):
        with contextlib.suppress(OSError):
            while data := server.recv(1 << 20):
                client.sendall(data)

    def deliver(self):
        with socket.create_connection(self.address) as server:
            server.sendall(self.held)
            return server.recv(4096)
