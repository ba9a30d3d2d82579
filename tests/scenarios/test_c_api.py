"""leasewatch.h, its packages, the example pool, and the naming of native frames."""

import os
import re
import shutil

import pytest

from harness import native
from harness.native import NATIVE, output_of
from harness.paths import BUILD, ROOT, SHIM
from harness.product import Conversation, Service, causes
from harness.stage import Stage
from harness.tools import check_call

EXAMPLE = ROOT / "examples" / "https_pool" / "main.cpp"


@pytest.fixture
def https_pool(cleanup):
    stage = Stage(cleanup, tls=True)

    def run(query, limit, threads, calls):
        upstream = stage.upstream
        words = ["127.0.0.1", upstream.server_port, f"/?{query}", upstream.certificate, limit, threads, calls]
        return native.watch(stage, [BUILD / "bin" / "https_pool", *words])

    return run


def test_the_example_leaks_on_errors(https_pool):
    report = https_pool("status=503", limit=2, threads=1, calls=3).finish(["leaked"])
    (finding,) = causes(report)
    native.assert_site(finding, EXAMPLE, "site", "fetch")
    assert (finding["count"], finding["evidence"]["statuses"]) == (2, {"503": 2})
    assert (finding["pool"], report["routes"][0]["wait_timeouts"]) == ("main", 1)


def test_the_example_is_too_small_for_a_crowd_and_quiet_at_the_size_given(https_pool):
    (finding,) = causes(https_pool("delay=0.1", limit=2, threads=8, calls=6).finish(["pool_too_small"]))
    native.assert_site(finding, EXAMPLE, "site", "fetch")
    assert finding["evidence"]["suggested_limit"] == 8
    (route,) = https_pool("delay=0.1", limit=8, threads=8, calls=6).finish()["routes"]
    assert (route["leases"], route["reused"]) == (48, 48)


def test_c_with_and_without_the_shim(stage):
    assert output_of([NATIVE / "plain_c"]) == (0, b"", b"")
    assert output_of([NATIVE / "plain_c"], {"LEASEWATCH_DISABLE": "1"}, preload=True) == (0, b"", b"")
    (route,) = native.watch(stage, [NATIVE / "plain_c"]).finish(["pool_too_small"])["routes"]
    assert (route["client"], route["route"], route["limit"]) == ("plain C", "redis://cache:6379", 1)
    assert (route["leases"], route["reused"], route["discarded"], route["wait_timeouts"]) == (1, 1, 0, 1)


def test_the_installed_packages_work_after_a_move(stage, tmp_path):
    check_call(["cmake", "--install", BUILD, "--component", "leasewatch", "--prefix", tmp_path / "first"])
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    source = native.SOURCES / "plain_c.c"
    env = os.environ | {"PKG_CONFIG_PATH": str(prefix / "share" / "pkgconfig")}
    flags = check_call(["pkg-config", "--cflags", "--libs", "leasewatch"], env=env).split()
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    check_call(["gcc", "-std=c99", "-no-pie", *strict, source, *flags, "-o", tmp_path / "by_pkg_config"])
    check_call(["g++", "-std=c++11", *strict, "-fsyntax-only", "-xc++", prefix / "include" / "leasewatch.h"])
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user C)\nfind_package(leasewatch 0.1 REQUIRED)\n"
        f'add_executable(by_cmake "{source}")\ntarget_link_libraries(by_cmake leasewatch::api)\n'
    )
    check_call(["cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={prefix}"])
    check_call(["cmake", "--build", tmp_path / "out"])
    for program in ("by_pkg_config", "out/by_cmake"):
        assert native.watch(stage, [tmp_path / program]).finish(["pool_too_small"])["routes"][0]["leases"] == 1


@pytest.mark.parametrize(("flag", "function"), [("--strip-debug", "forgets"), ("--strip-all", "lifecycle+0x")])
def test_a_stripped_program_has_a_module_and_an_offset(stage, tmp_path, flag, function):
    check_call(["strip", flag, NATIVE / "lifecycle", "-o", tmp_path / "lifecycle"])
    site = native.watch(stage, [tmp_path / "lifecycle", "forgets"]).finish(["abandoned"])["findings"][0]["site"]
    assert site["function"].startswith(function)
    offset = (site["file"] or site["function"]).removeprefix("lifecycle+")
    assert "forgets" in check_call(["addr2line", "-fie", NATIVE / "lifecycle", offset])


def test_a_program_that_was_replaced_is_not_named_from_the_new_file(stage, tmp_path):
    program = shutil.copy(NATIVE / "lifecycle", tmp_path / "service")
    service = stage.stack.enter_context(Service([program, "works", *stage.arguments()]))
    service.checkpoint()
    assert {route["pool"] for route in stage.agent(service).await_report(lambda r: r["routes"])} == {
        "route",
        "stage::request",
    }
    program.unlink()
    shutil.copy(NATIVE / "curl_incidents", program)
    assert {route["pool"] for route in stage.agent(service).await_report(lambda r: r["routes"])} == {"service"}


def test_debug_information_in_another_file_is_not_followed(stage, tmp_path):
    """libdw would open that file by itself, with the agent's permissions."""

    def site_with(*flags):
        source = native.SOURCES / "plain_c.c"
        check_call(["gcc", "-g", *flags, f"-I{ROOT}/include", source, "-ldl", "-o", "program"], cwd=tmp_path)
        return native.watch(stage, [tmp_path / "program"]).finish(["pool_too_small"])["findings"][0]["site"]

    assert site_with("-gz")["file"] == "plain_c.c"
    for version in ("-gdwarf-4", "-gdwarf-5"):
        site = site_with(version, "-gsplit-dwarf")
        assert (site["function"], site["file"][:10]) == ("main", "program+0x")


@pytest.mark.kernel  # for the privileges that come with it
@pytest.mark.parametrize(("mode", "pools"), [("644", {"route", "stage::request"}), ("600", {"service"})])
def test_debug_files_are_read_in_the_processs_root_and_with_its_permissions(stage, mode, pools):
    build_id = re.search(r"Build ID: (\w+)", check_call(["readelf", "-n", NATIVE / "lifecycle"]))[1]
    debug_file = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    # All of it is in a mount namespace that the agent is not in. libc6-dbg provides the mount point.
    script = f"""set -e
        mount -t tmpfs -o mode=755 none /usr/lib/debug && cd /usr/lib/debug && umask 022
        mkdir -p "$(dirname {debug_file})"
        objcopy --only-keep-debug "$1" {debug_file} && chmod {mode} {debug_file}
        strip "$1" -o service && install -m 755 "$2" libleasewatch.so
        exec setpriv --reuid 65534 --regid 65534 --clear-groups \\
            env LD_PRELOAD=$PWD/libleasewatch.so ./service works "$3"
    """
    words = ["unshare", "--mount", "sh", "-c", script, "sh", NATIVE / "lifecycle", SHIM, f"url={stage.upstream.url}"]
    service = stage.stack.enter_context(Conversation(words))
    service.checkpoint()
    assert {route["pool"] for route in stage.agent(service).await_report(lambda report: report["routes"])} == pools
