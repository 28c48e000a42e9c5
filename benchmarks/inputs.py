"""Skills to work on: real ones, and odd ones that nothing was tuned to."""

import json
import lzma
import random
import re
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

# By path, which begins with the skill's name.
Files = dict[str, bytes]


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def requests(corpus: Path) -> list[dict[str, str]]:
    """Each has a `query`, and the `skill` that answers it."""
    return json_lines((corpus / "catalog/queries.jsonl").read_text())


def real_skills(corpus: Path) -> Iterator[Files]:
    """The catalog's SKILL.md files in a mixed order, and then again and again under new names."""
    catalog = json_lines(
        lzma.decompress((corpus / "catalog/skills.jsonl.xz").read_bytes()).decode()
    )
    random.Random(0).shuffle(catalog)
    for number, entry in zip(count(), cycle(catalog)):
        name, text = entry["name"], entry["text"]
        if number >= len(catalog):
            name = f"{name[:56].rstrip('-')}-{number}"
            text = re.sub(r"^name:.*", f"name: {name}", text, count=1, flags=re.MULTILINE)
        yield {f"{name}/SKILL.md": text.encode()}


def write(folder: Path, files: Files) -> Path:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def write_real_skills(corpus: Path, folder: Path, total: int) -> Path:
    for files in islice(real_skills(corpus), total):
        write(folder, files)
    return folder


def skill(name: str, body: str = "Follow these steps.") -> Files:
    text = f"---\nname: {name}\ndescription: Use it when a report needs checking.\n---\n{body}"
    return {f"{name}/SKILL.md": text.encode()}


def one_long_line(kilobytes: int) -> Files:
    characters = random.Random(0).choices(range(0x4E00, 0x5A00), k=kilobytes * 333)
    return skill("odd", "".join(map(chr, characters)))


def minified_script(kilobytes: int) -> Files:
    step = 'function f{0}(a){{var b=a+"/{0}";return fetch(b).then(c=>c.json())}}'
    script = "".join(step.format(number) for number in range(kilobytes * 14))
    return skill("odd") | {"odd/scripts/all.js": script.encode()}


def many_files(kilobytes: int) -> Files:
    notes = {
        f"odd/{n % 7}/{n % 11}/{n}.md": b"One more note.\n" * 133 for n in range(kilobytes // 2)
    }
    return skill("odd") | notes


def noise(kilobytes: int) -> Files:
    return skill("odd") | {"odd/assets/data.npy": random.Random(0).randbytes(kilobytes * 1000)}


ODD_SKILLS: dict[str, Callable[[int], Files]] = {
    "one line of Chinese": one_long_line,
    "minified JavaScript": minified_script,
    "files of 2 kB": many_files,
    "random bytes": noise,
}
