"""The real binaries, as a user starts them. Every process is ended by its id when its test ends."""

import contextlib
import functools
import json
import os
import re
import signal
import subprocess
import tempfile
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness.paths import LEASEWATCH, SHIM
from harness.tools import eventually
from harness.watch import Watch, causes

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def leasewatch(*arguments, **options):
    """Runs a command to its end."""
    options.setdefault("stdin", subprocess.DEVNULL)
    words = [str(word) for word in (LEASEWATCH, *arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


@functools.cache
def why_no_kernel():
    """Empty where the BPF programs load."""
    return json.loads(leasewatch("run", "--report", "/dev/stdout", "--", "true").stdout)["kernel_reason"]


class Child(contextlib.AbstractContextManager):
    """A process in a group of its own, with its standard error in a file."""

    def __init__(self, command, env=None, **options):
        self.directory = tempfile.TemporaryDirectory(prefix="leasewatch-test-")
        self.log_path = Path(self.directory.name) / "stderr"
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {name: str(value) for name, value in (env or {}).items()},
                start_new_session=True,
                **options,
            )
        self.pid = self.process.pid

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait(self):
        """Closes the standard input, which ends a test program, and returns the exit status."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.process.wait(timeout=120)

    def __exit__(self, *_):
        if self.process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        self.process.stdout.close()
        print(self.log())
        self.directory.cleanup()


class Conversation(Child):
    """A test program. At each checkpoint it prints a line of JSON with the pool's own counts, and waits for a line."""

    def checkpoint(self):
        line = self.process.stdout.readline()
        assert line.startswith("{"), f"no checkpoint: {line}\n{self.log()}"
        return json.loads(line)

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def resume(self):
        self.send("go")

    def stats(self):
        self.send("stats")
        return self.checkpoint()

    def collect_garbage(self):
        self.send("gc")
        return self.checkpoint()


class Service(Conversation):
    """A test program with the shim preloaded, and nothing watching it."""

    def __init__(self, command, env=None, **options):
        super().__init__(command, {"LD_PRELOAD": SHIM} | (env or {}), **options)


class Serving:
    """The endpoints of a Child that was told to listen."""

    watch = None

    def start_watching(self):
        self.watch = Watch(self)
        return self

    @functools.cached_property
    def url(self):
        def announced():
            assert self.process.poll() is None, self.log()
            return re.search(r"listening on (\S+)\n", self.log())

        return eventually(announced, describe=self.log)[1]

    def get(self, path):
        with DIRECT.open(self.url + path, timeout=60) as response:
            return response.read().decode()

    def report(self):
        report = json.loads(self.get("/report.json"))
        if watch := self.watch:
            watch.note(report)
        return report

    def await_report(self, wanted, timeout=60):
        """Returns the first true value of wanted(report)."""
        return eventually(lambda: wanted(self.report()), timeout, lambda: json.dumps(self.report(), indent=1)[:6000])

    def await_finding(self, kind, wanted=lambda finding: True, timeout=60):
        def found(report):
            return next((f for f in report["findings"] if f["kind"] == kind and f["active"] and wanted(f)), None)

        return self.await_report(found, timeout)

    def await_route(self, wanted=lambda route: True, timeout=60):
        return self.await_report(lambda report: next(filter(wanted, report["routes"]), None), timeout)

    def samples(self):
        return [sample for family in text_string_to_metric_families(self.get("/metrics")) for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the samples of leasewatch_NAME that have these labels, or None if there is none."""
        samples = [s for s in self.samples() if s.name == f"leasewatch_{name}" and labels.items() <= s.labels.items()]
        return sum(sample.value for sample in samples) if samples else None

    def __exit__(self, *exception):
        if self.watch:
            self.watch.stopping.set()
        super().__exit__(*exception)


class Agent(Serving, Child):
    """`leasewatch agent`. Always give it --pid or --cgroup, or a PID namespace of its own through `prefix`."""

    def __init__(self, *flags, prefix=(), **options):
        assert prefix or {"--pid", "--cgroup"} & set(flags), "an agent in a test must be scoped"
        super().__init__([*prefix, LEASEWATCH, "agent", "--web.listen-address", "127.0.0.1:0", *flags], **options)


class Run(Serving, Conversation):
    """A test program under `leasewatch run`. It notes every kind of finding that shows, however briefly."""

    def __init__(self, command, flags=(), env=None, **options):
        self.report_file = tempfile.NamedTemporaryFile(suffix=".json")  # noqa: SIM115
        flags = ["--web.listen-address", "127.0.0.1:0", "--report", self.report_file.name, *flags]
        super().__init__([LEASEWATCH, "run", *flags, "--", *command], env, **options)
        self.start_watching()

    def finish(self, kinds=(), passing=(), status=0):
        """Ends the program and returns the last report. It must have these kinds, and only `passing` may have shown."""
        assert self.wait() == status, self.log()
        self.watch.stop()
        report = json.loads(Path(self.report_file.name).read_text())
        assert {finding["kind"] for finding in causes(report)} == set(kinds), self.log()
        assert self.watch.kinds() <= {*kinds, *passing}, f"seen on the way: {self.watch.kinds()}\n{self.log()}"
        if "abandoned" not in passing:
            assert not any(route["abandoned_withdrawn"] for route in report["routes"])
        assert report["dropped"].get("hook_faults", 0) == 0
        return report

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.report_file.close()
