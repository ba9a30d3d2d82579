"""Small projects for real Maven and Gradle to test, which need nothing but loopback once they are prepared."""

import contextlib
import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from harness.java import HTTPCLIENT4_JAR, digest, maven, pom
from harness.paths import CACHE, PROGRAMS
from harness.tools import once

SUITES = PROGRAMS / "suites"
FRAMEWORKS = {
    "junit4": "junit:junit:4.13.2",
    "junit5": "org.junit.jupiter:junit-jupiter-engine:5.10.2",
    "testng": "org.testng:testng:7.10.2",
}
PLUGINS = {"compiler": "3.13.0", "surefire": "3.2.5", "resources": "3.3.1"}


def lay_out(directory, framework):
    shutil.copytree(SUITES / "main", directory / "src/main/java")
    shutil.copytree(SUITES / framework, directory / "src/test/java")


def maven_project(framework):
    """A compiled project whose tests pass, with a local `repository` that lets it build offline."""

    def prepare(directory):
        lay_out(directory, framework)
        plugins = "".join(
            f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
            for name, version in PLUGINS.items()
        )
        release = "<properties><maven.compiler.release>11</maven.compiler.release></properties>"
        settings = f"{release}<build><plugins>{plugins}</plugins></build>"
        (directory / "pom.xml").write_text(pom([HTTPCLIENT4_JAR, FRAMEWORKS[framework]], settings))
        maven(directory, "-Dmaven.repo.local=repository", "test")

    sources = [path.read_bytes() for part in ("main", framework) for path in sorted((SUITES / part).rglob("*.java"))]
    return once(CACHE / "suites" / f"{framework}-{digest(sources, FRAMEWORKS[framework], PLUGINS)}", prepare)


def gradle_project(directory, repository_url):
    lay_out(directory, "junit4")
    (directory / "settings.gradle").write_text("rootProject.name = 'shop'\n")
    (directory / "build.gradle").write_text(f"""
        plugins {{ id 'java' }}
        repositories {{ maven {{ url = '{repository_url}'; allowInsecureProtocol = true }} }}
        dependencies {{ implementation '{HTTPCLIENT4_JAR}'; testImplementation '{FRAMEWORKS["junit4"]}' }}
    """)


@contextlib.contextmanager
def served(repository):
    """A Maven repository on loopback. Yields its URL, and a list of the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=repository)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()


def site_line(source):
    (line,) = (number for number, text in enumerate(source.read_text().splitlines(), 1) if text.endswith(" site"))
    return line
