"""The gate's baseline, and its files for CI servers."""

import json
import re
import shutil
import sys

import pytest

from harness.ci_formats import read_junit, read_sarif, results_of
from harness.paths import ROOT
from harness.product import causes, leasewatch
from harness.tools import check_call
from harness.upstream import Upstream

OUTPUTS = ("--report", "report.json", "--junit", "junit.xml", "--sarif", "found.sarif")
GATE = ("run", "--no-kernel", "--fail-on", "leaked,abandoned", "--skip-package", "driver.", *OUTPUTS)


def test_baseline_lets_an_old_leak_by_and_no_new_one_and_says_when_it_is_gone(stage, tmp_path):
    def gate(*command):
        return leasewatch(*GATE, "--baseline", "known.json", "--", *command, cwd=tmp_path)

    assert leasewatch(*GATE, "--", *stage.command("ErrorBody"), cwd=tmp_path).returncode == 3
    earlier = json.loads((tmp_path / "report.json").read_text())
    (old,) = causes(earlier)
    old["kind"] = "abandoned"
    old["site"]["line"] += 7
    # As Notepad saves it.
    (tmp_path / "known.json").write_text(json.dumps(earlier, indent=4), encoding="utf-8-sig", newline="\r\n")

    stage.use(Upstream(False))
    done = gate(*stage.command("ErrorBody"))
    (finding,) = causes(json.loads((tmp_path / "report.json").read_text()))
    assert (done.returncode, finding["kind"], finding["known"]) == (0, "leaked", True), done.stderr
    assert finding["route"] != old["route"]
    assert re.search(r"^LEAKED .*known", done.stderr, re.M)
    assert results_of(read_junit(tmp_path / "junit.xml"), "failure") == []
    (result,) = (one for one in read_sarif(tmp_path / "found.sarif")["results"] if one["ruleId"] == "leaked")
    assert (result["level"], result["suppressions"][0]["kind"]) == ("note", "external")

    done = gate(*stage.command("KeptStreams", forget=True))
    assert done.returncode == 3
    assert "failing on abandoned at com.shop.KeptStreams.main(KeptStreams.java:" in done.stderr

    done = gate(*stage.command("ErrorBody", fixed=True))
    assert done.returncode == 0
    assert "leasewatch: gone since the baseline: abandoned in com.shop.ErrorBody.fetch\n" in done.stderr

    for broken, status in [("true", 4), ("false", 1)]:
        done = gate(broken)
        assert (done.returncode, "gone" in done.stderr) == (status, False)


def test_files_name_the_sites_path_in_the_repository(stage, tmp_path):
    command = stage.command("ErrorBody")
    (source,) = (path for path in stage.programs.sources() if path.stem == "ErrorBody")
    for folder in (".git", "my app/src/com/shop", "my app/target/generated/com/shop", "other/src/com/bank"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(source, tmp_path / folder)
    line = stage.programs.line_of("ErrorBody")
    done = leasewatch(*GATE, "--", *command, cwd=tmp_path / "other", env={"LEASEWATCH_SERVICE": '<a b="&">]]>\1\uffff'})
    assert done.returncode == 3

    ((group, name, failure),) = results_of(read_junit(tmp_path / "other/junit.xml"), "failure")
    assert (group, name) == ("leasewatch.leaked", "com.shop.ErrorBody.fetch")
    assert failure.text.startswith(f"my app/src/com/shop/ErrorBody.java:{line}\nLEAKED")
    assert '<a b="&">]]>' in failure.get("message")

    run = read_sarif(tmp_path / "other/found.sarif")
    (result,) = (one for one in run["results"] if one["level"] == "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/src/com/shop/ErrorBody.java", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line},
    }
    assert run["invocations"][0]["executionSuccessful"]


def test_files_are_not_green_when_the_gate_saw_nothing(tmp_path):
    assert leasewatch(*GATE, "--", "true", cwd=tmp_path).returncode == 4
    ((_, _, error),) = results_of(read_junit(tmp_path / "junit.xml"), "error")
    assert error.text.startswith("No lease was observed")
    assert not read_sarif(tmp_path / "found.sarif")["invocations"][0]["executionSuccessful"]


def test_files_are_written_though_the_command_cleans_their_folder(tmp_path):
    (tmp_path / "target").mkdir()
    assert leasewatch("run", "--junit", "target/junit.xml", "--", "rm", "-r", "target", cwd=tmp_path).returncode == 0
    assert len(read_junit(tmp_path / "target/junit.xml")) == 1


def test_no_output_takes_the_place_of_another_or_of_the_baseline(tmp_path):
    known = shutil.copy(ROOT / "tests/saved/schema-1.json", tmp_path / "known.json")
    for flags in (["--baseline", "known.json", "--sarif", "./known.json"], ["--report", "out", "--junit", "out"]):
        done = leasewatch("run", *flags, "--", "touch", "started", cwd=tmp_path)
        assert (done.returncode, "name the same file" in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == [known]
    assert known.read_bytes() == (ROOT / "tests/saved/schema-1.json").read_bytes()


@pytest.mark.parametrize(("heading", "schema"), [("GitHub Actions", "github-workflows"), ("GitLab", "gitlab-ci")])
def test_examples_in_the_docs_are_valid(tmp_path, heading, schema):
    example = re.search(rf"# {heading}\n.*?```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
    (tmp_path / "example.yml").write_text(example)
    check_call([sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, tmp_path / "example.yml"])
