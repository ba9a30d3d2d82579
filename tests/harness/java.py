"""Real JDKs, real jars from Maven Central, and the test programs compiled against them."""

import functools
import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from harness.paths import BUILD, CACHE, PROGRAMS
from harness.tools import POLITELY, check_call, conda_prefix, once

DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
# A JVM that runs for seconds spends half of its time in the optimising compiler.
SHORT_LIVED = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@functools.cache
def jdk(version=None):
    """The home of a JDK: the one on the path, one of the system's, or one from conda-forge."""
    if version is None:
        return Path(shutil.which("javac")).resolve().parents[1]
    for release in sorted(Path("/usr/lib/jvm").glob("*/release")):
        if re.search(rf'^JAVA_VERSION="(1\.)?{version}\b', release.read_text(), re.M):
            return release.parent
    return (conda_prefix(f"openjdk={version}") / "bin" / "javac").resolve().parents[1]


def pom(coordinates, extra=""):
    """A Maven project that depends on these group:artifact:version coordinates."""
    dependencies = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>".format(
            *coordinate.split(":")
        )
        for coordinate in coordinates
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>com.shop</groupId><artifactId>shop</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies>{extra}</project>"
    )


def maven(directory, *arguments):
    env = os.environ | {"MAVEN_OPTS": " ".join([os.environ.get("MAVEN_OPTS", ""), *SHORT_LIVED])}
    with FileLock(CACHE / "maven.lock"):
        check_call([*POLITELY, "mvn", "--batch-mode", "--quiet", *arguments], cwd=directory, env=env)


@functools.cache
def jars(*coordinates):
    """The jars of these group:artifact:version coordinates, and of all that they need."""

    def resolve(directory):
        directory.mkdir()
        (directory / "pom.xml").write_text(pom(coordinates))
        maven(directory, f"{DEPENDENCY_PLUGIN}:copy-dependencies", "-DoutputDirectory=.", "-DincludeScope=runtime")

    return sorted(once(CACHE / "jars" / digest(coordinates), resolve).glob("*.jar")) if coordinates else []


@dataclass(frozen=True)
class Programs:
    """Folders of tests/programs, to be compiled together against some jars."""

    folders: tuple
    coordinates: tuple = ()
    release: int = 8
    processors: bool = False

    def files(self, pattern):
        return sorted(path for folder in ("stage", *self.folders) for path in (PROGRAMS / folder).rglob(pattern))

    def sources(self):
        return self.files("*.java")

    def classes(self):
        def compile_into(directory):
            directory.mkdir()
            # The warnings that are left out are about other people's jars.
            lint = ["-Xlint:all,-options,-path,-classfile,-processing", "-Werror", "-encoding", "UTF-8"]
            lint += [] if self.processors else ["-proc:none"]
            javac = [jdk() / "bin" / "javac", *(f"-J{flag}" for flag in SHORT_LIVED), *lint]
            javac += ["--release", self.release, "-d", directory]
            check_call([*javac, "-cp", ":".join(map(str, jars(*self.coordinates))), *self.sources()])
            for path in resources:
                shutil.copy(path, directory)

        resources = self.files("*.properties")
        contents = [path.read_bytes() for path in self.sources() + resources]
        return once(BUILD / "programs" / digest(self, contents), compile_into)

    def class_path(self):
        return ":".join(map(str, [self.classes(), *jars(*self.coordinates)]))

    def line_of(self, main, marker="site"):
        """The number of the line of a program that ends in the comment `// marker`."""
        (source,) = (path for path in self.sources() if path.stem == main)
        lines = source.read_text().splitlines()
        (number,) = (index + 1 for index, line in enumerate(lines) if line.endswith(f"// {marker}"))
        return number

    def place_of(self, marker):
        """The file's name and the number of the one line, in any of the programs, that ends in `// marker`."""
        (source,) = (path for path in self.sources() if f"// {marker}\n" in path.read_text())
        return source.name, self.line_of(source.stem, marker)


def incidents_on(family, *coordinates):
    return Programs(("driver", "incidents", family), coordinates)


HTTPCLIENT4_JAR = "org.apache.httpcomponents:httpclient:4.5.14"
HTTPCLIENT4 = incidents_on("httpclient4", HTTPCLIENT4_JAR)
HTTPCLIENT4_ONLY = Programs(("httpclient4_only",), (HTTPCLIENT4_JAR,))


def httpclient4(version):
    return incidents_on("httpclient4", f"org.apache.httpcomponents:httpclient:{version}")


def httpclient42(version):
    return incidents_on("httpclient42", f"org.apache.httpcomponents:httpclient:{version}")


def httpclient5(version, family="httpclient5"):
    return incidents_on(family, f"org.apache.httpcomponents.client5:httpclient5:{version}")


def httpclient5_async(version):
    return httpclient5(version, "httpclient5_async")


def httpasyncclient4(version):
    return incidents_on("httpasyncclient4", f"org.apache.httpcomponents:httpasyncclient:{version}")


def pool_programs(family, *coordinates, release=8):
    """The incidents that every pool shares, on the Family in this folder."""
    return Programs(("pool_driver", "pool_incidents", family), coordinates, release)


def object_pool_programs(family, *coordinates):
    """For a Family that extends OnCommonsPool."""
    return Programs((*pool_programs(family).folders, "pools/object_pool"), coordinates)


def hikaricp(version, driver="com.h2database:h2:2.2.224"):
    return pool_programs("hikaricp", f"com.zaxxer:HikariCP:{version}", driver)


HTTPCLIENT42 = httpclient42("4.5.14")
HTTPCLIENT5 = httpclient5("5.7")
HTTPCLIENT5_ASYNC = httpclient5_async("5.7")
HTTPASYNCCLIENT4 = httpasyncclient4("4.1.5")
HIKARICP = hikaricp("7.1.0")
