"""--web.config.file, with certificates from the openssl command."""

import json
import shutil
import socket
import ssl
from urllib.parse import urlsplit

import pytest

from harness.product import Agent, Child, leasewatch
from harness.tools import check_call, eventually

IDENTITY = "cert_file: server.crt, key_file: server.key"
VERIFY = "client_ca_file: ca.crt, client_auth_type: RequireAndVerifyClientCert"


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pki")

    def issue(name, issuer=None, names=None):
        words = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        words += f" -keyout {name}.key -out {name}.crt"
        words += f" -CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
        words += f" -addext subjectAltName={names} -addext basicConstraints=CA:FALSE" if names else ""
        check_call(words.split(), cwd=directory)

    issue("ca")
    issue("intermediate", "ca")
    issue("server", "intermediate", "IP:127.0.0.1")
    issue("renewed", "ca", "IP:127.0.0.1")
    issue("prometheus", "ca", "DNS:prometheus.test,IP:::1,URI:spiffe://test/prometheus")
    issue("colleague", "ca", "DNS:colleague.test")
    issue("stranger", None, "DNS:prometheus.test")
    with (directory / "server.crt").open("a") as chain:
        chain.write((directory / "intermediate.crt").read_text())
    check_call(
        ["openssl", "pkey", "-in", "server.key", "-aes128", "-passout", "pass:x", "-out", "locked.key"], cwd=directory
    )
    return directory


@pytest.fixture
def pki(issued, tmp_path):
    return shutil.copytree(issued, tmp_path / "pki")


def tls(*keys):
    return f"tls_server_config: {{{', '.join(keys)}}}\n"


@pytest.fixture
def serve(pki, cleanup):
    def start(config):
        """With None, plain HTTP."""
        if config:
            (pki / "web.yml").write_text(config)
        idle = cleanup.enter_context(Child(["cat"]))
        web = ["--web.config.file", pki / "web.yml"] if config else []
        return cleanup.enter_context(Agent("--pid", idle.pid, "--no-kernel", *web))

    return start


def visit(agent, pki, client=None):
    """The status, the server's name and the cipher; or None if the agent hangs up."""
    context = ssl.create_default_context(cafile=pki / "ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if client:
        context.load_cert_chain(pki / f"{client}.crt", pki / f"{client}.key")
    with socket.create_connection(("127.0.0.1", urlsplit(agent.url).port), 60) as plain:
        try:
            with context.wrap_socket(plain, server_hostname="127.0.0.1") as secure:
                name, cipher = secure.getpeercert()["subject"][0][0][1], secure.cipher()[0]
                secure.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
                answer = secure.recv(4096)
                return (int(answer.split()[1]), name, cipher) if answer else None
        except (ssl.SSLError, ConnectionError):
            return None


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        ("client_auth_type: NoClientCert", [200, 200, 200, 200]),
        ("client_auth_type: RequestClientCert", [200, 200, 200, 200]),
        ("client_auth_type: RequireAnyClientCert", [None, 200, 200, 200]),
        ("client_auth_type: VerifyClientCertIfGiven, client_ca_file: ca.crt", [200, None, 200, 200]),
        (VERIFY, [None, None, 200, 200]),
        (f"{VERIFY}, client_allowed_sans: [prometheus.test]", [None, None, 403, 200]),
        (f"{VERIFY}, client_allowed_sans: ['::1']", [None, None, 403, 200]),
        (f"{VERIFY}, client_allowed_sans: ['spiffe://test/prometheus']", [None, None, 403, 200]),
        (f"{VERIFY}, client_allowed_sans: []", [None, None, 403, 403]),
    ],
)
def test_client_policy(serve, pki, keys, statuses):
    agent = serve(tls(IDENTITY, keys))
    visits = [visit(agent, pki, client) for client in (None, "stranger", "colleague", "prometheus")]
    assert [one and one[0] for one in visits] == statuses


def test_inline_pem_versions_ciphers_and_curves(serve, pki):
    inline = [
        f"{key}: {json.dumps((pki / f'server.{end}').read_text())}" for key, end in [("cert", "crt"), ("key", "key")]
    ]
    suites = "cipher_suites: [TLS_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256]"
    agent = serve(tls(*inline, suites, "max_version: TLS12", "curve_preferences: [CurveP384, CurveP256]"))
    assert visit(agent, pki) == (200, "server", "ECDHE-ECDSA-CHACHA20-POLY1305")
    connect = ["openssl", "s_client", "-connect", urlsplit(agent.url).netloc]
    assert "secp384r1" in check_call(connect, input="")

    (pki / "web.yml").write_text(tls(IDENTITY, "min_version: TLS13"))
    assert "TLSv1.3" in check_call(connect, input="")
    with pytest.raises(AssertionError, match="alert protocol version"):
        check_call([*connect, "-tls1_2"], input="")


def test_a_renewal_needs_no_restart_and_a_broken_file_never_opens_the_door(serve, pki):
    agent = serve(tls(IDENTITY, VERIFY))
    assert visit(agent, pki, "prometheus")[:2] == (200, "server")
    shutil.copy(pki / "renewed.crt", pki / "server.crt")
    for _ in range(2):
        assert visit(agent, pki, "prometheus")[:2] == (200, "server")
    assert agent.log().count("is not the key of") == 1
    shutil.copy(pki / "renewed.key", pki / "server.key")
    assert visit(agent, pki, "prometheus")[:2] == (200, "renewed")

    (pki / "web.yml").write_text("")
    assert visit(agent, pki) is None
    assert visit(agent, pki, "prometheus")[:2] == (200, "renewed")


def test_report_reaches_a_tls_agent_or_says_how(serve, pki):
    agent = serve(tls(IDENTITY, VERIFY))
    address = urlsplit(agent.url).netloc
    ca, identity = ["--agent-ca", "ca.crt"], ["--agent-cert", "prometheus.crt", "--agent-key", "prometheus.key"]
    for flags, advice in [
        ([address], "This agent serves TLS"),
        ([agent.url], "give its CA with --agent-ca"),
        ([agent.url, *ca], "give --agent-cert and --agent-key"),
        ([agent.url.replace("127.0.0.1", "localhost"), *ca, *identity], "hostname mismatch"),
        ([serve(None).url.replace("http", "https"), *ca], "leave out https://"),
    ]:
        done = leasewatch("report", "--agent", *flags, cwd=pki)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert advice in done.stderr
    assert (
        json.loads(leasewatch("report", "--json", "--agent", agent.url, *ca, *identity, cwd=pki).stdout)["schema"] == 1
    )


def test_prometheus_scrapes_with_a_client_certificate(serve, pki, cleanup):
    agent = serve(tls(IDENTITY, VERIFY, "client_allowed_sans: [prometheus.test]"))
    job = {
        "job_name": "leasewatch",
        "scheme": "https",
        "tls_config": {"ca_file": "ca.crt", "cert_file": "prometheus.crt", "key_file": "prometheus.key"},
        "static_configs": [{"targets": [urlsplit(agent.url).netloc]}],
    }
    (pki / "prometheus.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    prometheus = cleanup.enter_context(Child(["prometheus", *flags], cwd=pki))
    eventually(lambda: "ready to receive" in prometheus.log(), describe=prometheus.log)
    query = ["promtool", "query", "instant", f"http://{address}", "leasewatch_build_info"]
    eventually(lambda: "=> 1" in check_call(query), describe=prometheus.log)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (tls(IDENTITY) + "basic_auth_users: {}", 'line 2: "basic_auth_users" is not supported'),
        ("http_server_config: {http2: true}", '"http_server_config" is not supported'),
        (tls(IDENTITY, "clientca_file: ca.crt"), '"clientca_file" is not supported'),
        (tls(IDENTITY, "key_file: renewed.key"), "key_file is given twice"),
        (tls(IDENTITY) + "---\n" + tls(IDENTITY, VERIFY), "one YAML document"),
        (",\n" + tls(IDENTITY), "stray comma"),
        ("", "it has no tls_server_config"),
        ("# TLS\ntls_server_config:\n", "it has no tls_server_config"),
        ("# TLS\rtls_server_config:\r  cert_file: server.crt\r", "needs key_file"),
        ("tls_server_config:\n\tcert_file: server.crt\n", "the file has a tab"),
        ("tls_server_config: [", "not YAML"),
        ("tls_server_config: yes", "must hold keys and values"),
        (tls("cert_file: server.crt"), "needs key_file"),
        (tls("min_version: TLS13"), "needs cert_file"),
        (tls(IDENTITY, "key: x"), "give key or key_file, not both"),
        (tls("cert_file: [a]"), "cert_file must be a string"),
        (tls("cert_file: gone.crt"), "gone.crt: No such file"),
        (tls("cert_file: server.key, key_file: server.key"), "holds no PEM certificate"),
        (tls("cert_file: server.crt, key_file: locked.key"), "holds no unencrypted PEM key"),
        (tls("cert_file: server.crt, key_file: '-----BEGIN secret'"), "key_file takes the name of a file"),
        (tls("cert_file: server.crt, key_file: ca.key"), "is not the key of"),
        (tls(IDENTITY, "client_ca_file: ca.crt, client_auth_type: RequireAnyClientCert"), "does nothing without"),
        (tls(IDENTITY, "client_ca_file: ca.crt"), "does nothing without client_auth_type"),
        (tls(IDENTITY, "client_auth_type: RequireAndVerifyClientCert"), "needs client_ca_file"),
        (tls(IDENTITY, "client_auth_type: always"), 'client_auth_type: "always" is not'),
        (tls(IDENTITY, "client_allowed_sans: [a]"), "client_allowed_sans needs"),
        *(
            (tls(IDENTITY, f"client_auth_type: {mode}", "client_allowed_sans: [a]"), "client_allowed_sans needs")
            for mode in ("RequestClientCert", "RequireAnyClientCert", "RequireClientCert")
        ),
        (
            tls(
                IDENTITY, "client_auth_type: VerifyClientCertIfGiven, client_ca_file: ca.crt, client_allowed_sans: [a]"
            ),
            "client_allowed_sans needs",
        ),
        (tls(IDENTITY, VERIFY, "client_allowed_sans: a"), "client_allowed_sans must be a list"),
        (tls(IDENTITY, "min_version: TLS10"), '"TLS10" is not TLS12 or TLS13'),
        (tls(IDENTITY, "min_version: TLS13, max_version: TLS12"), "above max_version"),
        (tls(IDENTITY, "cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"), '"TLS_RSA_WITH_RC4_128_SHA" is not'),
        (tls(IDENTITY, "curve_preferences: [P256]"), 'curve_preferences: "P256" is not'),
        (tls(IDENTITY, "prefer_server_cipher_suites: maybe"), "must be true or false"),
    ],
)
def test_a_bad_file_is_one_line_that_names_the_cause(pki, config, message):
    (pki / "web.yml").write_text(config)
    web = ["--web.listen-address", "127.0.0.1:0", "--web.config.file", pki / "web.yml"]
    done = leasewatch("run", "--no-kernel", *web, "--", "echo", "started")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith(f"leasewatch: {pki / 'web.yml'}: ")
    assert message in done.stderr
