"""The settings of commands: `bottega.toml`, variables and flags."""

import subprocess

import pytest

from support.program import PROGRAM, write_files

SYSTEM_FILE = "/etc/bottega/bottega.toml"


@pytest.fixture
def as_ordinary_user(bottega, tmp_path):
    """Runs a command without root's rights, where the system's file is closed to it."""
    write_files(tmp_path / "etc", {"bottega/bottega.toml": 'model = "theirs"'})
    (tmp_path / "etc/bottega/bottega.toml").chmod(0)
    bottega.config.unlink()
    view = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"]
    view += ["--ro-bind", tmp_path / "etc", "/etc"]

    def run(*arguments):
        return subprocess.run(
            [*view, PROGRAM, *arguments],
            env=bottega.environment,
            cwd=bottega.project,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    return run


def test_a_system_file_that_is_closed_to_the_user_is_skipped(as_ordinary_user):
    finished = as_ordinary_user("search", "anything")
    assert (finished.returncode, finished.stderr) == (0, "No skill matches that.\n")


@pytest.mark.parametrize(
    "command", ["serve --listen=nowhere", "admin workspaces list", "doctor --only=documents"]
)
def test_the_commands_for_a_server_say_that_they_skipped_it(as_ordinary_user, command):
    first = as_ordinary_user(*command.split()).stderr.splitlines()[0]
    assert first.startswith(f"warning: this user may not read {SYSTEM_FILE}")


def test_a_file_that_is_named_or_the_users_own_must_be_readable(bottega, as_ordinary_user):
    named = as_ordinary_user("search", "anything", "--config", SYSTEM_FILE)
    bottega.config.touch(mode=0)
    for finished in (named, as_ordinary_user("search", "anything")):
        assert finished.returncode == 1 and "bottega.toml: Permission denied" in finished.stderr


def test_a_variable_that_is_set_to_nothing_does_not_hide_the_file(bottega, server):
    server.add_skill("tides")
    key = bottega.environment["BOTTEGA_BOOTSTRAP_KEY"]
    bottega.configure(f'url = "{server.url}"\napi_key = "{key}"')
    assert "tides" in bottega.run("search", "tides", BOTTEGA_URL="").stdout


def test_printed_links_lead_to_the_address_in_the_file(bottega):
    bottega.configure('url = "https://skills.example/"')
    link = bottega.run("admin", "links", "create", "ci").stdout
    assert link.startswith("https://skills.example/links/")


@pytest.mark.parametrize(
    "command", ["admin audit --limit=0", f"admin audit --limit={2**64 - 1}", "search a --limit=0"]
)
def test_a_limit_that_makes_no_sense_is_wrong_usage(bottega, command):
    assert "--limit" in bottega.run(*command.split(), status=2).stderr
