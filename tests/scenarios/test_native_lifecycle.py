"""fork, exec, closed descriptors and exit, and the same under the sanitizers."""

import pytest
from filelock import FileLock

from harness import native
from harness.native import output_of
from harness.paths import BUILD
from harness.product import Service
from harness.tools import POLITELY, check_call


def counts(report, key="leases"):
    """For each process, in the order in which they started, the counts of its own pool and of libcurl."""
    by_pid = {}
    for route in report["routes"]:
        pair = by_pid.setdefault(route["pid"], [0, 0])
        pair[route["client"].startswith("libcurl")] += route[key]
    return [tuple(by_pid[pid]) for pid in sorted(by_pid)]


def test_a_child_has_its_own_table_and_leaves_its_parents_alone(stage):
    run = native.start(stage, "lifecycle", "forks")
    parent = run.checkpoint()["pid"]
    run.await_route(lambda route: (route["pid"], route["client"], route["leased"]) == (parent, "own pool", 1))
    report = run.finish()
    assert sorted(counts(report)) == [(4, 3), (6, 5)]
    assert sorted(counts(report, "reused")) == [(4, 0), (6, 0)]
    assert "private" not in str(report)
    assert "db://orders:5432" in {route["route"] for route in report["routes"]}


def test_children_forked_under_load_all_record(stage):
    report = native.start(stage, "lifecycle", "forks_under_load").finish()
    assert counts(report).count((1, 0)) == 40


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [("closes_all", [(5, 5)]), ("daemonises", [(2, 2), (3, 3)]), ("main_thread_exits", [(2, 2)])],
)
def test_the_process_ends_with_every_lease_counted(stage, scenario, expected):
    assert sorted(counts(native.start(stage, "lifecycle", scenario).finish())) == expected


def test_exit_with_threads_still_at_work(stage):
    ((own, curl),) = counts(native.start(stage, "lifecycle", "exits_with_threads").finish())
    assert min(own, curl) >= 30


@pytest.mark.parametrize("watcher", ["run", "agent"])
def test_after_exec_the_new_program_is_watched_and_the_old_ones_leases_are_gone(stage, watcher):
    if watcher == "run":
        program = reader = native.start(stage, "lifecycle", "execs")
    else:
        program = stage.stack.enter_context(Service(native.command(stage, "lifecycle", "execs")))
        reader = stage.agent(program)
    program.checkpoint()
    reader.await_route(lambda route: route["leased"] == 1)
    program.resume()
    program.checkpoint()

    def live_counts(report):
        return [(route["leases"], route["leased"]) for route in report["routes"] if not route["exited"]]

    reader.await_report(lambda report: live_counts(report) == [(3, 0), (3, 0)])


def test_a_multi_handle_whose_thread_was_cancelled_still_ends_its_leases(stage):
    run = native.start(stage, "lifecycle", "cancels_a_thread")
    run.checkpoint()
    run.await_route(lambda route: (route["leases"], route["leased"]) == (1, 0))
    run.finish()


def test_a_lease_that_is_out_at_exit_is_named_after_the_process_has_gone(stage):
    report = native.start(stage, "lifecycle", "forgets").finish(["abandoned"])
    native.assert_site(report["findings"][0], native.SOURCES / "lifecycle.cpp", "forgotten", "forgets")


@pytest.mark.matrix
@pytest.mark.parametrize(("sanitizer", "runtime"), [("address", "libasan.so"), ("thread", "libtsan.so")])
def test_sanitizers_find_nothing(stage, sanitizer, runtime):
    with FileLock(BUILD / "sanitizers.lock"):
        check_call([*POLITELY, "cmake", "--build", BUILD, "--target", f"shim_{sanitizer}"])
    preload = check_call(["gcc", f"-print-file-name={runtime}"]).strip() + f":{native.NATIVE}/libshim_{sanitizer}.so"
    runs = [
        ("lifecycle", "crowd", {"limit": 2}),
        ("curl_incidents", "cancelled", {"limit": 2}),
        ("curl_transcript", "transcript", {}),
        ("curl_transcript", "nested_calls", {}),
        ("curl_incidents", "handle_per_request", {"share": 1, "threads": 3}),
        ("curl_incidents", "paused", {"limit": 2, "fixed": 1, "events": 1}),
    ]
    for program, scenario, options in runs:
        build = "current" if scenario == "nested_calls" else "debian"
        # The runtimes of GCC 12 fail at random where the kernel randomises addresses widely.
        words = ["setarch", "-R", "env", f"LD_PRELOAD={preload}", *native.command(stage, program, scenario, **options)]
        # libcurl is not built with the sanitizer, which so misses its own synchronisation.
        run = native.watch(
            stage,
            ["sh", "-c", 'exec "$@" >/dev/null', "sh", *words],
            {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"} | native.libcurl_environment(build),
        )
        report = run.finish(passing=["pool_too_small"], kinds=["pool_too_small"] if scenario == "crowd" else [])
        assert "Sanitizer" not in run.log()
        assert any(route["leases"] for route in report["routes"]) or scenario == "cancelled"


def test_a_program_with_no_pool_gets_no_thread_and_no_table():
    status, output, _ = output_of(["sh", "-c", "ls /proc/$$/task | wc -l; ls -l /proc/$$/fd"], preload=True)
    assert (status, output.split()[0]) == (0, b"1")
    assert b"memfd" not in output
