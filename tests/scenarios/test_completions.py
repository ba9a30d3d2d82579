"""The completions, in real shells, against --help."""

import re
import shlex

import pytest

from harness.product import leasewatch
from harness.tools import check_call, eventually

BASH = """
source /usr/share/bash-completion/bash_completion
source ./_leasewatch
COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"$1"
if [[ $1 == *" " ]]; then COMP_WORDS+=(""); fi
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_leasewatch leasewatch 2>/dev/null
printf '%s\n' "${COMPREPLY[@]}"
"""
ZSHRC = "fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e; PROMPT='ready> '; RPROMPT=\n"


def in_bash(line, directory):
    return set(check_call(["bash", "-c", BASH, "bash", line], cwd=directory).split())


def in_fish(line, directory):
    listing = check_call(["fish", "--no-config", "-c", "source _leasewatch; complete -C $argv[1]", line], cwd=directory)
    return {row.split("\t")[0] for row in listing.splitlines()}


def in_zsh(line, directory):
    """Zsh completes only on a terminal. Control-D lists the matches."""
    (directory / ".zshrc").write_text(ZSHRC)
    tmux = ["tmux", "-f", "/dev/null", "-S", directory / "tmux"]
    check_call(
        [*tmux, "new", "-d", "-x", "200", "-y", "60", f"ZDOTDIR={shlex.quote(str(directory))} zsh -d"], cwd=directory
    )
    try:
        eventually(lambda: "ready>" in check_call([*tmux, "capture-pane", "-p"]))
        check_call([*tmux, "send-keys", line, "C-d", "END-OF-LIST"])
        screen = eventually(lambda: re.search(r".*END-OF-LIST.*", check_call([*tmux, "capture-pane", "-p"]), re.S))[0]
    finally:
        check_call([*tmux, "kill-server"])
    (directory / "tmux").unlink(missing_ok=True)
    return {word for row in screen.splitlines()[1:] for word in row.split(" -- ")[0].split()}


@pytest.mark.parametrize(("shell", "complete"), [("bash", in_bash), ("zsh", in_zsh), ("fish", in_fish)])
def test_completions_offer_what_help_lists(shell, complete, tmp_path):
    (tmp_path / "_leasewatch").write_text(leasewatch("generate", shell).stdout)
    commands = set(re.findall(r"^  (\w+) ", leasewatch("--help").stdout.lower().split("subcommands:")[1], re.M))
    assert {"run", "agent", "report", "top", "attach", "doctor"} <= commands
    assert complete("leasewatch ", tmp_path) - {"--help", "--version"} == commands
    for command in commands:
        flags = set(re.findall(r"^ +(?:-\w, *)?(--[\w.-]+)", leasewatch(command, "--help").stdout, re.M))
        assert {word for word in complete(f"leasewatch {command} --", tmp_path) if word.startswith("--")} == flags
    assert complete("leasewatch run --stacks ", tmp_path) == {"all", "budget"}
    (tmp_path / "web.yml").touch()
    assert complete("leasewatch agent --web.config.file w", tmp_path) == {"web.yml"}
