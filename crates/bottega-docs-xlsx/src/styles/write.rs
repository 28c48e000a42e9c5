//! Adding formats. Entries are only ever appended, so that cells keep theirs.

use bottega_docs_core::{Align, Color, Error, NumberFormat, Result};
use bottega_docs_office::xml::Element;

use super::input::{Border, VerticalAlign};
use super::{STYLES_ORDER, Style, Styles, color_element};
use crate::workbook::recount;

const FONT_ORDER: &[&str] = &[
    "b",
    "i",
    "strike",
    "condense",
    "extend",
    "outline",
    "shadow",
    "u",
    "vertAlign",
    "sz",
    "color",
    "name",
    "family",
    "charset",
    "scheme",
];
const BORDER_ORDER: &[&str] =
    &["start", "end", "left", "right", "top", "bottom", "diagonal", "vertical", "horizontal"];
const FIRST_CUSTOM_FORMAT: u32 = 164;
/// Excel's limit.
const MAX_STYLES: usize = 65_490;

/// Whether a cell is at the left, right, top and bottom of the range that is being styled.
pub(crate) type Edges = [bool; 4];

impl Styles {
    /// The index of a format that is `base` with a style, whose preset is written out, laid over
    /// it.
    pub(crate) fn derive(&mut self, base: u32, style: &Style, edges: Edges) -> Result<u32> {
        self.complete("Calibri")?;
        let old =
            self.entries("cellXfs").nth(base as usize).or_else(|| self.entries("cellXfs").next());
        let mut xf = old.cloned().unwrap_or_default();
        if let Some(code) = &style.format {
            xf = xf.with("numFmtId", self.format_id_for(code)?).with("applyNumberFormat", 1);
        }
        if style.size.is_some_and(|size| !(1.0..=409.0).contains(&size)) {
            return Err(Error::input("a font's `size` is from 1 to 409 points"));
        }
        self.change_entry(&mut xf, "Font", |font| change_font(font, style));
        self.change_entry(&mut xf, "Fill", |fill| {
            fill.children = style
                .fill
                .map_or(fill.children.clone(), |color| vec![pattern("fgColor", color).into()]);
        });
        self.change_entry(&mut xf, "Border", |border| change_border(border, style, edges));
        change_alignment(&mut xf, style);
        let index = self.intern("cellXfs", xf);
        self.index_formats();
        if self.count() > MAX_STYLES {
            return Err(Error::input(format!(
                "the workbook would have more than {MAX_STYLES} formats, which Excel refuses"
            )));
        }
        Ok(index)
    }

    /// `base` with a number format from another file, which may use letters that ours may not.
    pub(crate) fn with_format(&mut self, base: u32, code: &str) -> Result<u32> {
        self.intern_format(code);
        self.derive(base, &Style::of_format(code), [false; 4])
    }

    /// The index of a style as a conditional format has it.
    pub(crate) fn differential(&mut self, style: &Style) -> Result<u32> {
        self.complete("Calibri")?;
        let mut font = Element::new("font");
        // Excel lets a rule change neither the typeface nor the size.
        change_font(&mut font, &Style { font: None, size: None, ..style.clone() });
        let mut border = Element::new("border");
        change_border(&mut border, style, [true; 4]);
        let format = |code: &String| {
            self.format_id_for(code)
                .map(|id| Element::new("numFmt").with("numFmtId", id).with("formatCode", code))
        };
        let parts = [
            Some(font).filter(|font| !font.children.is_empty()),
            style.format.as_ref().map(format).transpose()?,
            style.fill.map(|color| Element::new("fill").with_child(pattern("bgColor", color))),
            Some(border).filter(|border| !border.children.is_empty()),
        ];
        Ok(self.intern("dxfs", Element::new("dxf").with_children(parts.into_iter().flatten())))
    }

    /// Changes the font, the fill or the border of an `xf`.
    fn change_entry(&mut self, xf: &mut Element, kind: &str, change: impl FnOnce(&mut Element)) {
        let name = kind.to_ascii_lowercase();
        let (list, attribute) = (format!("{name}s"), format!("{name}Id"));
        let old = self
            .entries(&list)
            .nth(xf.parsed(&attribute).unwrap_or(0))
            .cloned()
            .unwrap_or_else(|| Element::new(&name));
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            xf.set(&attribute, self.intern(&list, new));
            xf.set(&format!("apply{kind}"), 1);
        }
    }

    fn intern(&mut self, list: &str, entry: Element) -> u32 {
        let same = self.entries(list).position(|known| *known == entry);
        same.unwrap_or_else(|| {
            let list = self.root.ensure(list, STYLES_ORDER);
            list.push(entry);
            recount(list);
            list.elements().count() - 1
        }) as u32
    }

    fn known_format(&self, code: &str) -> Option<u32> {
        // Built-in dates and currencies look otherwise in each country, so only numbers are reused.
        let known = (0..=4).chain(9..=11).chain([49]).chain(self.codes.keys().copied());
        known.filter(|&id| self.code(id) == code).min()
    }

    fn format_id_for(&mut self, code: &str) -> Result<u32> {
        if self.known_format(code).is_none() && !NumberFormat::is_valid(code) {
            return Err(Error::input(format!("`{code}` is not a number format"))
                .hint(r#"write one such as #,##0.00, 0.0% or d mmm yyyy, with any words in quotes: 0 "kg""#));
        }
        Ok(self.intern_format(code))
    }

    fn intern_format(&mut self, code: &str) -> u32 {
        if let Some(id) = self.known_format(code) {
            return id;
        }
        let id = self.codes.keys().map(|id| id + 1).fold(FIRST_CUSTOM_FORMAT, u32::max);
        self.intern(
            "numFmts",
            Element::new("numFmt").with("numFmtId", id).with("formatCode", code),
        );
        self.codes.insert(id, code.into());
        id
    }
}

fn pattern(color_name: &str, color: Color) -> Element {
    Element::new("patternFill")
        .with("patternType", "solid")
        .with_child(color_element(color_name, color))
}

fn change_font(font: &mut Element, style: &Style) {
    for (name, flag) in
        [("b", style.bold), ("i", style.italic), ("strike", style.strike), ("u", style.underline)]
    {
        match flag {
            Some(true) => drop(font.replace_ordered(Element::new(name), FONT_ORDER)),
            Some(false) => font.remove(name),
            None => {}
        }
    }
    if style.font.is_some() {
        // With a scheme, the theme's font would win.
        font.remove("scheme");
    }
    let settings = [
        style.size.map(|size| Element::new("sz").with("val", size)),
        style.color.map(|color| color_element("color", color)),
        style.font.as_ref().map(|name| Element::new("name").with("val", name)),
    ];
    for setting in settings.into_iter().flatten() {
        font.replace_ordered(setting, FONT_ORDER);
    }
}

fn change_border(border: &mut Element, style: &Style, edges: Edges) {
    let Some(wanted) = style.border else { return };
    let sides = [
        ("left", Border::Left),
        ("right", Border::Right),
        ("top", Border::Top),
        ("bottom", Border::Bottom),
    ];
    for ((name, side), is_edge) in sides.into_iter().zip(edges) {
        let line = Element::new(name);
        if wanted == Border::None {
            border.replace_ordered(line, BORDER_ORDER);
        } else if wanted == Border::All
            || (is_edge && (wanted == side || wanted == Border::Outline))
        {
            let color = color_element("color", style.border_color.unwrap_or(Color(0x00A6_ADB5)));
            border.replace_ordered(line.with("style", "thin").with_child(color), BORDER_ORDER);
        }
    }
}

fn change_alignment(xf: &mut Element, style: &Style) {
    let horizontal = |align| match align {
        Align::Left => "left",
        Align::Center => "center",
        Align::Right => "right",
        Align::Justify => "justify",
    };
    let vertical = |align| match align {
        VerticalAlign::Top => "top",
        VerticalAlign::Middle => "center",
        VerticalAlign::Bottom => "bottom",
    };
    // An indent shows only with an alignment.
    let is_aligned =
        xf.child("alignment").is_some_and(|alignment| alignment.get("horizontal").is_some());
    let align = style.align.or(style.indent.filter(|_| !is_aligned).map(|_| Align::Left));
    let settings = [
        ("horizontal", align.map(|align| horizontal(align).to_owned())),
        ("vertical", style.vertical_align.map(|align| vertical(align).to_owned())),
        ("wrapText", style.wrap.map(|wraps| u8::from(wraps).to_string())),
        ("indent", style.indent.map(|indent| indent.min(250).to_string())),
    ];
    for (name, value) in settings.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        xf.set("applyAlignment", 1);
        xf.ensure("alignment", &["alignment", "protection", "extLst"]).set(name, value);
    }
}
