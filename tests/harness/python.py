"""Python interpreters with the pools' libraries installed, and the programs that use them."""

import hashlib
import shutil
from dataclasses import dataclass

from harness.databases import PostgreSQL, Redis
from harness.paths import CACHE, PROGRAMS
from harness.product import Run
from harness.stage import THRESHOLD_S
from harness.tools import POLITELY, check_call, conda_prefix, once
from harness.upstream import Upstream

SOURCES = PROGRAMS / "python"
SYSTEM = "/usr/bin/python3"
# Packages are installed uncompiled, so where this is set, each start would spend seconds on compiling them.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}

POOLS = (
    "sqlalchemy[asyncio]==2.1.10",
    "psycopg2-binary==2.9.13",
    "psycopg[binary]==3.3.11",
    "psycopg-pool==3.3.4",
    "asyncpg==0.32.0",
    "redis==8.2.1",
    "urllib3==2.8.1",
    "requests==2.34.2",
    "httpcore==1.0.9",
    "httpx==0.29.0",
    "aiohttp==3.14.5",
    "gevent==26.9.0",
)
FRAMEWORKS = (
    "fastapi==0.170.9",
    "uvicorn==0.58.0",
    "flask==3.1.3",
    "gunicorn==27.0.1",
    "django==5.2.20",
    "boto3==1.45.11",
    "pytest==9.2.0",
)
OTHERS = ("httpx2==2.18.4", "httpcore2==2.18.4", "redis==8.2.1", "trio==0.35.0", "eventlet==0.41.4")
MIDDLE_POOLS = (
    "sqlalchemy[asyncio]==2.0.36",
    "psycopg2-binary==2.9.10",
    "psycopg[binary]==3.2.3",
    "psycopg-pool==3.2.4",
    "asyncpg==0.29.0",
    "redis==5.2.1",
    "urllib3==2.0.7",
    "requests==2.31.0",
    "httpcore==1.0.2",
    "httpx==0.26.0",
    "aiohttp==3.10.11",
)
OLDEST_POOLS = (
    "sqlalchemy[asyncio]==1.4.54",
    "psycopg2-binary==2.9.10",
    "psycopg[binary]==3.1.20",
    "psycopg-pool==3.1.9",
    "asyncpg==0.27.0",
    "redis==4.5.5",
    "urllib3==1.26.20",
    "requests==2.28.2",
    "httpcore==0.16.3",
    "httpx==0.23.3",
    "aiohttp==3.8.6",
)

HTTP_CLIENTS = ("Urllib3", "Httpx", "HttpxAsync", "Aiohttp")
SQL_CLIENTS = ("Sqlalchemy", "SqlalchemyAsync", "Psycopg", "PsycopgAsync", "Asyncpg")
CLIENTS = (*HTTP_CLIENTS, *SQL_CLIENTS, "Redis", "RedisAsync")


def interpreter(*conda_packages):
    """The system's, or one from conda-forge, as for "python=3.13"."""
    return conda_prefix(*conda_packages) / "bin" / "python" if conda_packages else SYSTEM


def musl_interpreter():
    """The system's release, built for musl from Debian's source. Like Alpine's, it is a shared library."""
    release = check_call([SYSTEM, "-c", "import sys; print('python%d.%d' % sys.version_info[:2])"]).strip()

    def build(directory):
        (directory / "lists" / "partial").mkdir(parents=True)
        wanted = ["--format", "deb-src $(REPO_URI) $(RELEASE) main", "Identifier: Packages", "Label: Debian"]
        (directory / "sources.list").write_text(check_call(["apt-get", "indextargets", *wanted]).splitlines()[0])
        places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}
        apt = ["apt-get", "-qq", *(f"-oDir::{name}={directory / place}" for name, place in places.items())]
        check_call([*apt, "update"])
        check_call([*apt, "source", "--download-only", release], cwd=directory)
        check_call(["tar", "-xf", *directory.glob("*.orig.tar.?z"), "--strip-components=1"], cwd=directory)
        # musl's default stack is too small for CPython's threads.
        link = f"-Wl,-rpath,{directory},-z,stack-size={8 << 20}"
        # With every module built in, nothing looks among glibc's headers and libraries.
        settings = ["CC=musl-gcc", "OPT=-O0 -DNDEBUG", "MODULE_BUILDTYPE=static", f"LDFLAGS={link}"]
        # That wrapper gives glibc's name for the platform, and configure wants the same.
        machine = check_call(["musl-gcc", "-dumpmachine"]).strip()
        options = ["--enable-shared", "--with-pkg-config=no", "--disable-test-modules", f"--build={machine}"]
        check_call([*POLITELY, "./configure", *options, *settings], cwd=directory)
        shutil.copy(directory / "Modules" / "Setup.stdlib", directory / "Modules" / "Setup.local")
        check_call([*POLITELY, "make", "-j2", "python", "pybuilddir.txt"], cwd=directory)

    return once(CACHE / "python" / f"{release}-musl", build) / "python"


def environment(packages=POOLS + FRAMEWORKS, base=SYSTEM):
    """The `bin` directory of a virtual environment that has these packages."""

    def create(directory):
        check_call([base, "-m", "venv", directory])
        check_call([*POLITELY, directory / "bin" / "pip", "install", "--quiet", "--no-compile", *packages])

    name = hashlib.sha256(repr((str(base), packages)).encode()).hexdigest()[:16]
    return once(CACHE / "python" / name, create) / "bin"


def line_of(file, marker):
    """The one line that ends in a comment such as `# site: leak`."""
    lines = (SOURCES / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"# {marker}")]
    return number


def assert_at(frame, file, marker):
    assert frame, f"no frame for {marker}"
    assert (frame["file"], frame["line"]) == (file, line_of(file, marker)), frame


def peer_for(client):
    return PostgreSQL() if client in SQL_CLIENTS else Redis() if client.startswith("Redis") else Upstream()


@dataclass
class PythonStage:
    stack: object
    bin: object = None

    def tool(self, name="python"):
        return (self.bin or environment()) / name

    def run(self, command, env=None, threshold_s=THRESHOLD_S):
        """A program under `leasewatch run`, in the directory of the sources."""
        flags = ["--abandoned-after", f"{threshold_s}s", "--no-kernel"]
        return self.stack.enter_context(Run(command, flags, KEEP_BYTECODE | (env or {}), cwd=SOURCES))

    def incident(self, scenario, client, peer=None, env=None, **options):
        """A scenario of incidents.py, against a peer of its own unless it is given one."""
        python = self.tool()
        peer = peer or self.stack.enter_context(peer_for(client))
        words = [scenario, client, peer.url, *(f"{name}={value}" for name, value in options.items())]
        skipped = {"LEASEWATCH_SKIP_PACKAGES": "clients.,driver."}
        return self.run([python, "incidents.py", *words], skipped | (env or {}))
