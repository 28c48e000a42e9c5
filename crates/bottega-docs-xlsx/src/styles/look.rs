//! A format as it is drawn and measured.

use bottega_docs_core::{Align, Color};
use bottega_docs_formula::Value;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Font, Sides, Stroke, TextStyle, VerticalAlign};

use super::{Colors, Styles};

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they combine freely")]
pub(crate) struct Look {
    pub(crate) typeface: String,
    pub(crate) size: f32,
    pub(crate) bold: bool,
    pub(crate) italic: bool,
    pub(crate) underline: bool,
    pub(crate) strike: bool,
    pub(crate) color: Option<Color>,
    pub(crate) fill: Option<Color>,
    pub(crate) borders: Sides<Option<Stroke>>,
    pub(crate) align: Option<Align>,
    pub(crate) vertical_align: VerticalAlign,
    pub(crate) wraps: bool,
    pub(crate) shrinks: bool,
    /// In points.
    pub(crate) indent: f32,
    /// Degrees, anticlockwise.
    pub(crate) rotation: f32,
}

/// The looks of all a workbook's formats.
pub(crate) struct Looks {
    pub(crate) colors: Colors,
    by_style: Vec<Look>,
    /// The unit of columns' widths, in points: a digit of the default font, in whole pixels.
    pub(crate) digit_width: f32,
}

impl Looks {
    pub(crate) fn new(styles: &Styles, colors: Colors) -> Self {
        let lists = [("fonts", "fontId"), ("fills", "fillId"), ("borders", "borderId")]
            .map(|(list, attribute)| (styles.entries(list).collect::<Vec<_>>(), attribute));
        let look = |xf: &Element| {
            let mut look =
                Look { size: 11.0, vertical_align: VerticalAlign::Bottom, ..Look::default() };
            let parts = lists
                .iter()
                .filter_map(|(list, attribute)| list.get(xf.parsed(attribute).unwrap_or(0_usize)));
            parts.copied().chain(xf.child("alignment")).for_each(|part| look.apply(part, &colors));
            look
        };
        let mut by_style: Vec<Look> = styles.entries("cellXfs").map(look).collect();
        by_style.extend(by_style.is_empty().then(|| look(&Element::default())));
        let digit_width = (by_style[0].text_style().width("0") / 0.75).round().max(1.0) * 0.75;
        Self { colors, by_style, digit_width }
    }

    pub(crate) fn get(&self, style: u32) -> &Look {
        self.by_style.get(style as usize).unwrap_or(&self.by_style[0])
    }
}

impl Look {
    pub(crate) fn text_style(&self) -> TextStyle {
        let font = Font::named(&self.typeface, self.bold, self.italic);
        let plain = TextStyle::new(font, self.size, self.color.unwrap_or(Color::BLACK));
        TextStyle { underline: self.underline, strike: self.strike, ..plain }
    }

    pub(crate) fn alignment(&self, value: &Value) -> Align {
        self.align.unwrap_or(match value {
            Value::Number(_) => Align::Right,
            Value::Bool(_) | Value::Error(_) => Align::Center,
            Value::Text(_) | Value::Empty => Align::Left,
        })
    }

    /// Lays a `font`, a `fill`, a `border` or an `alignment` over the look.
    pub(crate) fn apply(&mut self, part: &Element, colors: &Colors) {
        match &*part.name {
            "font" => part.elements().for_each(|setting| self.apply_font(setting, colors)),
            "fill" => self.fill = fill(part, colors).or(self.fill),
            "border" => {
                let Sides { top, right, bottom, left } = &mut self.borders;
                for (side, name) in
                    [(top, "top"), (right, "right"), (bottom, "bottom"), (left, "left")]
                {
                    *side = part.child(name).and_then(|line| stroke(line, colors)).or(*side);
                }
            }
            "alignment" => self.apply_alignment(part),
            _ => {}
        }
    }

    fn apply_font(&mut self, setting: &Element, colors: &Colors) {
        let is_on = !matches!(setting.get("val"), Some("0" | "false" | "none"));
        match &*setting.name {
            "b" => self.bold = is_on,
            "i" => self.italic = is_on,
            "u" => self.underline = is_on,
            "strike" => self.strike = is_on,
            "sz" => {
                self.size = setting
                    .parsed("val")
                    .filter(|size| (1.0..=409.0).contains(size))
                    .unwrap_or(self.size);
            }
            "name" => self.typeface = setting.get("val").unwrap_or_default().into(),
            // The theme's text colour is what a cell has when nobody chose one.
            "color" if setting.get("theme") == Some("1") && setting.get("tint").is_none() => {
                self.color = None;
            }
            "color" => self.color = colors.resolve(setting),
            _ => {}
        }
    }

    fn apply_alignment(&mut self, alignment: &Element) {
        self.align = match alignment.get("horizontal") {
            Some("left" | "justify" | "fill") => Some(Align::Left),
            Some("center" | "centerContinuous" | "distributed") => Some(Align::Center),
            Some("right") => Some(Align::Right),
            _ => None,
        };
        self.vertical_align = match alignment.get("vertical") {
            Some("top" | "justify") => VerticalAlign::Top,
            Some("center" | "distributed") => VerticalAlign::Middle,
            _ => VerticalAlign::Bottom,
        };
        self.wraps = alignment.flag("wrapText") == Some(true)
            || alignment.get("horizontal") == Some("justify");
        self.shrinks = alignment.flag("shrinkToFit") == Some(true);
        self.indent = f32::from(alignment.parsed::<u8>("indent").unwrap_or(0)) * 6.75;
        self.rotation = match alignment.parsed::<u8>("textRotation").unwrap_or(0) {
            degrees @ 0..=90 => degrees.into(),
            degrees => 90.0 - f32::from(degrees.min(180)),
        };
    }
}

/// A pattern or a gradient is drawn as the mean of its colours.
fn fill(fill: &Element, colors: &Colors) -> Option<Color> {
    let Some(pattern) = fill.child("patternFill") else {
        let stops = fill
            .descendants()
            .filter(|inner| inner.name == "color")
            .filter_map(|stop| colors.resolve(stop));
        return stops.reduce(|one, other| one.mix(other, 0.5));
    };
    let [front, back] = ["fgColor", "bgColor"].map(|name| colors.resolve(pattern.child(name)?));
    match pattern.get("patternType") {
        Some("none") => None,
        // A conditional format has its solid colour at the back.
        None => back,
        Some("solid") => front.or(back),
        Some(_) => Some(back.unwrap_or(Color::WHITE).mix(front.unwrap_or(Color::BLACK), 0.25)),
    }
}

fn stroke(line: &Element, colors: &Colors) -> Option<Stroke> {
    let style = line.get("style").filter(|style| *style != "none")?.to_ascii_lowercase();
    let width = match &*style {
        "hair" => 0.3,
        "thick" | "double" => 2.0,
        _ if style.starts_with("medium") => 1.4,
        _ => 0.75,
    };
    let color = line.child("color").and_then(|color| colors.resolve(color)).unwrap_or(Color::BLACK);
    Some(Stroke { color, width, is_dashed: style.contains("dash") || style.contains("dot") })
}
