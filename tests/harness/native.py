"""The native test programs, which CMake builds, and the libcurls that they run on."""

import contextlib
import os
import socket
import subprocess

from harness.paths import BUILD, PROGRAMS, SHIM
from harness.product import Child, Run
from harness.tools import conda_prefix, eventually
from harness.upstream import certificate

NATIVE = BUILD / "tests" / "programs" / "native"
SOURCES = PROGRAMS / "native"
CURRENT_LIBCURL = "8.23.0"


def libcurl_environment(build):
    """What makes a program run on "debian" or "current" libcurl."""
    if build == "debian":
        return {}
    return {"LD_LIBRARY_PATH": str(conda_prefix(f"libcurl={CURRENT_LIBCURL}") / "lib")}


def command(stage, program, scenario, **options):
    return [NATIVE / program, scenario, *stage.arguments(**options)]


def start(stage, program, scenario, env=None, **options):
    """A scenario under `leasewatch run`."""
    return watch(stage, command(stage, program, scenario, **options), env)


def watch(stage, words, env=None):
    """A command under `leasewatch run`. The environment is the command's alone."""
    settings = [f"{name}={value}" for name, value in (env or {}).items()]
    return stage.stack.enter_context(Run(["env", *settings, *words], stage.flags()))


def output_of(words, env=None, preload=False):
    """The exit status and both outputs of a command."""
    env = os.environ | (env or {}) | ({"LD_PRELOAD": str(SHIM)} if preload else {})
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, stdin=subprocess.DEVNULL, env=env, timeout=120
    )
    return done.returncode, done.stdout, done.stderr


def assert_site(holder, source, marker, function):
    """That a finding, or a group of holders or waiters, names the line that ends in `// MARKER`."""
    lines = source.read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if text.endswith(f"// {marker}"))
    assert holder["site"] == {"function": function, "file": source.name, "line": line}, holder


class Http2Upstream(contextlib.ExitStack):
    """nghttpd on loopback, over TLS."""

    def __init__(self, directory):
        super().__init__()
        (directory / "folder").mkdir()
        for name in ("private-path", "folder/index.html"):
            (directory / name).write_text("hello")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate, key = certificate()
        words = ["/usr/sbin/nghttpd", "--address=127.0.0.1", "--htdocs", directory, self.port, key, self.certificate]
        server = self.enter_context(Child(words))
        eventually(self.listens, describe=server.log)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
