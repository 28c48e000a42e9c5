"""Cuts the bundled fonts from Debian's.

It needs fonttools, and the packages fonts-crosextra-carlito, fonts-liberation2 and fonts-dejavu.

The licences reserve the original names for unchanged fonts, so each subset is renamed.
"""

from pathlib import Path

from fontTools import subset  # type: ignore[import-untyped]

SYSTEM = Path("/usr/share/fonts/truetype")
BUNDLED = Path(__file__).parents[2] / "crates/bottega-docs-render/fonts"
# Latin, Greek, Cyrillic, punctuation, currencies and the commonest signs.
TEXT = (
    "20-17F,192,1A0-1B0,218-21B,2C6-2DD,384-3CE,400-45F,490-491,1E80-1E85,1E9E,"
    "1EA0-1EF9,2010-2044,20A0-20BF,2113-2126,2212,2248,2260-2265,FB01-FB02"
)
# What those lack: more Latin, Hebrew, Arabic, arrows, mathematics, shapes and dingbats.
SYMBOLS = (
    "20,180-2FF,300-36F,590-6FF,2000-22FF,2300-232B,2460-2469,2500-25FF,2600-26A1,"
    "2700-27BF,2B05-2B25"
)
STYLES = ["Regular", "Bold", "Italic", "BoldItalic"]
FAMILIES = {
    "Text": ("crosextra/Carlito-{}.ttf", STYLES),
    "Sans": ("liberation2/LiberationSans-{}.ttf", STYLES),
    "Serif": ("liberation2/LiberationSerif-{}.ttf", STYLES),
    "Mono": ("liberation2/LiberationMono-{}.ttf", STYLES[:2]),
    "Symbols": ("dejavu/DejaVuSans.ttf", STYLES[:1]),
}
COPYRIGHT, FAMILY, STYLE, FULL_NAME, POSTSCRIPT_NAME = 0, 1, 2, 4, 6


def cut(source: Path, family: str, style: str) -> None:
    is_symbols = family == "Symbols"
    options = subset.Options(hinting=False, notdef_outline=True, name_IDs=[COPYRIGHT])
    if not is_symbols:
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "kern"]
    font = subset.load_font(source, options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(SYMBOLS if is_symbols else TEXT))
    subsetter.subset(font)
    name = f"Bottega{family}-{style}"
    names = {FAMILY: f"Bottega {family}", STYLE: style, FULL_NAME: name, POSTSCRIPT_NAME: name}
    for name_id, text in names.items():
        font["name"].setName(text, name_id, 3, 1, 0x409)
    subset.save_font(font, BUNDLED / f"{name}.ttf", options)


if __name__ == "__main__":
    for family, (pattern, styles) in FAMILIES.items():
        for style in styles:
            cut(SYSTEM / pattern.format(style), family, style)
