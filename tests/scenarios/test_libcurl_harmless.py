"""A program that uses libcurl does the same with the shim as without, and its leases are counted."""

import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import native
from harness.native import NATIVE, Http2Upstream, output_of
from harness.product import leasewatch
from harness.tools import check_call

BUILDS = ["debian", "current"]


def assert_same(words, env=None):
    """Returns the standard output."""
    plain = output_of(words, env)
    assert plain[0] == 0, plain
    assert output_of(words, env, preload=True) == plain
    return plain[1].decode(errors="replace")


def report_of(tmp_path, words, env=None):
    settings = [f"{name}={value}" for name, value in (env or {}).items()]
    path = tmp_path / "report.json"
    done = leasewatch("run", "--no-kernel", "--report", path, "--", "env", *settings, *words, errors="replace")
    assert done.returncode == 0, done.stderr
    return json.loads(path.read_text())


def total(report, key):
    return sum(route[key] for route in report["routes"])


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("version", [2, 3], ids=["http1", "http2"])
def test_callbacks_and_results_are_unchanged(stage, tmp_path, build, version):
    if version == 3:
        stage.use(Http2Upstream(tmp_path))
    words, env = native.command(stage, "curl_transcript", "transcript"), native.libcurl_environment(build)
    transcript = assert_same(words, env)
    assert f"== redirect: result 0, status 200, version {version}, connects 0, private" in transcript
    assert {"body", "copy's", "header", "sockopt", "prereq", "close"} <= set(transcript.split())
    report = report_of(tmp_path, words, env)
    assert (total(report, "leases"), total(report, "leased"), report["unseen"]) == (9, 0, [])


@pytest.mark.parametrize("build", BUILDS)
def test_http2_streams_are_not_held_to_the_limit_on_connections(stage, tmp_path, build):
    stage.use(Http2Upstream(tmp_path))
    run = native.start(stage, "curl_transcript", "streams", native.libcurl_environment(build), limit=1)
    assert run.checkpoint()["succeeded"] == 20
    route = run.await_route(lambda route: (route["leases"], route["reused"], route["idle"]) == (20, 20, 1))
    assert (route["status"], route["limit"]) == ("ok", None)
    run.finish()


def test_a_reset_or_a_cleanup_that_libcurl_ignores_changes_nothing(stage, tmp_path):
    words, env = native.command(stage, "curl_transcript", "nested_calls"), native.libcurl_environment("current")
    assert assert_same(words, env).count("== second: result 0, status 200") == 2
    report = report_of(tmp_path, words, env)
    assert total(report, "leased") == 0
    assert "a handle was reset from inside a callback" in {unseen["reason"] for unseen in report["unseen"]}


def load_plugins(stage, mode, *names):
    plugins = [NATIVE / f"lib{name}_plugin.so" for name in names]
    return [NATIVE / "load_plugins", mode, *plugins, "--", "transcript", *stage.arguments()]


def test_two_builds_that_arrive_by_dlopen_each_keep_their_callers(stage, tmp_path):
    words = load_plugins(stage, "local", "gnutls", "openssl")
    transcript = assert_same(words)
    assert transcript.index("GnuTLS") < transcript.index("OpenSSL")
    assert total(report_of(tmp_path, words), "leases") == 18


def test_a_plugin_keeps_its_build_beside_the_programs_own(stage, tmp_path):
    own = check_call(["gcc", "-print-file-name=libcurl.so.4"]).strip()
    words = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {own}" exec "$@"', "sh", *load_plugins(stage, "local", "gnutls")]
    assert "GnuTLS" in assert_same(words)
    assert total(report_of(tmp_path, words), "leases") == 9


def test_a_deeply_bound_libcurl_is_unseen(stage, tmp_path):
    words = load_plugins(stage, "deep", "openssl")
    assert_same(words)
    report = report_of(tmp_path, words)
    (unseen,) = report["unseen"]
    assert "RTLD_DEEPBIND" in unseen["reason"]
    assert not report["routes"]


def test_calls_through_dlsym_are_unseen(stage, tmp_path):
    script = """import ctypes, sys
curl = ctypes.CDLL("libcurl.so.4")
curl.curl_easy_init.restype = ctypes.c_void_p
easy = ctypes.c_void_p(curl.curl_easy_init())
curl.curl_easy_setopt(easy, 10002, sys.argv[1].encode())
curl.curl_easy_setopt(easy, 10004, b"")
sys.exit(curl.curl_easy_perform(easy))"""
    words = ["/usr/bin/python3", "-c", script, stage.upstream.url]
    assert_same(words)
    (unseen,) = report_of(tmp_path, words)["unseen"]
    assert "dlsym" in unseen["reason"]


def test_curl_parallel(stage, tmp_path):
    url = f"{stage.upstream.url}/[1-40]"
    words = ["curl", "-q", "--noproxy", "*", "--no-progress-meter", "--parallel", "--parallel-max", "4", url]
    assert_same(words)
    report = report_of(tmp_path, words)
    assert (total(report, "leases"), total(report, "reused")) == (40, 40)
    # It is stripped.
    assert report["findings"][0]["site"]["function"].startswith("curl+0x")


def test_pycurl(stage, tmp_path):
    script = """import pycurl, sys
curl = pycurl.Curl()
curl.setopt(pycurl.PROXY, "")
curl.setopt(pycurl.WRITEFUNCTION, lambda data: print(len(data)))
for status in (200, 404, 503):
    curl.setopt(pycurl.URL, f"{sys.argv[1]}/?status={status}")
    curl.perform()
    print(curl.getinfo(pycurl.RESPONSE_CODE))"""
    words = ["/usr/bin/python3", "-c", script, stage.upstream.url]
    assert assert_same(words).split() == ["300", "200", "300", "404", "300", "503"]
    assert total(report_of(tmp_path, words), "reused") == 3


def test_git_clone(tmp_path, cleanup):
    requests = []

    class Files(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def log_request(self, *_):
            requests.append(self.path)

    origin = tmp_path / "origin"
    check_call(["git", "init", "-q", origin])
    (origin / "file").write_text("content")
    for words in (["add", "file"], ["commit", "-qm", "First"], ["update-server-info"]):
        check_call(["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com", *words])
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=origin))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    cleanup.enter_context(server)
    cleanup.callback(server.shutdown)

    script = 'rm -rf "$2" && git -c http.proxy= clone "$1" "$2" && cat "$2/file"'
    words = ["sh", "-c", script, "sh", f"http://127.0.0.1:{server.server_port}/.git", tmp_path / "clone"]
    assert assert_same(words) == "content"
    requests.clear()
    report = report_of(tmp_path, words)
    assert total(report, "leases") == len(requests) > 3
    assert total(report, "leased") == 0
