import contextlib
import os
import resource

import pytest

from harness.product import why_no_kernel
from harness.stage import Stage


def pytest_addoption(parser):
    parser.addoption("--matrix", action="store_true", help="also run every JDK, collector and client version")
    parser.addoption("--repeat", type=int, default=1, help="run each test this many times")


def pytest_configure():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def pytest_generate_tests(metafunc):
    if (count := metafunc.config.getoption("--repeat")) > 1:
        metafunc.fixturenames.append("repetition")
        metafunc.parametrize("repetition", range(count))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--matrix"):
        items[:] = [item for item in items if not item.get_closest_marker("matrix")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("kernel") and why_no_kernel():
        pytest.skip(f"KERNEL EVIDENCE NOT TESTED: {why_no_kernel()}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("LEASEWATCH_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure here: {report.longrepr[2]}"
    return report


@pytest.fixture
def cleanup():
    """Ends what a test enters into it."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def stage(request, cleanup):
    """Plain HTTP, and BPF if the test is marked `kernel`."""
    return Stage(cleanup, kernel=bool(request.node.get_closest_marker("kernel")))


@pytest.fixture(
    params=[
        pytest.param((False, True), id="http-bpf", marks=pytest.mark.kernel),
        pytest.param((True, False), id="tls-nobpf"),
        pytest.param((False, False), id="http-nobpf", marks=pytest.mark.matrix),
        pytest.param((True, True), id="tls-bpf", marks=[pytest.mark.kernel, pytest.mark.matrix]),
    ]
)
def each_stage(request, cleanup):
    """With and without TLS and BPF."""
    return Stage(cleanup, *request.param)
