"""Other interpreters and releases, the libraries' own tests, and the neighbours that patch the same methods."""

import json
import os
import re
import tarfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from harness.deployment import unpack_tarball
from harness.native import output_of
from harness.paths import CACHE, LEASEWATCH
from harness.product import Conversation, leasewatch
from harness.python import (
    CLIENTS,
    MIDDLE_POOLS,
    OLDEST_POOLS,
    OTHERS,
    POOLS,
    SOURCES,
    PythonStage,
    assert_at,
    environment,
    interpreter,
    musl_interpreter,
)
from harness.stage import assert_counts_agree
from harness.tools import check_call, conda_prefix, once

pytestmark = pytest.mark.matrix

# The older interpreters cannot install the newest releases. The other tests use the system's own.
STACKS = {"3.9": OLDEST_POOLS, "3.10": MIDDLE_POOLS, "3.12": POOLS, "3.13": POOLS, "3.14": POOLS}


def environment_of(version):
    return environment(STACKS[version], interpreter(f"python={version}"))


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("version", STACKS)
def test_each_pool_on_each_interpreter(cleanup, version, client):
    run = PythonStage(cleanup, environment_of(version)).incident("keep", client, timeout=1)
    run.checkpoint()
    assert_at(run.await_finding("abandoned")["site"], "incidents.py", "site: keep")
    assert assert_counts_agree(run, run, ["leased"])["wait_timeouts"] == 1
    report = run.report()
    assert (report["unseen"], report["dropped"].get("hook_faults", 0)) == ([], 0)


@pytest.mark.parametrize("client", [*CLIENTS, "Requests"])
@pytest.mark.parametrize("version", ["3.9", "3.10"])
def test_leases_come_back_to_older_releases(cleanup, version, client):
    run = PythonStage(cleanup, environment_of(version)).incident("healthy", client, limit=3)
    assert not run.checkpoint()["errors"]
    run.await_route(lambda route: (route["leases"], route["leased"]) == (33, 0))
    run.finish()


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.13"])
def test_a_body_that_fails_as_urllib3_preloads_it_is_no_leak(cleanup, version):
    run = PythonStage(cleanup, environment_of(version)).incident("cut_short", "Urllib3")
    assert run.checkpoint() == {"leased": 0, "errors": ["ReadTimeoutError"] * 2}
    run.await_route(lambda route: (route["leases"], route["leased"]) == (2, 0), timeout=20)
    run.finish()


@pytest.mark.parametrize("client", ["Httpx2", "Httpx2Async"])
def test_httpx2_is_followed_as_httpx_is(cleanup, client):
    python = PythonStage(cleanup, environment(OTHERS))
    healthy = python.incident("healthy", client, limit=3)
    healthy.checkpoint()
    healthy.await_route(lambda route: (route["client"], route["leases"], route["leased"]) == ("httpx2", 33, 0))
    healthy.finish()
    assert_at(python.incident("leak", client).await_finding("leaked")["site"], "incidents.py", "site: leak")


def test_counts_of_httpx2_hold_under_cancellation(cleanup):
    run = PythonStage(cleanup, environment(OTHERS)).incident("cancelled", "Httpx2Async")
    run.checkpoint()
    route = assert_counts_agree(run, run, ["leased"])
    assert (route["holders"], route["waiting"], run.report()["dropped"].get("hook_faults", 0)) == ([], 0, 0)


def test_eventlets_greenlets_are_holders(cleanup):
    run = PythonStage(cleanup, environment(OTHERS)).incident("elsewhere", "Redis", env={"WITH_EVENTLET": "1"})
    finding = run.await_finding("held_elsewhere")
    assert_at(finding["busy_at"], "incidents.py", "busy: elsewhere")
    assert finding["doing"] == "sleep"


def test_trios_tasks_are_holders(cleanup, stage):
    run = PythonStage(cleanup).run([environment(OTHERS) / "python", "on_trio.py", stage.upstream.url])
    finding = run.await_finding("held_elsewhere")
    assert_at(finding["site"], "on_trio.py", "site: dawdle")
    assert_at(finding["busy_at"], "on_trio.py", "busy: dawdle")
    assert finding["doing"] == "sleep"


def test_a_look_leaves_other_interpreters_alone(cleanup):
    python = environment_of("3.14") / "python"
    run = PythonStage(cleanup).run([python, "subinterpreters.py"])
    assert_at(run.await_finding("held_elsewhere")["busy_at"], "subinterpreters.py", "busy: dawdle")
    assert run.wait() == 0, run.log()


@pytest.mark.parametrize(("scenario", "client"), [("elsewhere", "Sqlalchemy"), ("blocked_loop", "SqlalchemyAsync")])
@pytest.mark.parametrize("version", STACKS)
def test_looks_on_each_interpreter(cleanup, version, scenario, client):
    finding = PythonStage(cleanup, environment_of(version)).incident(scenario, client).await_finding("held_elsewhere")
    assert_at(finding["busy_at"], "incidents.py", f"busy: {scenario}")


@pytest.mark.parametrize("version", STACKS)
def test_a_program_notices_nothing_on_each_interpreter(stage, version):
    words = [environment_of(version) / "python", "-X", "dev", SOURCES / "harmless.py", stage.upstream.url]
    plain = output_of(words)
    assert plain[0] == 3, plain
    assert output_of(words, preload=True) == plain


@pytest.mark.parametrize(
    ("package", "needs", "tests"),
    [
        ("urllib3==2.8.1", ("trustme", "tornado", "hypercorn", "quart", "quart-trio", "trio", "pysocks", "h2", "httpx"),
         ("test/test_connectionpool.py", "test/test_poolmanager.py", "test/test_response.py")),
        ("httpcore==1.0.9", ("anyio", "trio", "h2", "pytest-trio"),
         ("tests/_sync/test_connection_pool.py", "tests/_async/test_connection_pool.py",
          "tests/test_cancellations.py")),
        ("sqlalchemy==2.1.10", ("greenlet",), ("test/engine/test_pool.py",)),
    ],
    ids=["urllib3", "httpcore", "sqlalchemy"],
)  # fmt: skip
def test_a_librarys_own_pool_tests_give_the_same_results(tmp_path, package, needs, tests):
    """These files use mocks and no server. A network namespace with loopback alone makes sure of it."""
    tools = environment((package, "pytest==8.4.2", "pytest-timeout", *needs))

    def unpack(directory):
        name = package.partition("==")[0]
        check_call([tools / "pip", "download", "--no-deps", "--no-binary", name, "--dest", directory, package])
        with tarfile.open(next(directory.glob("*.tar.gz"))) as archive:
            archive.extractall(directory)

    (source,) = (one for one in once(CACHE / "python" / package, unpack).iterdir() if one.is_dir())

    def results(*prefix):
        offline = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        pytest_run = [tools / "python", "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={tmp_path}/out.xml"]
        # httpcore marks three tests so, which race HTTP/2 against a timer of 10 ms and pass or fail by chance.
        chosen = ["-m", "not xfail", *tests]
        printed = output_of([*offline, "env", "-C", source, *prefix, *pytest_run, *chosen])[1].decode()
        cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
        assert len(cases) > 40, printed
        print(printed[-3000:])
        return {(case.get("classname"), case.get("name")): [part.tag for part in case] for case in cases}

    assert results(LEASEWATCH, "run", "--no-kernel", "--report", tmp_path / "report.json", "--") == results()
    assert any(route["leases"] for route in json.loads((tmp_path / "report.json").read_text())["routes"])


def test_opentelemetry_and_the_shim_both_see_each_call(stage, tmp_path):
    instrumentations = [
        f"opentelemetry-instrumentation-{name}" for name in ("urllib3", "requests", "sqlalchemy", "httpx")
    ]
    tools = environment(("requests", "httpx", "sqlalchemy<2.1", "opentelemetry-distro", *instrumentations))
    (tmp_path / "calls.py").write_text(
        "import sys, httpx, requests, sqlalchemy\n"
        "requests.get(sys.argv[1])\nhttpx.get(sys.argv[1])\n"
        "kept = sqlalchemy.create_engine('sqlite:///calls.db').connect()\nkept.exec_driver_sql('SELECT 1')\n"
    )
    exporters = {"OTEL_TRACES_EXPORTER": "console", "OTEL_METRICS_EXPORTER": "none", "OTEL_LOGS_EXPORTER": "none"}
    words = [tools / "opentelemetry-instrument", tools / "python", "calls.py", stage.upstream.url]
    options = {"cwd": tmp_path, "env": os.environ | exporters | {"NO_PROXY": "*"}}
    watched = leasewatch("run", "--no-kernel", "--", *words, **options)
    spans = re.findall(r'^    "name": .*', check_call(words, **options), re.MULTILINE)
    assert len(spans) >= 3
    assert re.findall(r'^    "name": .*', watched.stdout, re.MULTILINE) == spans
    assert all(f"  {client}, pool" in watched.stderr for client in ("urllib3", "httpx", "sqlalchemy")), watched.stderr
    assert "(calls.py:4)" in watched.stderr


def on_glibc_2_17(directory):
    (sysroot,) = conda_prefix("sysroot_linux-64=2.17").glob("*-conda-linux-gnu/sysroot")
    home = interpreter("python=3.9").parents[1]
    link = f"-Wl,--dynamic-linker={sysroot}/lib64/ld-2.17.so,--disable-new-dtags,-rpath,{sysroot}/lib64:{home}/lib"
    compiler = ["gcc", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", link]
    check_call([*compiler, SOURCES / "launcher.c", home / "lib" / "libpython3.9.so", "-o", directory / "python"])
    return directory / "python", environment_of("3.9"), {"PYTHONHOME": home}


@pytest.mark.parametrize(("scenario", "kind"), [("leak", "leaked"), ("elsewhere", "held_elsewhere")])
@pytest.mark.parametrize(
    ("shim", "libc", "prepare"),
    [
        ("libleasewatch.so", "/libc-2.17.so", on_glibc_2_17),
        ("libleasewatch-musl.so", "-linux-musl/libc.so", lambda _: (musl_interpreter(), environment(), {})),
    ],
    ids=["glibc 2.17", "musl"],
)
def test_the_released_shim_in_a_shared_interpreter(cleanup, stage, tmp_path, shim, libc, prepare, scenario, kind):
    python, tools, env = prepare(tmp_path)
    (packages,) = tools.parent.glob("lib/*/site-packages")
    env |= {"PYTHONPATH": packages, "LEASEWATCH_SKIP_PACKAGES": "clients.,driver."}
    env["LD_PRELOAD"] = unpack_tarball(tmp_path / "unpacked") / "lib" / shim
    words = [python, "incidents.py", scenario, "SqlalchemyAlone", stage.upstream.url]
    service = cleanup.enter_context(Conversation(words, env, cwd=SOURCES))
    service.checkpoint()
    mapped = Path(f"/proc/{service.pid}/maps").read_text()
    assert (libc in mapped, "/libpython3" in mapped) == (True, True)
    finding = stage.agent(service).await_finding(kind)
    assert_at(finding["site"], "incidents.py", f"site: {scenario}")
    if kind == "held_elsewhere":
        assert_at(finding["busy_at"], "incidents.py", "busy: elsewhere")
        assert finding["doing"] == "sleep"
    assert (service.wait(), service.log()) == (0, "")
