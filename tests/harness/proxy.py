"""A forward proxy for one upstream on loopback: it passes plain requests on, and opens tunnels."""

import contextlib
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer


def pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Relay(BaseRequestHandler):
    def handle(self):
        client = self.request
        if client.recv(8, socket.MSG_PEEK | socket.MSG_WAITALL) == b"CONNECT ":
            head = b""
            while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
                head += byte
            self.server.answering.wait()
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self.server.target) as upstream:
            for end in (client, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pump, args=(upstream, client), daemon=True).start()
            pump(client, upstream)


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target = ("127.0.0.1", upstream.server_port)
        self.port = self.server_address[1]
        self.answering = threading.Event()  # cleared, it leaves CONNECT unanswered
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()
