"""The example `pdf-processing` skill at work."""

import shlex

from support.model import shell, view
from support.program import ROOT

SKILL = ROOT / "examples/skills/pdf-processing"


def extract_with_the_example_skill(bottega, model, pdf):
    """Gives the text, having checked that the model was sent only what it read."""
    command = f"/skills/pdf-processing/scripts/extract_text.py {shlex.quote(pdf.name)}"
    model.play([view("/skills/pdf-processing/SKILL.md")], [shell(command)], "Done.")
    bottega.run("run", "Read this.", "--skill", SKILL, "--file", pdf, "--out", "text")
    assert "extract_text.py FILE" not in model.heard(0) and "extract_text.py FILE" in model.heard(1)
    for unread, phrase in [
        ("FORMS.md", "update_page_form_field_values"),
        ("REFERENCE.md", "extract_tables"),
        ("scripts/extract_text.py", "PREVIEW_CHARACTERS"),
    ]:
        assert phrase in (SKILL / unread).read_text()
        assert not any(phrase in model.heard(index) for index in range(3))
    return (bottega.project / "text" / f"{pdf.stem}.txt").read_text()
