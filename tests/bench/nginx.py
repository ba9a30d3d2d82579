import contextlib
import socket
import tempfile
from pathlib import Path

from bench.measure import take_turns
from harness.product import Child
from harness.tools import eventually
from harness.upstream import certificate


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def nginx():
    """Serves /small (64 bytes), /medium (64 KiB) and /large (64 MiB) on loopback, from CPU 0. Yields its two URLs."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for file, size in [("medium", 64 << 10), ("large", 64 << 20)]:
            (root / file).write_bytes(bytes(size))
        plain, secure = free_port(), free_port()
        temporary = " ".join(
            f"{kind}_temp_path {root};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (root / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {root}/pid; events {{ worker_connections 4096; }}"
            f"http {{ access_log off; keepalive_requests 1000000000; keepalive_timeout 1h; {temporary}"
            f"server {{ listen 127.0.0.1:{plain} backlog=1024; listen 127.0.0.1:{secure} ssl; root {root};"
            f"ssl_certificate {certificate()[0]}; ssl_certificate_key {certificate()[1]};"
            f"location /small {{ return 200 {'x' * 64}; }} }} }}"
        )
        with Child(["/usr/sbin/nginx", "-e", "stderr", "-c", root / "nginx.conf"]) as server:
            take_turns(server.pid)
            eventually(lambda: listens(plain), describe=server.log)
            yield f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
