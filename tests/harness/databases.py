"""Real database servers on loopback, which a test starts, breaks and mends.

    database = cleanup.enter_context(PostgreSQL(tls=True))

Each SQL server has the database "shop", which the user "clerk" owns. A server keeps its port while it is stopped.
"""

import contextlib
import inspect
import os
import shutil
import signal
import socket
import tempfile
from pathlib import Path

from harness.java import digest, jars, jdk
from harness.paths import CACHE
from harness.product import Child
from harness.tools import check_call, eventually, once
from harness.upstream import certificate

HOST = "127.0.0.1"
DATABASE, USER, PASSWORD = "shop", "clerk", "hunter2"

POSTGRESQL_DRIVER = "org.postgresql:postgresql:42.7.7"
MARIADB_DRIVER = "org.mariadb.jdbc:mariadb-java-client:3.5.3"
MYSQL_DRIVER = "com.mysql:mysql-connector-j:9.3.0"
H2_DRIVER = "com.h2database:h2:2.2.224"


class Server(contextlib.ExitStack):
    """A subclass gives command(), and READY, which the server logs once it listens."""

    READY = ""
    STOP_SIGNAL = signal.SIGKILL
    host, database, user, password = HOST, DATABASE, USER, PASSWORD

    def __init__(self, tls=False):
        super().__init__()
        self.certificate, self.key = certificate() if tls else (None, None)
        self.child = None

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            # A socket that is bound and does not listen keeps the port from other tests, and refuses connects.
            reservation = self.enter_context(socket.socket())
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind((HOST, 0))
            self.port = reservation.getsockname()[1]
            self.data = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="leasewatch-test-")))
            self.prepare()
            self.callback(self.stop)
            self.start()
            on_failure.pop_all()
        return self

    def prepare(self):
        """Fills the data directory."""

    def start(self):
        # Some servers log to their standard output.
        self.child = Child(["sh", "-c", 'exec "$@" >&2', "sh", *self.command()])

        def ready():
            assert self.child.process.poll() is None, self.child.log()
            return self.READY in self.child.log()

        eventually(ready, 120, self.child.log)

    def stop(self):
        """Ends the server as a crash would: its connections close, and new ones are refused."""
        if self.child:
            with self.child as child:
                self.wake()
                child.process.send_signal(self.STOP_SIGNAL)
                child.wait()
            self.child = None

    def restart(self):
        self.stop()
        self.start()

    def silence(self):
        """Freezes the server until wake(). The kernel still accepts connects and data, and nothing answers."""
        self.signal(signal.SIGSTOP)

    def wake(self):
        self.signal(signal.SIGCONT)

    def signal(self, number):
        self.child.process.send_signal(number)
        with contextlib.suppress(FileNotFoundError):
            for worker in Path(f"/proc/{self.child.pid}/task/{self.child.pid}/children").read_text().split():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(worker), number)

    def copy_template(self, program, create):
        """Copies a data directory that create(directory) makes once for each release of the program."""
        name = f"{program.name}-{digest(check_call([program, '--version']), inspect.getsource(create))}"
        shutil.copytree(once(CACHE / "databases" / name, create), self.data, dirs_exist_ok=True)


class PostgreSQL(Server):
    READY = "ready to accept connections"
    # Each worker is in a session of its own, so the server has to end them.
    STOP_SIGNAL = signal.SIGQUIT
    driver = POSTGRESQL_DRIVER

    def __init__(self, tls=False, **settings):
        """Settings are those of postgresql.conf."""
        super().__init__(tls)
        self.settings = {"fsync": "off", "autovacuum": "off", "jit": "off", "shared_buffers": "8MB"} | settings
        if tls:
            self.settings |= {"ssl": "on", "ssl_cert_file": self.certificate, "ssl_key_file": self.key}
        self.tools = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), key=lambda path: int(path.parts[4])).parent

    @property
    def jdbc_url(self):
        mode = "require" if self.certificate else "disable"
        return f"jdbc:postgresql://{HOST}:{self.port}/{DATABASE}?user={USER}&password={PASSWORD}&sslmode={mode}"

    @property
    def url(self):
        """For libpq and the Python drivers."""
        mode = "require" if self.certificate else "disable"
        return f"postgresql://{USER}:{PASSWORD}@{HOST}:{self.port}/{DATABASE}?sslmode={mode}"

    def tool(self, name):
        # PostgreSQL refuses to run as root, so root becomes someone else in a user namespace.
        as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
        return [*as_user, self.tools / name]

    def prepare(self):
        def create(directory):
            small = ["--no-sync", "--wal-segsize=1", "--locale=C", "--encoding=UTF8"]
            check_call([*self.tool("initdb"), *small, "--username=admin", directory])
            (directory / "pg_hba.conf").write_text(f"host all admin {HOST}/32 trust\nhost all all {HOST}/32 password\n")
            script = f"CREATE USER {USER} PASSWORD '{PASSWORD}'\nCREATE DATABASE {DATABASE} OWNER {USER}\n"
            check_call([*self.tool("postgres"), "--single", "-F", "-D", directory, "postgres"], input=script)

        self.copy_template(self.tools / "postgres", create)

    def command(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [*self.tool("postgres"), "-D", self.data, "-h", HOST, "-p", self.port, "-k", "", *settings]

    def psql(self, user):
        return [self.tools / "psql", "-XqAt", "-vON_ERROR_STOP=1", f"postgresql://{user}@{HOST}:{self.port}/{DATABASE}"]

    def sql(self, statement, admin=False):
        """Runs a statement, and returns its rows as lines."""
        return check_call([*self.psql("admin" if admin else f"{USER}:{PASSWORD}"), "-c", statement]).splitlines()

    @contextlib.contextmanager
    def transaction(self, statement):
        """Another client's transaction, which has run this statement and holds its locks until the block ends."""
        with Child(self.psql("admin")) as session:
            print(f"BEGIN; {statement}; SELECT 'holding';", file=session.process.stdin, flush=True)
            assert "holding\n" in iter(session.process.stdout.readline, ""), session.log()
            yield

    def sessions(self, where="true"):
        """How many connections of the user match a condition on pg_stat_activity."""
        return int(self.sql(f"SELECT count(*) FROM pg_stat_activity WHERE usename = '{USER}' AND {where}", True)[0])

    def disconnect(self):
        """Ends every connection of the user."""
        self.sql(f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = '{USER}'", True)

    def fill(self, room=0):
        """Ends the user's connections, and refuses all but `room` new ones with SQLState 53300 until make_room()."""
        self.sql(f"ALTER DATABASE {DATABASE} CONNECTION LIMIT {room}", True)
        self.disconnect()

    def make_room(self):
        self.sql(f"ALTER DATABASE {DATABASE} CONNECTION LIMIT -1", True)


class MariaDB(Server):
    READY = "ready for connections"
    PROGRAM = Path("/usr/sbin/mariadbd")
    SMALL = ("--no-defaults", "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--skip-name-resolve")
    driver = MARIADB_DRIVER

    @property
    def jdbc_url(self):
        mode = "trust" if self.certificate else "disable"
        return f"jdbc:mariadb://{HOST}:{self.port}/{DATABASE}?user={USER}&password={PASSWORD}&sslMode={mode}"

    @property
    def mysql_jdbc_url(self):
        """For MYSQL_DRIVER."""
        mode = "REQUIRED" if self.certificate else "DISABLED"
        return f"jdbc:mysql://{HOST}:{self.port}/{DATABASE}?user={USER}&password={PASSWORD}&sslMode={mode}"

    def server(self, directory):
        return [self.PROGRAM, *self.SMALL, f"--datadir={directory}", *(["--user=root"] if os.geteuid() == 0 else [])]

    def prepare(self):
        def create(directory):
            directory.mkdir()
            # mariadb-install-db needs the client's package, and does no more than this.
            (tables,) = Path("/usr/share").glob("m*/m*_system_tables.sql")
            script = f"CREATE DATABASE mysql;\nUSE mysql;\n{tables.read_text()}\nFLUSH PRIVILEGES;\n"
            script += f"CREATE DATABASE {DATABASE};\nGRANT ALL ON {DATABASE}.* TO {USER} IDENTIFIED BY '{PASSWORD}';\n"
            check_call([*self.server(directory), "--bootstrap"], input=script)

        self.copy_template(self.PROGRAM, create)

    def command(self):
        tls = [f"--ssl-cert={self.certificate}", f"--ssl-key={self.key}"] if self.certificate else []
        address = [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.data}/socket"]
        return [*self.server(self.data), *address, *tls]


class H2(Server):
    """H2 in a JVM of its own, over plain TCP. Its data does not outlive stop()."""

    READY = "TCP server running"
    driver = H2_DRIVER

    def __init__(self):
        super().__init__(tls=False)

    @property
    def jdbc_url(self):
        return f"jdbc:h2:tcp://{HOST}:{self.port}/mem:{DATABASE};DB_CLOSE_DELAY=-1;USER={USER};PASSWORD={PASSWORD}"

    def command(self):
        java = [jdk() / "bin" / "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Dh2.bindAddress={HOST}"]
        server = ["org.h2.tools.Server", "-tcp", "-tcpPort", self.port, "-ifNotExists", "-baseDir", self.data]
        return [*java, "-cp", *jars(H2_DRIVER), *server]


class Redis(Server):
    """It asks for no password. Its data does not outlive stop()."""

    READY = "Ready to accept connections"

    @property
    def url(self):
        return f"{'rediss' if self.certificate else 'redis'}://{HOST}:{self.port}"

    def command(self):
        port = ["--port", self.port]
        if self.certificate:
            files = ["--tls-cert-file", self.certificate, "--tls-key-file", self.key]
            port = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no", *files]
        return ["redis-server", "--bind", HOST, *port, "--dir", self.data, "--save", ""]

    def call(self, *words):
        """Runs a command, and returns its reply as lines."""
        tls = ["--tls", "--cacert", self.certificate] if self.certificate else []
        return check_call(["redis-cli", "-h", HOST, "-p", self.port, *tls, *words]).splitlines()
