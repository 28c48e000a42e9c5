"""The cost of whole processes, each in a home of its own."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(os.environ["TESTED_BOTTEGA"])
# The least with which bash runs in namespaces of its own.
BARE_SANDBOX = shlex.split(
    "bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin"
    " --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev /bin/bash -c true"
)

Command = Sequence[str | Path]


class FailedError(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    """Of a process, and of the children that it waited for."""

    # In milliseconds.
    cpu: float
    output: str


@dataclass
class Home:
    folder: Path
    variables: dict[str, str]

    def run(self, *command: str | Path, may_find: bool = False, cwd: Path | None = None) -> Cost:
        """A checker that `may_find` something exits with 1 when it does."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
            process = subprocess.Popen(
                command,
                env=self.variables,
                cwd=cwd or self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=messages,
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            messages.seek(0)
            if process.returncode not in (0, int(may_find)):
                raise FailedError(command[:6], messages.read()[-2000:])
            return Cost((usage.ru_utime + usage.ru_stime) * 1000, output.read().decode())

    def cpu(self, *command: str | Path, may_find: bool = False) -> float:
        return self.run(*command, may_find=may_find).cpu

    def fresh(self) -> Path:
        """A path at which nothing is yet."""
        return Path(tempfile.mkdtemp(dir=self.folder), "new")

    def copying(self, source: Path) -> float:
        """The floor for whatever writes `source` anew."""
        return self.cpu("cp", "-r", source, self.fresh())

    def reading(self, source: Path) -> float:
        """The floor for whatever reads all of `source`."""
        return self.cpu("grep", "-rcF", "\x01", source, may_find=True)


@contextmanager
def new_home(*, shares_cache: bool = False) -> Iterator[Home]:
    """The user's cache has the sandbox's Python, but may have verdicts too."""
    with tempfile.TemporaryDirectory() as folder:
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "XDG_CACHE_HOME": cache if shares_cache else f"{folder}/.cache",
            "DISABLE_TELEMETRY": "1",
        }
        yield Home(Path(folder), variables)


def cpu_of(pid: int) -> float:
    """The milliseconds that a running process's own threads have used, to the nanosecond."""
    return time.clock_gettime((~pid << 3) | 2) * 1000


def descendants(pid: int) -> Iterator[int]:
    for children in Path(f"/proc/{pid}").glob("task/*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def rounds_for(count: int) -> int:
    """Fewer for larger inputs, which vary less."""
    return 15 if count < 100 else 3 if count <= 1000 else 1
