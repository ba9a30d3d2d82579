"""An HTTP/1.1 server on loopback that misbehaves to order, and counts its own connections.

The query says how to answer:
  status, size, type  the response's status, body length and content type
  delay               seconds before the answer
  gzip, chunked       how the body is sent
  close               send `Connection: close`
  redirect            answer 302 with this location
  idle_limit          close the connection after this many idle seconds
  hold=head or body   stop there until release()
  drop_once=KEY       the first time for each key, close with no answer
"""

import contextlib
import gzip
import random
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from harness.paths import BUILD
from harness.tools import check_call, once


def certificate():
    """A self-signed certificate for loopback, and its key."""

    def create(directory):
        directory.mkdir()
        names = "subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost"
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", directory / "key.pem"]
        subject = ["-subj", "/CN=127.0.0.1", "-addext", names, "-days", "3650"]
        check_call(["openssl", "req", "-x509", *key, *subject, "-out", directory / "certificate.pem"])

    directory = once(BUILD / "certificate", create)
    return directory / "certificate.pem", directory / "key.pem"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self.rfile.readline().split(b";")[0].strip() or b"0", 16):
            self.rfile.read(size + 2)
        self.rfile.readline()

    def do_GET(self):
        server = self.server
        self.read_body()
        query = server.defaults | dict(parse_qsl(urlsplit(self.path).query))
        with server.lock:
            server.requests += 1
            if (key := query.get("drop_once")) and key not in server.dropped:
                server.dropped.add(key)
                self.close_connection = True
                return
        time.sleep(float(query.get("delay", 0)))
        if query.get("hold") == "head":
            server.released.wait()
        self.answer(query)
        self.wfile.flush()
        if "idle_limit" in query:
            self.connection.settimeout(float(query["idle_limit"]))

    do_POST = do_PUT = do_GET

    def answer(self, query):
        body = random.Random(0).randbytes(int(query.get("size", 300)))
        self.send_response(int(query.get("status", 302 if "redirect" in query else 200)))
        if "redirect" in query:
            self.send_header("Location", query["redirect"])
        self.send_header("Content-Type", query.get("type", "application/octet-stream"))
        if "gzip" in query:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        if "close" in query:
            self.send_header("Connection", "close")
        if "chunked" not in query and query.get("hold") != "body":
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(body), body))
        if query.get("hold") == "body":
            self.wfile.flush()
            self.server.released.wait()
        self.wfile.write(b"0\r\n\r\n")


class Upstream(ThreadingHTTPServer):
    request_queue_size = 2048

    def __init__(self, tls=False, host="127.0.0.1"):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), Handler)
        authority = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if tls else 'http'}://{authority}:{self.server_port}"
        self.certificate = certificate()[0] if tls else None
        self.tls = None
        if tls:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(*certificate())
        self.defaults = {}  # for what a query leaves out; a test may change them at any time
        self.lock = threading.Lock()
        self.released = threading.Event()
        self.dropped = set()
        self.open = set()
        self.requests = self.accepted = self.closed = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_bind(self):
        # The base class would look the address's name up.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def finish_request(self, connection, client_address):
        with self.lock:
            self.accepted += 1
        try:
            with contextlib.suppress(OSError, ValueError):
                if self.tls:
                    connection = self.tls.wrap_socket(connection, server_side=True)
                self.open.add(connection)
                Handler(connection, client_address, self)
        finally:
            self.open.discard(connection)
            connection.close()
            with self.lock:
                self.closed += 1

    def release(self):
        self.released.set()

    def close_connections(self):
        for connection in list(self.open):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.release()
        self.shutdown()
        self.close_connections()
        self.server_close()


class FullBacklog(contextlib.ExitStack):
    """A listener on loopback that leaves every SYN unanswered."""

    certificate = None

    def __init__(self):
        super().__init__()
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        self.enter_context(socket.create_connection(listener.getsockname()))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
