"""Times slide decks beside markitdown, python-pptx and LibreOffice."""

from bench_docx_and_pptx import compare_all

compare_all(
    "pptx",
    {"op": "add", "at": "s1", "text": "One more box", "x": 9, "y": 9, "width": 200, "height": 40},
    "python-pptx",
    """
import pptx
from pptx.util import Pt
deck = pptx.Presentation(argv[1])
deck.slides[0].shapes.add_textbox(Pt(9), Pt(9), Pt(200), Pt(40)).text = "One more box"
deck.save(argv[2])
""",
)
