"""Starts the Java test programs against an upstream, and ends them when the test does."""

import contextlib
from dataclasses import dataclass, field

from harness.java import HTTPCLIENT4, Programs, jdk
from harness.product import Agent, Run, Service
from harness.upstream import Upstream

THRESHOLD_S = 2
# Longer than any finding takes to show.
QUIET_S = THRESHOLD_S + 1.5
# The compiler tier and collector that start fastest.
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
SKIP_DRIVER = {"LEASEWATCH_SKIP_PACKAGES": "driver."}


@dataclass
class Stage:
    stack: contextlib.ExitStack
    tls: bool = False
    kernel: bool = False
    programs: Programs = HTTPCLIENT4
    java: int | None = None
    prefix: tuple = ()
    jvm_flags: tuple = QUICK_JVM
    options: dict = field(default_factory=dict)
    main: str = ""
    _upstream: Upstream | None = None

    @property
    def upstream(self):
        if self._upstream is None:
            self.use(Upstream(self.tls))
        return self._upstream

    def use(self, upstream):
        self._upstream = self.stack.enter_context(upstream)

    def arguments(self, **options):
        options = {"url": self.upstream.url, "certificate": self.upstream.certificate or ""} | self.options | options
        return [f"{name}={value}" for name, value in options.items()]

    def command(self, main, **options):
        self.main = main
        java = [jdk(self.java) / "bin" / "java", *self.jvm_flags, "-cp", self.programs.class_path()]
        return [*self.prefix, *java, f"com.shop.{main}", *self.arguments(**options)]

    def flags(self, threshold_s=THRESHOLD_S):
        return ["--abandoned-after", f"{threshold_s}s", *([] if self.kernel else ["--no-kernel"])]

    def run(self, main, flags=(), threshold_s=THRESHOLD_S, env=None, **options):
        """The program under `leasewatch run`."""
        run = Run(self.command(main, **options), [*self.flags(threshold_s), *flags], SKIP_DRIVER | (env or {}))
        return self.stack.enter_context(run)

    def service(self, main, env=None, **options):
        """The program with LD_PRELOAD alone."""
        return self.stack.enter_context(Service(self.command(main, **options), SKIP_DRIVER | (env or {})))

    def held_back(self, main, env=None, **options):
        """A service whose pid an agent can be given now, and that starts on resume()."""
        command = ["sh", "-c", 'read -r _ && exec "$@"', "sh", *self.command(main, **options)]
        return self.stack.enter_context(Service(command, SKIP_DRIVER | (env or {})))

    def agent(self, *services, flags=()):
        pids = [word for service in services for word in ("--pid", service.pid)]
        return self.stack.enter_context(Agent(*pids, *self.flags(), *flags))

    def assert_site(self, holder, marker="site"):
        """That a finding, or a group of holders, names the marked line of the program that was started last."""
        site = holder["site"]
        assert site, holder
        assert (site["file"], site["line"]) == (f"{self.main}.java", self.programs.line_of(self.main, marker)), site

    def assert_quiet(self, run):
        """Lets a program stand at its next checkpoint for longer than the threshold, and ends it with no finding."""
        run.checkpoint()
        run.watch.look_for(QUIET_S)
        run.collect_garbage()
        report = run.finish()
        assert any(route["leases"] for route in report["routes"])
        return report


def assert_counts_agree(watcher, program, keys=("leased", "waiting", "wait_timeouts")):
    """That the route comes to show what the pool itself counts. Returns the route."""

    def agrees(route):
        own = program.stats()
        return all(route[key] == own[key] for key in keys)

    return watcher.await_route(agrees, timeout=20)
