"""A JVM that starts without the shim starts with it, and prints the same."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import pytest

from harness.java import HTTPCLIENT4_JAR, Programs, jars, jdk
from harness.paths import SHIM
from harness.product import causes, leasewatch
from harness.tools import check_call

VERSIONS = [8, 17, 25, *(pytest.param(version, marks=pytest.mark.matrix) for version in (11, 21))]


def outcome(command, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env
    )
    # The JVM's log lines start with its uptime.
    return done.returncode, re.sub(r"\[\d+\.\d+s\]", "", done.stdout), done.stderr


def assert_same(command, prepare=lambda: None, **variables):
    prepare()
    plain = outcome(command, **variables)
    assert plain[0] == 0, plain
    prepare()
    assert outcome(command, LD_PRELOAD=SHIM, **variables) == plain


def assert_leak_is_named(command, **variables):
    flags = ["--no-kernel", "--skip-package", "driver.", "--report", "/dev/stderr"]
    done = leasewatch("run", *flags, "--", *command, env=os.environ | variables)
    (finding,) = causes(json.loads(done.stderr[done.stderr.index("{\n") :]))
    assert (finding["kind"], finding["count"], finding["site"]["function"]) == ("leaked", 3, "com.shop.ErrorBody.fetch")


def class_path_of_jars(programs, tmp_path):
    """A class archive takes no directory."""
    with zipfile.ZipFile(tmp_path / "shop.jar", "w") as jar:
        for path in programs.classes().rglob("*.class"):
            jar.write(path, path.relative_to(programs.classes()))
    return ":".join(map(str, [tmp_path / "shop.jar", *jars(*programs.coordinates)]))


@pytest.fixture
def java(stage, tmp_path):
    """Makes the command for a leaking program."""
    class_path = class_path_of_jars(stage.programs, tmp_path)
    return lambda version, *flags: [
        jdk(version) / "bin" / "java",
        *flags,
        "-cp",
        class_path,
        "com.shop.ErrorBody",
        *stage.arguments(),
    ]


@pytest.mark.parametrize("version", VERSIONS)
def test_tools(version, tmp_path):
    (tmp_path / "A.java").write_text("class A {}")
    for tool in (
        ["java", "-version"],
        ["javac", tmp_path / "A.java"],
        ["javap", "java.lang.Object"],
        ["jar", "cf", tmp_path / "a.jar", tmp_path / "A.java"],
    ):
        assert_same([jdk(version) / "bin" / tool[0], *tool[1:]])


def test_argument_file_tool_options_and_a_start_script(java, tmp_path):
    launcher, *arguments = java(17)
    (tmp_path / "arguments").write_text("\n".join(arguments))
    (tmp_path / "start").write_text(f'#!/bin/sh\n"{launcher}" "@{tmp_path}/arguments"\nexit $?\n')
    command = ["sh", tmp_path / "start"]
    assert_same(command, JAVA_TOOL_OPTIONS="-Xmx64m", JDK_JAVA_OPTIONS="-Xss512k")
    assert_leak_is_named(command, JAVA_TOOL_OPTIONS="-Xmx64m")


@pytest.mark.parametrize("version", [8, 17])
def test_security_manager(java, tmp_path, version):
    (tmp_path / "policy").write_text('grant { permission java.net.SocketPermission "127.0.0.1", "connect"; };')
    command = java(version, "-Djava.security.manager", f"-Djava.security.policy={tmp_path}/policy")
    # Its warning names an object by identity hash.
    assert outcome(command, LD_PRELOAD=SHIM)[:2] == outcome(command)[:2]
    assert_leak_is_named(command)


def test_small_thread_stacks(java):
    assert_leak_is_named(java(17, "-Xss256k"))


@pytest.mark.parametrize("version", [17, pytest.param(25, marks=pytest.mark.matrix)])
def test_class_archive_is_written_and_used(java, tmp_path, version):
    archive = tmp_path / "shop.jsa"
    (tmp_path / "flags").write_text(f"-XX:ArchiveClassesAtExit={archive} -Xlog:cds=error")
    assert_same(java(version, f"@{tmp_path}/flags"), prepare=lambda: archive.unlink(missing_ok=True))
    using = java(version, "-Xshare:on", f"-XX:SharedArchiveFile={archive}")
    assert_same(using)
    assert_leak_is_named(using)


@pytest.mark.matrix
@pytest.mark.parametrize("version", [17, 25])
def test_static_class_archive(tmp_path, version):
    assert_same([jdk(version) / "bin" / "java", "-Xshare:dump", f"-XX:SharedArchiveFile={tmp_path}/base.jsa"])


def test_aot_cache_is_written_and_used(java, tmp_path):
    configuration, cache = f"-XX:AOTConfiguration={tmp_path}/shop.conf", f"-XX:AOTCache={tmp_path}/shop.aot"
    preloaded = os.environ | {"LD_PRELOAD": str(SHIM)}
    check_call(java(25, "-XX:AOTMode=record", configuration), env=preloaded, stdin=subprocess.DEVNULL)
    check_call(java(25, "-XX:AOTMode=create", configuration, cache), env=preloaded)
    using = java(25, "-XX:AOTMode=on", cache)
    assert_same(using)
    assert_leak_is_named(using)


def test_aot_cache_that_holds_every_class_hides_no_pool(tmp_path):
    libraries = ("com.zaxxer:HikariCP:7.1.0", "org.slf4j:slf4j-api:2.0.17", "com.h2database:h2:2.2.224")
    class_path = class_path_of_jars(Programs(("aot_hikaricp",), libraries), tmp_path)
    launcher, program = jdk(25) / "bin" / "java", ["-cp", class_path, "com.shop.Quick"]
    check_call([launcher, f"-XX:AOTCacheOutput={tmp_path}/shop.aot", *program])
    flags = ["--no-kernel", "--report", tmp_path / "report.json"]
    leasewatch("run", *flags, "--", launcher, "-XX:AOTMode=on", f"-XX:AOTCache={tmp_path}/shop.aot", *program)
    (finding,) = causes(json.loads((tmp_path / "report.json").read_text()))
    assert (finding["kind"], finding["count"], finding["pool"]) == ("leaked", 3, "Quick.main")


@pytest.mark.parametrize(
    "collector", [["-XX:+UseShenandoahGC", "-XX:+DisableExplicitGC"], ["-XX:+UseEpsilonGC", "-Xlog:disable"]]
)
def test_collection_that_is_ignored_at_exit_is_on_record(java, tmp_path, collector):
    command = java(25, "-XX:+UnlockExperimentalVMOptions", "-Xms512m", "-Xmx512m", *collector)
    done = leasewatch("run", "--no-kernel", "--fail-on", "leaked", "--report", tmp_path / "report.json", "--", *command)
    assert json.loads((tmp_path / "report.json").read_text())["dropped"]["collections"] == 1
    assert (done.returncode, "ignored a request to collect" in done.stderr) == (4, True)


def test_service_can_call_nothing_of_the_shim_but_what_woven_code_does(stage):
    stage.programs = Programs(("intruder",), (HTTPCLIENT4_JAR,), 17)
    classes = ["LeasewatchHook", "LeasewatchFields"]
    classes += [f"leasewatch$pool${name}" for name in ("FieldPath", "Recorder", "ObjectWalk", "Methods")]
    command = stage.command("Intruder", classes=",".join(f"java.lang.{name}" for name in classes))
    status, reachable, errors = outcome(command, LD_PRELOAD=SHIM)
    assert (status, sorted(reachable.split())) == (0, ["enter", "java.lang.LeasewatchHook", "returned", "threw"]), (
        errors
    )


def test_jvm_that_writes_an_archive_is_listed_as_unseen(java, tmp_path):
    done = leasewatch("run", "--no-kernel", "--", *java(17, f"-XX:ArchiveClassesAtExit={tmp_path}/shop.jsa"))
    assert "leasewatch stays out of a JVM that is set to write a class archive" in done.stderr


def test_shim_loaded_three_times_counts_once(java, tmp_path):
    second, third = (shutil.copy(SHIM, tmp_path / name) for name in ("second.so", "third.so"))
    assert_leak_is_named(java(17, f"-agentpath:{third}"), LD_PRELOAD=str(second))
