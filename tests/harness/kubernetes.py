"""A real kube-apiserver and etcd on loopback, with no node behind them."""

import contextlib
import json
import secrets
import subprocess

from harness.product import Child
from harness.prometheus import free_port
from harness.tools import check_call, conda_prefix, eventually


def helm_program():
    return conda_prefix("kubernetes-helm=4.2.0") / "bin" / "helm"


def words(flags):
    return [f"--{name}={value}" for name, value in flags.items()]


class ApiServer(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.programs = conda_prefix("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16") / "bin"
        self.config = folder / "kubeconfig"

    def start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        flags = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        self.enter_context(Child([self.programs / "etcd", *words(flags)]))
        return clients

    def write_config(self, port, token):
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(self.folder / "apiserver.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.config.touch(0o600)
        self.config.write_text(json.dumps(config))

    def start(self):
        port, token, key = free_port(), secrets.token_hex(), self.folder / "accounts.key"
        check_call(["openssl", "genrsa", "-out", key, 2048])
        (self.folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
        self.write_config(port, token)
        flags = {
            "etcd-servers": self.start_etcd(),
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": self.folder,
            "token-auth-file": self.folder / "tokens.csv",
            "service-account-issuer": "test",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.0.0.0/24",
            # No controller is there to make each namespace's account.
            "disable-admission-plugins": "ServiceAccount",
        }
        server = self.enter_context(Child([self.programs / "kube-apiserver", *words(flags)]))

        def ready():
            assert server.process.poll() is None, server.log()
            return (self.folder / "apiserver.crt").exists() and self.kubectl("get", "--raw=/readyz").returncode == 0

        eventually(ready, 120, server.log)

    def kubectl(self, *arguments, document=None):
        command = [self.programs / "kubectl", *words({"kubeconfig": self.config, "cache-dir": self.folder}), *arguments]
        return subprocess.run(command, input=json.dumps(document), capture_output=True, text=True, timeout=120)

    def create(self, document, namespace="default"):
        """An unknown field, or a warning, is a failure."""
        flags = ["--namespace", namespace, "--validate=strict", "--warnings-as-errors"]
        return self.kubectl("create", "-f-", *flags, document=document)
