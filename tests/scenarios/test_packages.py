"""What scripts/package makes, used away from the checkout."""

import json
import platform
import re
import subprocess
from pathlib import Path

import pytest

from harness.deployment import TINY_POOL, build_tiny_pool, packages, unpack_tarball
from harness.paths import ROOT, SHIM
from harness.product import Conversation, causes, leasewatch
from harness.stage import SKIP_DRIVER
from harness.tools import check_call, conda_prefix, eventually
from harness.users import readable_by_all

# Building the shim for two more libcs takes minutes.
pytestmark = pytest.mark.matrix

SHIMS = ["libleasewatch.so", "libleasewatch-musl.so"]


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return unpack_tarball(tmp_path_factory.mktemp("tarball") / "any where")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    root = tmp_path_factory.mktemp("deb")
    check_call(["dpkg-deb", "-x", packages()[0], root])
    return root / "usr"


def assert_finds_the_leak(stage, prefix, tmp_path):
    """With the checkout hidden."""
    java = stage.stack.enter_context(readable_by_all(stage.command("ErrorBody")))
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]
    run = [prefix / "bin" / "leasewatch", "run", "--fail-on", "leaked", "--report", "report.json", "--"]
    program = stage.stack.enter_context(Conversation([*hide, *run, *java], SKIP_DRIVER, cwd=tmp_path))
    program.checkpoint()
    assert program.wait() == 3, program.log()
    report = json.loads((tmp_path / "report.json").read_text())
    (finding,) = causes(report)
    assert (finding["kind"], finding["count"], report["kernel"]) == ("leaked", 3, "ebpf")
    assert finding["evidence"]["unread_bytes"] > 0
    stage.assert_site(finding)


@pytest.mark.kernel
@pytest.mark.parametrize("package", ["deb", "tarball"])
def test_a_package_finds_the_leak(request, package, stage, tmp_path):
    assert_finds_the_leak(stage, request.getfixturevalue(package), tmp_path)


@pytest.mark.kernel
def test_a_clone_builds_installs_and_finds_the_leak(stage, tmp_path):
    clone = tmp_path / "a clone"
    check_call(["git", "clone", ROOT.as_uri(), clone])
    check_call([clone / "scripts" / "build"], cwd=tmp_path)
    assert_finds_the_leak(stage, clone / "build", tmp_path)
    check_call(["cmake", "--install", clone / "build", "--prefix", tmp_path / "installed"])
    check_call(["rm", "-rf", clone])
    assert_finds_the_leak(stage, tmp_path / "installed", tmp_path)


def test_names_and_contents(deb, tarball):
    version = leasewatch("--version").stdout.split()[1]
    assert packages()[1].name == f"leasewatch-{version}-linux-{platform.machine()}.tar.gz"
    shipped = ["*.dashboard.json", "*.rules.yml", "provisioning.yml"]
    for prefix in (deb, tarball):
        assert {path.name for path in (prefix / "share/leasewatch/dashboards").iterdir()} == {
            path.name for pattern in shipped for path in (ROOT / "dashboards").glob(pattern)
        }
        for path in ("bash-completion/completions/leasewatch", "zsh/vendor-completions/_leasewatch"):
            assert "--fail-on" in (prefix / "share" / path).read_text()
        assert "fail-on" in (prefix / "share/fish/vendor_completions.d/leasewatch.fish").read_text()
        licences = (prefix / "share/doc/leasewatch/copyright").read_text()
        assert all(words in licences for words in ("Apache License", "INRIA", "Redistributions in binary form"))
    assert list(tarball.glob("share/doc/leasewatch/licences/libssl*"))
    assert not (deb / "lib" / "leasewatch").exists()
    depends = check_call(["dpkg-deb", "--field", packages()[0], "Depends"])
    assert "libbpf1" in depends
    assert not re.search("-dev|musl", depends)
    for line in check_call(["dpkg-deb", "--contents", packages()[0]]).splitlines():
        assert re.match(r"[d-]rw.r-.r-. root/root ", line), line


def test_the_man_page_is_clean_and_has_every_flag(deb):
    man = ["man", "--warnings", "--local-file", deb / "share/man/man1/leasewatch.1.gz"]
    page = subprocess.run(man, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for command in ("run", "agent", "report", "top", "attach", "doctor"):
        for flag in set(re.findall(r"--\w[\w.-]+\w", leasewatch(command, "--help").stdout)) - {"--help"}:
            assert flag in page.stdout


def test_the_tarball_needs_only_glibc(tarball):
    needed = check_call(["ldd", tarball / "bin/leasewatch", tarball / "lib/libleasewatch.so"])
    glibc = set(re.findall(r"/\S*/(?:ld-linux|lib(?:c|m|dl|pthread)\.so)\S*", needed))
    mounts = [word for path in glibc for word in ("--ro-bind", path, path)]
    bare = ["bwrap", *mounts, "--ro-bind", tarball, "/opt/x", "--ro-bind", "/proc", "/proc", "/opt/x/bin/leasewatch"]
    assert "run" in check_call([*bare, "run", "--no-kernel", "--", "/opt/x/bin/leasewatch", "--help"])


def test_the_unit_verifies_where_the_deb_puts_it(deb):
    overlay = f'mount -t overlay -o lowerdir="{deb}":/usr none /usr && exec "$@"'
    installed = ["unshare", "--mount", "sh", "-c", overlay, "sh", "systemd-analyze"]
    verdict = subprocess.run([*installed, "verify", "leasewatch.service"], capture_output=True, text=True)
    assert (verdict.returncode, verdict.stdout, verdict.stderr) == (0, "", "")
    check_call([*installed, "security", "--offline=true", "--threshold=30", "leasewatch.service"])


def symbols(path, which):
    return {line.split()[0] for line in check_call(["nm", "-D", "-P", which, path]).splitlines()}


def test_the_shims_need_only_an_old_libc_and_export_only_their_entry_points(tarball):
    glibc, musl = (tarball / "lib" / name for name in SHIMS)
    versions = {name.partition("@")[2] for name in symbols(glibc, "-u")} - {""}
    assert max(tuple(map(int, version.removeprefix("GLIBC_").split("."))) for version in versions) <= (2, 17)
    for shim, allowed in [(glibc, r"(libc|libdl|libpthread|ld-linux[\w-]+)\.so\.\d"), (musl, r"libc\.so")]:
        for needed in re.findall(r"NEEDED +(\S+)", check_call(["objdump", "-p", shim])):
            assert re.fullmatch(allowed, needed)
        assert symbols(shim, "--defined-only") == symbols(SHIM, "--defined-only")


def assert_tiny_pool_is_seen(cleanup, tarball, program, shim, libc):
    service = cleanup.enter_context(
        Conversation([program], {"LD_PRELOAD": shim, "LEASEWATCH_STACKS": "all"}, cwd=tarball / "lib")
    )
    service.checkpoint()
    service.resume()
    service.checkpoint()
    assert libc in Path(f"/proc/{service.pid}/maps").read_text()

    def report_with_site():
        report = json.loads(check_call([tarball / "bin/leasewatch", "report", "--json", "--pid", service.pid]))
        return any(finding["site"] for finding in causes(report)) and report

    report = eventually(report_with_site)
    assert [(route["leases"], route["leased"]) for route in report["routes"]] == [(6, 4)]
    (finding,) = causes(report)
    assert (finding["kind"], finding["site"]["function"]) == ("leaked", "main")
    assert TINY_POOL.read_text().splitlines()[finding["site"]["line"] - 1].endswith("// site")
    assert (service.wait(), service.log()) == (0, "")


def test_the_musl_shim_works_in_a_musl_program(cleanup, tarball, tmp_path):
    # Unlike a compiler for musl, this wrapper leaves out the index that unwinding needs.
    program = build_tiny_pool(tarball, tmp_path / "on_musl", ["musl-gcc", "-Wl,--eh-frame-hdr"])
    assert_tiny_pool_is_seen(cleanup, tarball, program, "./libleasewatch-musl.so", "-linux-musl/libc.so")


def test_the_shim_works_on_glibc_2_17(cleanup, tarball, tmp_path):
    (sysroot,) = conda_prefix("sysroot_linux-64=2.17").glob("*-conda-linux-gnu/sysroot")
    link = f"-Wl,--dynamic-linker={sysroot}/lib64/ld-2.17.so,--disable-new-dtags,-rpath,{sysroot}/lib64"
    compiler = ["gcc", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", link]
    program = build_tiny_pool(tarball, tmp_path / "on_old_glibc", compiler)
    assert_tiny_pool_is_seen(cleanup, tarball, program, "./libleasewatch.so", "/libc-2.17.so")
