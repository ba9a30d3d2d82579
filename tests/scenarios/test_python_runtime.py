"""The way into CPython, and that a program cannot tell."""

import json
import os
import sys
from pathlib import Path

import pytest

from harness.native import output_of
from harness.paths import ROOT
from harness.product import Service, causes, leasewatch
from harness.python import SOURCES, SYSTEM, PythonStage, environment, interpreter
from harness.tools import check_call

URLLIB3 = ("urllib3==2.8.1",)
LOSE_ONE = """import sys, urllib3
manager = urllib3.PoolManager(block=True, maxsize=2)
manager.request("GET", sys.argv[1], preload_content=False)
"""


def report_of(tmp_path, *words, **options):
    done = leasewatch("run", "--no-kernel", "--report", tmp_path / "report.json", "--", *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads((tmp_path / "report.json").read_text())


def lost_at(report):
    return [(finding["kind"], finding["site"]["file"], finding["site"]["line"]) for finding in causes(report)]


def test_a_program_notices_nothing(stage):
    words = [environment() / "python", "-X", "dev", SOURCES / "harmless.py", stage.upstream.url]
    status, printed, errors = output_of(words)
    assert (status, b"time limits lost: 0" in printed, b"was never awaited" in errors) == (3, True, True), errors
    assert output_of(words, preload=True) == (status, printed, errors)


def test_a_program_with_no_pool_gets_no_module_thread_or_table():
    script = "import os, sys, json; print(sorted(sys.modules), os.listdir('/proc/self/fd'))"
    script += "; print(len(os.listdir('/proc/self/task')))"
    assert output_of([SYSTEM, "-c", script], preload=True) == output_of([SYSTEM, "-c", script])


@pytest.mark.parametrize("flags", [["-I"], ["-OO", "-X", "dev"], ["-S"]], ids=" ".join)
def test_it_enters_whatever_the_flags(stage, tmp_path, flags):
    (packages,) = environment().parent.glob("lib/*/site-packages")
    (tmp_path / "lose.py").write_text(LOSE_ONE)
    # Compiling urllib3 again for -OO is quick, and it must not be written beside the shared copy.
    env = os.environ | {"PYTHONPATH": str(packages), "PYTHONDONTWRITEBYTECODE": "1"}
    report = report_of(tmp_path, environment() / "python", *flags, "lose.py", stage.upstream.url, cwd=tmp_path, env=env)
    assert lost_at(report) == [("leaked", "lose.py", 3)]


def test_an_application_that_is_installed_is_still_the_site(stage, tmp_path):
    package = tmp_path / "site-packages" / "till"
    package.mkdir(parents=True)
    (package / "__main__.py").write_text(LOSE_ONE)
    env = os.environ | {"PYTHONPATH": str(package.parent)}
    report = report_of(tmp_path, environment() / "python", "-m", "till", stage.upstream.url, env=env)
    assert lost_at(report) == [("leaked", "till/__main__.py", 3)]
    assert report["routes"][0]["service"] == "till"


def test_a_release_of_unknown_shape_is_unseen_and_left_alone(tmp_path):
    (tmp_path / "urllib3").mkdir()
    (tmp_path / "urllib3" / "__init__.py").write_text("from . import poolmanager")
    (tmp_path / "urllib3" / "poolmanager.py").write_text("class PoolManager:\n    def __init__(self): pass")
    script = "import urllib3; assert type(urllib3.poolmanager.PoolManager.__init__) is type(lambda: 0)"
    (unseen,) = report_of(tmp_path, SYSTEM, "-c", script, cwd=tmp_path)["unseen"]
    assert unseen["client"] == "urllib3"
    assert "_new_pool" in unseen["reason"]


@pytest.mark.parametrize(
    ("module", "making"),
    [
        ("pymongo", "pymongo.MongoClient('127.0.0.1', 1, connect=False)"),
        ("psycopg2.pool", "psycopg2.pool.SimpleConnectionPool(0, 1)"),
        ("aiomysql", "aiomysql.Pool(0, 1, False, -1, None)"),
    ],
)
def test_a_pool_that_is_not_followed_is_unseen_once_it_is_made(tmp_path, module, making):
    python = environment(("pymongo==4.20.3", "psycopg2-binary==2.9.13", "aiomysql==0.3.2")) / "python"
    assert report_of(tmp_path, python, "-c", f"import {module}")["unseen"] == []
    report = report_of(tmp_path, python, "-c", f"import {module}; {making}")
    assert [one["client"] for one in report["unseen"]] == [module.partition(".")[0]]


def test_an_adapter_imports_nothing_but_atexit():
    script = "import pycurl, sys; print(sorted(set(sys.modules) - {'atexit'}))"
    plain = output_of([SYSTEM, "-c", script])
    assert (plain[0], output_of([SYSTEM, "-c", script], preload=True)) == (0, plain)


def test_pycurl_has_the_scripts_line(cleanup, stage, tmp_path):
    (tmp_path / "fetch.py").write_text(
        "import pycurl, sys\ncurl = pycurl.Curl()\ncurl.setopt(pycurl.PROXY, '')\n"
        "curl.setopt(pycurl.URL, sys.argv[1])\ncurl.perform()\n"
    )
    run = PythonStage(cleanup).run([SYSTEM, tmp_path / "fetch.py", stage.upstream.url + "/?hold=head"])
    route = run.await_route(lambda route: route["holders"] and route["holders"][0]["site"])
    site = route["holders"][0]["site"]
    assert (Path(site["file"]).name, site["line"], route["service"]) == ("fetch.py", 5, "fetch")


@pytest.mark.parametrize(
    "version",
    [pytest.param(one, marks=() if one == "3.13" else pytest.mark.matrix) for one in ("3.12", "3.13", "3.14")],
)
def test_fork_gives_no_warning_and_each_side_counts_its_own(stage, tmp_path, version):
    script = """import os, sys, threading, time, urllib3, warnings
manager = urllib3.PoolManager()
def fork():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if os.fork() == 0:
            manager.clear()
            manager.request("GET", sys.argv[1])
            os._exit(0)
    os.wait()
    return len(caught)
manager.request("GET", sys.argv[1])
assert [fork() for _ in range(5)] == [0] * 5
assert len(os.listdir("/proc/self/task")) == 2
threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
assert fork() == 1
manager.request("GET", sys.argv[1])"""
    python = environment(URLLIB3, interpreter(f"python={version}")) / "python"
    report = report_of(tmp_path, python, "-c", script, stage.upstream.url)
    assert sorted(route["leases"] for route in report["routes"]) == [1] * 6 + [2]


@pytest.mark.matrix
def test_fork_gives_no_warning_after_pycurl(stage, tmp_path):
    script = """import os, pycurl, sys, warnings
curl = pycurl.Curl()
curl.setopt(pycurl.PROXY, "")
curl.setopt(pycurl.URL, sys.argv[1])
curl.perform_rb()
with warnings.catch_warnings(record=True, action="always") as caught:
    os.fork() or os._exit(0)
assert (caught, len(os.listdir("/proc/self/task"))) == ([], 2)"""
    report = report_of(tmp_path, interpreter("python=3.12", "pycurl"), "-c", script, stage.upstream.url)
    assert [route["leases"] for route in report["routes"]] == [1]


def test_a_thread_that_keeps_the_gil_stalls_neither_the_ticker_nor_the_exit(cleanup, stage):
    script = """import ctypes, sys, time, urllib3
held = urllib3.PoolManager().request("GET", sys.argv[1], preload_content=False)
print("{}", flush=True)
ctypes.PyDLL(None).getchar()"""
    service = cleanup.enter_context(Service([environment() / "python", "-c", script, stage.upstream.url]))
    service.checkpoint()
    # The lease ages only as the ticker runs.
    assert stage.agent(service).await_finding("abandoned")["site"]["line"] == 2
    assert service.wait() == 0


@pytest.mark.matrix
@pytest.mark.parametrize("packages", [("python=3.8",), ("python=3.13", "python-freethreading")], ids="+".join)
def test_a_build_that_it_cannot_serve_is_unseen(stage, tmp_path, packages):
    python = environment(("urllib3==2.2.3",), interpreter(*packages)) / "python"
    report = report_of(tmp_path, python, "-c", LOSE_ONE, stage.upstream.url)
    assert ([one["client"] for one in report["unseen"]], report["routes"]) == (["urllib3"], [])


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("bin/gunicorn -b localhost:8000 -w 4 shop.wsgi", "shop"),
        ("bin/gunicorn shop.api:create_app() --bind unix:shop.sock -c python:conf", "shop.api"),
        ("bin/gunicorn -k uvicorn.workers.UvicornWorker main:app", "main"),
        ("python -u -m uvicorn shop.main:app --port 80", "shop"),
        ("/lib/site-packages/uvicorn/__main__.py shop.main:app", "shop"),
        ("bin/flask --app shop run", "shop"),
        ("bin/celery --app=shop.celery worker", "shop"),
        ("bin/fastapi run shop/main.py", "shop"),
        ("manage.py runserver --settings shop.settings.live", "shop"),
        ("/srv/jobs/nightly.py --token a:b", "nightly"),
        ("bin/pytest -m slow", "pytest"),
        ("-c", ""),
    ],
)
def test_the_default_service_name(command, name):
    script = f"import sys, service_name; sys.argv = {command.split()}; print(service_name.service_name())"
    if command.startswith("python"):
        script = f"import sys; sys.orig_argv = {command.split()}; " + script.replace(str(command.split()), "['-m']")
    assert check_call([sys.executable, "-B", "-c", script], cwd=ROOT / "shim/python/embedded").strip() == name
