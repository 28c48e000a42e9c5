"""Public files through the real program. `scripts/check-corpus` runs these."""

import asyncio
import json
import lzma
import re
from collections import Counter
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support.pdf import extract_with_the_example_skill
from support.program import PROGRAM, write_files


@pytest.fixture
def corpus(request):
    return Path(request.config.getoption("--shared")).resolve() / "corpus"


def test_the_pdf_skill_reads_a_court_transcript(bottega, model, corpus):
    pdf = corpus / "documents/pdf/pdfplumber-scotus-transcript-p1.pdf"
    assert "SUPREME COURT OF THE UNITED STATES" in extract_with_the_example_skill(
        bottega, model, pdf
    )


@pytest.fixture
def catalog(corpus, tmp_path):
    skills = lzma.decompress((corpus / "catalog/skills.jsonl.xz").read_bytes()).splitlines()
    files = {f"{skill['name']}/SKILL.md": skill["text"] for skill in map(json.loads, skills)}
    return write_files(tmp_path / "catalog", files)


def test_every_real_skill_is_listed_and_few_are_flagged(bottega, catalog):
    assert len(json.loads(bottega.run("list", catalog, "--format=json").stdout)) == 1272
    scanned = json.loads(bottega.run("scan", catalog, "--format=json").stdout)
    verdicts = Counter(skill["verdict"] for skill in scanned)
    assert verdicts["fail"] <= 0.002 * 1272 and verdicts["warn"] <= 0.05 * 1272


def test_search_beats_the_best_baseline(bottega, corpus, catalog):
    requests = [json.loads(line) for line in (corpus / "catalog/queries.jsonl").open()]

    async def names_found():
        command = {"command": str(PROGRAM), "args": ["mcp", str(catalog)]}
        async with Client(StdioServerParameters(**command, env=bottega.environment)) as client:
            for request in requests:
                found = await client.call_tool("search_skills", {"query": request["query"]})
                yield request["skill"], re.findall("<name>(.*)</name>", found.content[0].text)

    async def hits():
        return [[wanted in names[:top] for top in (1, 5)] async for wanted, names in names_found()]

    first, five = (sum(column) / len(requests) for column in zip(*asyncio.run(hits()), strict=True))
    print(f"Hit@1 {first:.1%}, Hit@5 {five:.1%}")
    assert first > 0.763 and five > 0.956
