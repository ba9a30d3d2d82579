"""The packages on Debian 12's kernel, in a virtual machine with no network device. See scripts/test-kernel."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.deployment import as_the_unit, build_tiny_pool, packages, unpack_tarball
from harness.paths import CACHE, PROGRAMS
from harness.tools import check_call, once
from harness.upstream import certificate

pytestmark = [
    pytest.mark.matrix,
    pytest.mark.skipif(
        not shutil.which("qemu-system-x86_64"), reason="qemu is missing; scripts/test-kernel installs it"
    ),
]


def kernel_image():
    if chosen := os.environ.get("LEASEWATCH_TEST_KERNEL"):
        return chosen
    listing = check_call(["apt-cache", "search", "--names-only", r"^linux-image-6\.1\.0-[0-9]+-cloud-amd64$"])
    assert listing, "apt offers no Linux 6.1 here: give scripts/test-kernel the path of a kernel image"
    package = max(re.findall(r"^\S+", listing, re.M), key=lambda name: int(name.split("-")[3]))

    def download(directory):
        directory.mkdir()
        check_call(["apt-get", "download", package], cwd=directory)
        check_call(["sh", "-c", "dpkg-deb --fsys-tarfile ./*.deb | tar -x ./boot && rm ./*.deb"], cwd=directory)

    return next(once(CACHE / package, download).glob("boot/vmlinuz-*"))


def initramfs(directory):
    root = directory / "root"
    prefix = unpack_tarball(root / "opt" / "leasewatch")
    build_tiny_pool(prefix, root / "tiny_pool")
    for name in ("bin", "dev", "proc", "sys"):
        (root / name).mkdir()
    setpriv = shutil.which("setpriv")
    shutil.copy(shutil.which("busybox"), root / "bin")
    programs = [setpriv, prefix / "bin/leasewatch", prefix / "lib/libleasewatch.so"]
    for path in {setpriv, *re.findall(r"\s(/lib\S+)", check_call(["ldd", *programs]))}:
        check_call(["install", "-D", path, root / Path(path).relative_to("/")])
    shutil.copy(PROGRAMS / "portable" / "init.sh", root)
    confine = shlex.join([setpriv, *as_the_unit()[1:]])
    (root / "init").write_text(f"#!/bin/busybox sh\nexec /bin/busybox sh /init.sh {confine}\n")
    (root / "init").chmod(0o755)
    check_call(["sh", "-c", "find . | cpio --quiet -o -H newc >../initramfs"], cwd=root)
    return directory / "initramfs"


def socket_samples(text):
    """Those above zero, by name and by the values of their own labels."""
    return {
        " ".join(
            [name, *(sample.labels[key] for key in ("result", "by", "state") if key in sample.labels)]
        ): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if re.fullmatch(
            r"kernel_tracing|sockets|socket_\w+_(total|bytes|count)", name := sample.name.removeprefix("leasewatch_")
        )
        and sample.value
    }


def boot(arguments, *devices):
    """What the machine printed, by section."""
    machine = "qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nodefaults -nic none -display none -serial stdio"
    kernel = ["-kernel", kernel_image(), "-append", f"console=ttyS0 loglevel=1 panic=-1 {arguments}"]
    console = check_call([*machine.split(), "-no-reboot", *kernel, *devices], input="", timeout=900)
    said = dict(re.findall(r"== (\w+)\n(.*?)(?=^== |\Z)", console, re.S | re.M))
    assert "end" in said, console
    return said


def test_the_bpf_programs_load_and_count(tmp_path):
    said = boot("", "-initrd", initramfs(tmp_path))
    before, after = socket_samples(said["before"]), socket_samples(said["after"])
    print(f"Linux {said['kernel']}{said['doctor']}{said['log']}before: {before}\nafter: {after}")

    # Two sockets that were open before the agent started.
    assert before == {"kernel_tracing": 1, "sockets ESTABLISHED": 2, "socket_unread_bytes": 2000}
    assert after == {
        "kernel_tracing": 1,
        "socket_connects_total ok": 3,
        "socket_connects_total refused": 1,
        "socket_connect_seconds_count": 3,
        "socket_closes_total client": 1,
        "socket_closes_total peer": 1,
        "sockets ESTABLISHED": 3,
        "sockets CLOSE_WAIT": 1,
        "socket_unread_bytes": 4000,
    }
    # Under `run` a grandchild is followed from its fork, so every connect counts.
    report = json.loads(said["run"])
    (route,) = report["routes"]
    print(f"run: {route['sockets']}")
    assert report["kernel"] == "ebpf"
    assert route["sockets"]["connects"] == {"ok": 5, "refused": 1, "timeout": 0, "canceled": 0, "error": 0}
    # With no shim, the same connects are counted by peer.
    (process,) = json.loads(said["bare"])["unpooled"]
    assert (process["service"], process["kernel_only"]) == ("tiny_pool", True)
    assert [(peer["connects"]["ok"], peer["connects"]["refused"]) for peer in process["peers"]] == [(5, 0), (0, 1)]


def disk_with_the_deb(directory):
    def bootstrap(base):
        check_call(["unshare", "--mount", "debootstrap", "--variant=minbase", "--include=systemd", "bookworm", base])

    root = directory / "root"
    check_call(["cp", "-a", once(CACHE / "bookworm", bootstrap), root])
    shutil.copy(packages()[0], root / "package.deb")
    install = "apt-get update -qq && apt-get install -qq -y /package.deb"
    check_call(["unshare", "--mount", "chroot", root, "sh", "-c", install], env=os.environ | {"TMPDIR": "/tmp"})
    build_tiny_pool(unpack_tarball(directory / "header"), root / "tiny_pool")
    for script in ("under_systemd.sh", "unit_filters.sh"):
        shutil.copy(PROGRAMS / "portable" / script, root)
    (root / "etc/systemd/system/check.service").write_text("[Service]\nExecStart=/bin/sh /under_systemd.sh\n")
    # Only root may read these.
    check_call(["install", "-m", "600", "-D", "-t", root / "etc/leasewatch", *certificate()])
    (root / "etc/leasewatch/web.yml").write_text("tls_server_config: {cert_file: certificate.pem, key_file: key.pem}")
    check_call(["mkfs.ext4", "-q", "-d", root, directory / "disk", "1G"])
    return directory / "disk"


def assert_doctor_foresees_each_filter(said):
    for unit, words, result in (
        ("denied", "kills it", "signal|core-dump"),
        ("left_out", "kills it", "signal|core-dump"),
        ("refused", "refuses memfd_create", "success"),
        ("denied_mended", "allows memfd_create", "success"),
        ("left_out_mended", "allows memfd_create", "success"),
    ):
        assert words in said[unit] and re.search(f"Result=({result})", said[unit]), said[unit]


def test_the_deb_runs_under_systemd_and_leaves_nothing_behind(tmp_path):
    disk = [
        "-drive",
        f"if=none,id=disk,format=raw,file={disk_with_the_deb(tmp_path)}",
        "-device",
        "nvme,drive=disk,serial=1",
    ]
    init = "init=/lib/systemd/systemd systemd.unit=check.service systemd.show_status=0"
    said = boot(f"root=/dev/nvme0n1 rootwait rw {init}", *disk)
    print(said["status"], said["log"], said["saved"], sep="")

    assert said["installed"].startswith("inactive\n")
    assert re.fullmatch(r"Uid:(\s+6\d{4}){4}\nCapEff:\s+000000c000080004\nSeccomp:\s+2\n", said["status"])
    report = json.loads(said["report"])
    (finding,) = (finding for finding in report["findings"] if finding["kind"] == "leaked")
    assert (report["kernel"], finding["site"]["file"]) == ("ebpf", "tiny_pool.c")
    (sockets,) = (route["sockets"] for route in report["routes"])
    assert (sockets["connects"]["ok"], sockets["leased"]) == (3, {"ESTABLISHED": 3, "CLOSE_WAIT": 1})
    assert "leaked" in said["saved"]
    assert_doctor_foresees_each_filter(said)
    assert said["purged"] == "inactive\n"
