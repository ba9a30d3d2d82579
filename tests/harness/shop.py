"""The Spring Boot service in tests/programs/shop, as a fat jar, and callers to load it with.

A ShopJvm is costly, so tests may share one. Each Shop in it is a new application with a database and an upstream of
its own. Its routes therefore have names of their own, and the findings of an earlier Shop do not count against it.
"""

import collections
import contextlib
import threading
import urllib.error

from harness.databases import POSTGRESQL_DRIVER, PostgreSQL
from harness.java import Programs, jdk
from harness.packaging import boot_jar
from harness.product import DIRECT, Agent, Conversation, Run, leasewatch
from harness.stage import QUICK_JVM, QUIET_S, THRESHOLD_S
from harness.tools import eventually
from harness.upstream import Upstream

BOOT_VERSION = "3.5.0"
POOL_SIZE = 10
SCHEMA = """
    CREATE TABLE product (id bigint PRIMARY KEY, stock int); INSERT INTO product VALUES (1, 1000000);
    CREATE TABLE search_cost (seconds float); INSERT INTO search_cost VALUES (0);
    CREATE TABLE audit (id serial)
"""


def shop_with(folders=(), coordinates=()):
    """The service, with more controllers in the package com.shop and the libraries that they need."""
    own = (
        f"org.springframework.boot:spring-boot-starter-web:{BOOT_VERSION}",
        f"org.springframework.boot:spring-boot-starter-data-jpa:{BOOT_VERSION}",
        "org.apache.httpcomponents.client5:httpclient5:5.4.4",
        "org.slf4j:slf4j-api:2.0.17",
        POSTGRESQL_DRIVER,
    )
    return Programs(("shop", *folders), (*own, *coordinates), release=17)


SHOP = shop_with()


class ShopJvm(contextlib.ExitStack):
    """The fat jar under `leasewatch run`, or with no shim until attach(). Virtual threads take JDK 25."""

    def __init__(self, programs=SHOP, preloaded=True, virtual=False, kernel=False, threshold_s=THRESHOLD_S):
        super().__init__()
        self.programs = programs
        self.flags = ["--abandoned-after", f"{threshold_s}s", *([] if kernel else ["--no-kernel"])]
        jar = boot_jar(programs, "com.shop.Shop", BOOT_VERSION, name="shop-1.0.0.jar")
        threads = ["-Dspring.threads.virtual.enabled=true"] if virtual else []
        java = jdk(25 if virtual else None) / "bin" / "java"
        command = [java, *QUICK_JVM, "-Xms256m", *threads, "-jar", jar]
        self.process = self.enter_context(Run(command, self.flags) if preloaded else Conversation(command))
        self.watcher = self.process if preloaded else None

    def attach(self):
        """Returns what `leasewatch attach` printed. An agent watches the JVM from then on."""
        done = leasewatch("attach", self.process.pid)
        assert done.returncode == 0, done.stderr
        self.watcher = self.enter_context(Agent("--pid", self.process.pid, *self.flags)).start_watching()
        return done.stdout

    def ask(self, command):
        self.process.send(command)
        return self.process.checkpoint()


class Load(contextlib.AbstractContextManager):
    """Callers that each repeat a request, with a pause between, until the block ends. They start one by one."""

    MOST_REQUESTS_EACH = 2000

    def __init__(self, get, callers, pause_s):
        self.statuses = collections.Counter()
        self.stopping = threading.Event()
        lock = threading.Lock()

        def call(delay_s):
            for _ in range(self.MOST_REQUESTS_EACH):
                if self.stopping.wait(delay_s):
                    return
                status, _ = get()
                with lock:
                    self.statuses[status] += 1
                delay_s = pause_s

        self.threads = [threading.Thread(target=call, args=(pause_s * n / callers,)) for n in range(callers)]
        for thread in self.threads:
            thread.start()

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()


class Shop(contextlib.ExitStack):
    """One life of the application, from start() to the end of the block."""

    def __init__(self, jvm, tls=False):
        super().__init__()
        self.jvm = jvm
        self.database = self.enter_context(PostgreSQL(tls))
        self.database.sql(SCHEMA)
        self.payments = self.enter_context(Upstream())
        self.route = f"jdbc:postgresql://127.0.0.1:{self.database.port}"

    def start(self, properties=()):
        """Properties are Spring's, as name=value."""
        own = [f"spring.datasource.url={self.database.jdbc_url}", f"payments.url={self.payments.url}"]
        self.port = self.jvm.ask(" --".join(["start", *own, *properties]))["port"]
        self.callback(self.jvm.ask, "stop")
        return self

    def get(self, path):
        """The status and the body."""
        try:
            with DIRECT.open(f"http://127.0.0.1:{self.port}{path}", timeout=120) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as failure:
            with failure:
                return failure.code, failure.read().decode()

    def call(self, path, times=1):
        """Requests that must succeed, one after another. Thirty give the routes a norm."""
        for _ in range(times):
            status, body = self.get(path)
            assert status == 200, body

    def load(self, path, callers=24, pause_s=0.5):
        """By default, a load that the pool carries with ease unless something holds its connections."""
        return Load(lambda: self.get(path), callers, pause_s)

    def set_search_cost(self, seconds):
        self.database.sql(f"UPDATE search_cost SET seconds = {seconds}")

    def stats(self):
        """HikariCP's own counts."""
        return self.jvm.ask("stats")

    def await_stats(self, wanted):
        eventually(lambda: wanted(self.stats()), describe=lambda: str(self.stats()))

    def collect_garbage(self):
        self.jvm.ask("gc")

    def await_finding(self, *kinds, wanted=lambda finding: True, route=None):
        """An active finding of one of these kinds, on the database's route unless another is given."""

        def matches(finding):
            return finding["active"] and finding["kind"] in kinds and finding["route"] == (route or self.route)

        return self.jvm.watcher.await_report(
            lambda report: next((f for f in report["findings"] if matches(f) and wanted(f)), None)
        )

    def await_route(self, wanted=lambda route: True):
        return self.jvm.watcher.await_route(lambda route: route["route"] == self.route and wanted(route))

    def kinds_seen(self, route=None):
        """Every kind that has shown, however briefly, on the database's route unless another is given."""
        return self.jvm.watcher.watch.kinds(route or self.route)

    def assert_line(self, frame, marker):
        assert frame, f"no frame where {marker} was expected"
        assert (frame["file"], frame["line"]) == self.jvm.programs.place_of(marker), frame

    def assert_quiet(self):
        """Watches for longer than the threshold. Neither route may have had a finding since the start."""
        self.jvm.watcher.watch.look_for(QUIET_S)
        self.collect_garbage()
        self.jvm.watcher.watch.look_for(1)
        self.await_route(lambda route: route["leases"] and route["status"] == "ok")
        assert self.kinds_seen() | self.kinds_seen(self.payments.url) == set(), self.jvm.watcher.report()["findings"]
