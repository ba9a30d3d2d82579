"""`leasewatch run` as a wrapper and as a CI gate."""

import json
import os
import shutil
import signal
import socket
import subprocess

import pytest

from harness.paths import BUILD, LEASEWATCH, SHIM
from harness.product import Child, causes, leasewatch


def gate(stage, main, *flags, **options):
    flags = ["--fail-on", "leaked,abandoned", "--skip-package", "driver.", "--report", "/dev/stdout", *flags]
    done = leasewatch("run", *flags, "--", *stage.command(main, **options))
    return done.returncode, causes(json.loads(done.stdout[done.stdout.index("{\n") :]))


@pytest.mark.parametrize("close", [False, True])
def test_lost_lease_fails_the_gate_whether_or_not_the_client_is_closed(stage, close):
    status, (finding,) = gate(stage, "ErrorBody", close=close)
    assert (status, finding["kind"], finding["count"]) == (3, "leaked", 3)
    stage.assert_site(finding)


def test_mended_program_passes_the_gate(stage):
    assert gate(stage, "ErrorBody", fixed=True) == (0, [])


def test_stream_still_held_at_the_end_fails_the_gate_unless_it_is_exempt(stage):
    status, (finding,) = gate(stage, "KeptStreams", forget=True)
    assert (status, finding["kind"], finding["count"], finding["evidence"]["at"]) == (3, "abandoned", 4, "exit")
    assert gate(stage, "KeptStreams", "--exempt", "KeptStreams.main", forget=True) == (0, [])


def test_deliberate_discard_can_be_exempt_but_a_leak_cannot(stage):
    assert gate(stage, "Churn", "--fail-on", "connection_churn")[0] == 3
    assert gate(stage, "Churn", "--fail-on", "connection_churn", "--exempt", "com.shop.Churn.ping") == (0, [])
    assert gate(stage, "ErrorBody", "--exempt", "ErrorBody.fetch")[0] == 3


def test_gate_fails_when_it_saw_nothing():
    assert leasewatch("run", "--fail-on", "leaked", "--", "true").returncode == 4
    assert leasewatch("run", "--", "true").returncode == 0


def test_commands_own_failure_comes_first():
    assert leasewatch("run", "--fail-on", "leaked", "--", "sh", "-c", "exit 7").returncode == 7
    assert leasewatch("run", "--", "sh", "-c", "kill -9 $$").returncode == 137


def test_arguments_and_streams_pass_through_untouched():
    words = ["--report", "a,b", "[c]", "", "--", "d e"]
    script = 'printf "%s|" "$@"; cat; ls /proc/self/fd | wc -l'
    done = leasewatch(
        "run", "--web.listen-address", "127.0.0.1:0", "--", "sh", "-c", script, "-", *words, stdin=None, input="in|"
    )
    assert done.stdout == "|".join([*words, "in", "4\n"])


def test_signals_are_passed_on(cleanup):
    script = "trap 'exit 42' TERM; echo ready; for i in $(seq 300); do sleep 0.1; done"
    run = cleanup.enter_context(Child([LEASEWATCH, "run", "--", "sh", "-c", script]))
    assert run.process.stdout.readline() == "ready\n"
    run.process.send_signal(signal.SIGTERM)
    assert run.wait() == 42


def test_works_from_a_path_with_a_space(stage, tmp_path):
    for binary in (LEASEWATCH, SHIM):
        (tmp_path / "my tools" / binary.parent.name).mkdir(parents=True)
        shutil.copy(binary, tmp_path / "my tools" / binary.relative_to(BUILD))
    command = [tmp_path / "my tools/bin/leasewatch", "run", "--fail-on", "leaked", "--", *stage.command("ErrorBody")]
    assert subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 3


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--abandoned-after", "30"], 2, '"30" is not a duration'),
        (["--abandoned-after", "0s"], 2, '"0s" is not a duration'),
        (["--report", "/nonexistent/report.json"], 2, "/nonexistent/report.json: No such file or directory"),
        (["--report", "/tmp"], 2, "Is a directory"),
        (["--junit", "/nonexistent/junit.xml"], 2, "/nonexistent/junit.xml: No such file or directory"),
        (["--sarif", "/tmp"], 2, "Is a directory"),
        (["--baseline", "/nonexistent/known.json"], 2, "--baseline: cannot read /nonexistent/known.json: No such file"),
        (["--baseline", ""], 2, "--baseline: the file's name is empty"),
        (["--baseline", "/dev/null"], 2, "/dev/null is not a report"),
        (["--baseline", __file__], 2, "is not a report: line 1: not JSON"),
        (["--fail-on", "leaked,leaky"], 2, '"leaky" is not one of leaked, '),
        (["--stacks", "some"], 2, "--stacks"),
        (["--web.listen-address", "BUSY"], 1, "Address already in use"),
        (["--web.listen-address", "19470"], 2, "HOST:PORT"),
        (["--no-such-flag"], 2, "--no-such-flag"),
    ],
)
def test_bad_input_gets_one_line_before_the_command_starts(tmp_path, flags, status, cause):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        flags = [flag.replace("BUSY", f"127.0.0.1:{busy.getsockname()[1]}") for flag in flags]
        done = leasewatch("run", *flags, "--", "touch", tmp_path / "started")
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert cause in done.stderr
    assert not (tmp_path / "started").exists()


def test_missing_command_loses_no_report_and_leaves_none(tmp_path):
    (tmp_path / "old.json").write_text("earlier")
    for name in ("old.json", "new.json"):
        done = leasewatch("run", "--report", tmp_path / name, "--", "no-such-program")
        assert (done.returncode, done.stderr) == (
            127,
            "leasewatch: cannot run no-such-program: No such file or directory\n",
        )
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.json", "earlier")]
    assert leasewatch("run").stderr.startswith("leasewatch: run needs a command")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["agent", "--pid", "4194305"], "cannot watch process 4194305: No such process"),
        (["agent", "--cgroup", "/nonexistent"], "/nonexistent is not a cgroup directory"),
        (["agent", "--pid", str(os.getpid()), "--state-dir", "/dev/null/x"], "cannot write to the state directory"),
        (["report", "--agent", "CLOSED"], "no agent answers at 127.0.0.1:"),
        (["report", "--show", "/dev/null"], "/dev/null is not a report"),
        (["report", "--show", "/dev/zero"], "cannot read /dev/zero: File too large"),
        (["top", "--pid", str(os.getpid())], "top needs a terminal"),
    ],
)
def test_other_commands_name_the_cause_too(arguments, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = leasewatch(*(word.replace("CLOSED", f"127.0.0.1:{closed.getsockname()[1]}") for word in arguments))
    assert done.returncode != 0
    assert (done.stderr.count("\n"), cause in done.stderr) == (1, True), done.stderr
