//! Pictures, shapes and text boxes, in the line or floating.

use bottega_docs_core::input::Text;
use bottega_docs_core::{Color, Length};
use bottega_docs_drawing::{Host, Painter};
use bottega_docs_office::drawing::points;
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Block, Frame, Inline, Item, Paragraph, Path, Rect, Sides, Stroke};

use super::blocks::Obstacle;
use super::runs::Gathered;
use super::{Context, look};

/// Between a floating picture and the text beside it.
const GAP: f32 = 9.0;

/// Where a floating drawing is along one axis.
#[derive(Clone, Copy)]
struct Position {
    offset: f32,
    /// Whether that counts from the page's edge, and not from the column or the paragraph.
    is_pinned: bool,
}

impl Context<'_, '_> {
    pub(super) fn drawing(&self, drawing: &Element, gathered: &mut Gathered) {
        if drawing.name.starts_with("v:") {
            self.legacy(drawing, gathered);
            return;
        }
        let size = drawing
            .child("wp:extent")
            .and_then(|extent| points(extent, "cx").zip(points(extent, "cy")));
        let Some((size, data)) = size.zip(drawing.path(&["a:graphic", "a:graphicData"])) else {
            return;
        };
        let painter = Painter {
            assets: &self.layout.assets,
            links: self.links(),
            palette: &self.layout.palette,
            host: self,
        };
        let frame = painter.graphic(data, size);
        if drawing.name == "wp:inline" {
            return gathered.inlines.push(Inline::Object(frame));
        }
        let position = |name, is_vertical, extent| {
            let axis = drawing.child(name);
            let text = |child| axis.and_then(|axis| axis.child(child)).map(Element::text);
            let offset = text("wp:posOffset")
                .and_then(|emu| emu.trim().parse().ok())
                .map_or(0.0, |emu| Length::from_emu(emu).0);
            self.position(
                axis.and_then(|axis| axis.get("relativeFrom")),
                text("wp:align").as_deref(),
                offset,
                is_vertical,
                extent,
            )
        };
        let wrap = drawing
            .elements()
            .find_map(|child| child.name.strip_prefix("wp:wrap"))
            .unwrap_or("None");
        self.float(
            frame,
            [position("wp:positionH", false, size.0), position("wp:positionV", true, size.1)],
            wrap,
            gathered,
        );
    }

    fn position(
        &self,
        base: Option<&str>,
        align: Option<&str>,
        offset: f32,
        is_vertical: bool,
        extent: f32,
    ) -> Position {
        let page = Rect::new(0.0, 0.0, self.page.width, self.page.height);
        let text = page.inset(self.page.margins);
        let area = match base {
            Some("page" | "leftMargin" | "topMargin") => Some(page),
            Some("margin") => Some(text),
            Some("rightMargin" | "bottomMargin") => Some(Rect::new(
                text.right(),
                text.bottom(),
                self.page.margins.right,
                self.page.margins.bottom,
            )),
            _ => None,
        };
        let span = area.unwrap_or(Rect::new(0.0, 0.0, self.width, extent));
        let (start, length) =
            if is_vertical { (span.y, span.height) } else { (span.x, span.width) };
        Position {
            offset: start + offset + (length - extent) * look::alignment(align).share(),
            is_pinned: area.is_some(),
        }
    }

    fn float(&self, frame: Frame, [x, y]: [Position; 2], wrap: &str, gathered: &mut Gathered) {
        let left = x.offset - if x.is_pinned { self.page.margins.left } else { 0.0 };
        let right = self.width - left - frame.width;
        if wrap != "None" && !y.is_pinned && self.numbers.is_none() {
            if wrap == "TopAndBottom" || left.max(right) < self.width / 4.0 {
                let inlines = vec![Inline::Object(frame)];
                return gathered.floats.push(Block::Paragraph(Paragraph {
                    inlines,
                    left,
                    right: right.min(0.0),
                    ..Paragraph::default()
                }));
            }
            let height = y.offset + frame.height;
            let taken = (self.width - left.max(right) + GAP).max(0.0);
            gathered.obstacle = Some(if left < right {
                Obstacle { left: taken, right: 0.0, height }
            } else {
                Obstacle { left: 0.0, right: taken, height }
            });
        }
        let mut placed = Frame::default();
        placed.place(x.offset, y.offset, frame);
        gathered.inlines.insert(
            0,
            Inline::Mark(Item::Pinned { x: x.is_pinned, y: y.is_pinned, items: placed.items }),
        );
    }

    /// A shape in VML, the markup of Word 2007, of which pictures and text boxes are drawn.
    fn legacy(&self, shape: &Element, gathered: &mut Gathered) -> Option<()> {
        let declarations =
            shape.get("style")?.split(';').filter_map(|declaration| declaration.split_once(':'));
        let style = |name: &str| {
            declarations.clone().find(|(own, _)| own.trim() == name).map(|(_, value)| value.trim())
        };
        let length = |name| {
            let text = style(name)?;
            let size = Length::try_from(Text(text.trim_start_matches('-').into())).ok()?.0;
            Some(if text.starts_with('-') { -size } else { size })
        };
        let is_rule = shape.get("o:hr").is_some();
        let mut frame =
            Frame::new(if is_rule { self.width } else { length("width")? }, length("height")?);
        let color =
            |name| shape.get(name).and_then(|color| color.split(' ').next()?.parse::<Color>().ok());
        let text = shape.path(&["v:textbox", "w:txbxContent"]);
        if let Some(part) =
            shape.find("v:imagedata").and_then(|image| self.links().part(image.get("r:id")?))
        {
            frame = self.layout.assets.picture(part, (frame.width, frame.height));
        } else if text.is_some() || shape.name == "v:rect" {
            if let Some(fill) = color("fillcolor").filter(|_| shape.get("filled") != Some("f")) {
                frame.fill_rect(frame.bounds(), fill);
            }
            if shape.get("stroked") != Some("f") {
                frame.stroke(
                    Path::rect(frame.bounds()),
                    Stroke::new(color("strokecolor").unwrap_or_default(), 0.75),
                );
            }
        }
        if let Some(text) = text {
            let room = frame.bounds().inset(Sides::symmetric(7.2, 3.6));
            frame.place(room.x, room.y, self.text_box(text, room.width));
        }
        if style("position") != Some("absolute") {
            gathered.inlines.push(Inline::Object(frame));
            return Some(());
        }
        let position = |axis: &str, margin, extent| {
            let [base, align] =
                ["-relative", ""].map(|suffix| style(&format!("mso-position-{axis}{suffix}")));
            self.position(base, align, length(margin).unwrap_or(0.0), axis == "vertical", extent)
        };
        let place = [
            position("horizontal", "margin-left", frame.width),
            position("vertical", "margin-top", frame.height),
        ];
        let wrap = match shape.child("w10:wrap").and_then(|wrap| wrap.get("type")) {
            Some("topAndBottom") => "TopAndBottom",
            Some("square" | "tight" | "through") => "Square",
            _ => "None",
        };
        self.float(frame, place, wrap, gathered);
        Some(())
    }
}
