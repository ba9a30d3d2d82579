"""A CRaC checkpoint fails on an open memfd, so the shim keeps its table out of a JVM that is set up for one."""

import os
from pathlib import Path

from harness.java import HTTPCLIENT4_ONLY


def test_a_jvm_that_may_be_checkpointed_has_no_table_and_is_listed_as_unseen(stage, tmp_path):
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags += ("-XX:+IgnoreUnrecognizedVMOptions", f"-XX:CRaCCheckpointTo={tmp_path}")
    service = stage.service("Crawler", calls=3)
    service.checkpoint()
    assert not [fd for fd in Path(f"/proc/{service.pid}/fd").iterdir() if fd.exists() and "memfd" in os.readlink(fd)]
    (unseen,) = stage.agent(service).await_report(lambda report: report["unseen"])
    assert "-XX:CRaCCheckpointTo" in unseen["reason"]
