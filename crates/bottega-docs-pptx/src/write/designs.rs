//! Where the placeholders and the bands of each built-in layout are. They lie within the area that
//! the master gives its text and use its theme's colours, so that they suit any template.

use bottega_docs_office::xml::Element;
use bottega_docs_render::{Rect, Sides};

use super::layouts::Design;
use super::master::{Placeholder, band};
use crate::shapes::{self, canvas};
use crate::stage::Stage;

const GAP: f32 = 28.0;
/// The height of a slide for which the sizes of type are given.
const USUAL_HEIGHT: f32 = 540.0;

impl Design {
    /// The placeholders for content, within the master's area for it.
    fn placeholders(self, body: Rect, scale: f32) -> Vec<Placeholder> {
        let below = |top: f32| body.inset(Sides { top, ..Sides::default() });
        let side_by_side = |count, sizes| {
            columns(body, count)
                .zip(1..)
                .map(|(area, index)| Placeholder::new("obj", index, area).sizes(sizes))
                .collect()
        };
        match self {
            Self::Title | Self::Section | Self::TitleOnly => Vec::new(),
            Self::Content => vec![Placeholder::new("obj", 1, body)],
            Self::TwoColumns => side_by_side(2, &[20.0, 17.0, 16.0]),
            Self::ThreeColumns => side_by_side(3, &[18.0, 16.0, 14.0]),
            Self::ThreePanels => {
                let panel = |(area, index)| {
                    Placeholder::new("body", index, area)
                        .sizes(&[20.0, 17.0, 16.0])
                        .filled("bg2", 18.0)
                };
                columns(panel_row(body), 3).zip(1..).map(panel).collect()
            }
            Self::Lead => vec![
                Placeholder::new("body", 1, Rect { height: 48.0, ..body })
                    .font(18.0, "muted")
                    .aligned("t", "l"),
                Placeholder::new("obj", 2, below(52.0)),
            ],
            Self::Caption => vec![
                Placeholder::new("obj", 1, Rect { height: body.height - 52.0, ..body }),
                Placeholder::new("body", 2, below(body.height - 46.0))
                    .font(16.0, "muted")
                    .aligned("b", "l"),
            ],
            Self::Figures { count, has_content } => {
                let row = card_row(body, has_content);
                let size =
                    ((row.width / count as f32 / 4.4).min(row.height * 0.36) / scale).round();
                let card = |(area, index): (Rect, u32)| {
                    let top = area.height * 0.58;
                    let rest = area.inset(Sides { top, ..Sides::default() });
                    [
                        Placeholder::new("body", index, Rect { height: top, ..area })
                            .font(size, "accent1")
                            .bold()
                            .aligned("b", "ctr")
                            .filled("bg2", 4.0),
                        Placeholder::new("body", index + 1, rest)
                            .font(if has_content { 16.0 } else { 18.0 }, "tx1")
                            .aligned("t", "ctr")
                            .filled("bg2", 4.0),
                    ]
                };
                let rest = has_content.then(|| {
                    Placeholder::new("obj", 30, below(row.height + GAP * 0.8)).sizes(&[20.0, 17.0])
                });
                columns(row, count).zip((20..).step_by(2)).flat_map(card).chain(rest).collect()
            }
        }
    }

    /// The layout's `p:cSld`.
    pub(super) fn canvas(self, master: &Stage, (width, height): (f32, f32)) -> Element {
        let area = |role| {
            shapes::with_role(&master.master.root, role).and_then(|shape| master.bounds(shape))
        };
        let across = |top: f32, share: f32| {
            Rect::new(width * 0.06, height * top, width * 0.88, height * share)
        };
        // A master that is meant for a title slide has only a small area for text.
        let body =
            area("body").filter(|body| body.height > height * 0.4).unwrap_or(across(0.22, 0.68));
        let title = || {
            vec![Placeholder::new(
                "title",
                0,
                area("title").is_none().then_some(across(0.04, 0.16)),
            )]
        };
        let line = |top: f32, share: f32| {
            Rect::new(width * 0.08, height * top, width * 0.74, height * share)
        };
        let rule = |top| (Rect { width: 84.0, height: 5.0, ..line(top, 0.0) }, "accent2");
        let side =
            |left: f32, color| (Rect::new(width * left, 0.0, width * (1.0 - left), height), color);
        let (background, bands, mut placeholders) = match self {
            Self::Title => (
                Some("tx2"),
                vec![side(0.9, "accent1"), rule(0.565)],
                vec![
                    Placeholder::new("ctrTitle", 0, line(0.2, 0.34))
                        .font(46.0, "bg1")
                        .aligned("b", "l"),
                    Placeholder::new("subTitle", 1, line(0.61, 0.24))
                        .font(22.0, "bg2")
                        .aligned("t", "l"),
                ],
            ),
            Self::Section => (
                Some("bg2"),
                vec![side(0.96, "tx2"), rule(0.535)],
                vec![
                    Placeholder::new("title", 0, line(0.24, 0.27))
                        .font(40.0, "tx2")
                        .aligned("b", "l"),
                    Placeholder::new("body", 1, line(0.575, 0.2))
                        .font(20.0, "muted")
                        .aligned("t", "l"),
                ],
            ),
            Self::Figures { count, has_content } => {
                (None, edges(card_row(body, has_content), count), title())
            }
            Self::ThreePanels => (None, edges(panel_row(body), 3), title()),
            _ => (None, Vec::new(), title()),
        };
        let scale = height / USUAL_HEIGHT;
        placeholders.extend(self.placeholders(body, scale));
        let marginal = [("ftr", 11), ("sldNum", 12)].into_iter().filter(|(role, _)| {
            background.is_none() && shapes::with_role(&master.master.root, role).is_some()
        });
        placeholders.extend(marginal.map(|(role, index)| Placeholder::new(role, index, None)));
        let bands = bands.into_iter().zip(2..).map(|((area, color), id)| band(id, area, color));
        canvas(
            background,
            bands.chain(
                placeholders
                    .into_iter()
                    .zip(10..)
                    .map(|(placeholder, id)| placeholder.scaled(scale).write(id)),
            ),
        )
    }
}

fn columns(area: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let gap = if count > 2 { GAP * 0.7 } else { GAP };
    let step = (area.width + gap) / count as f32;
    (0..count).map(move |index| Rect { x: area.x + step * index as f32, width: step - gap, ..area })
}

/// A line of colour along the top of each column.
fn edges(row: Rect, count: usize) -> Vec<(Rect, &'static str)> {
    columns(row, count)
        .map(|card| (Rect { y: card.y - 4.0, height: 4.0, ..card }, "accent1"))
        .collect()
}

fn panel_row(body: Rect) -> Rect {
    body.inset(Sides { top: body.height * 0.04, bottom: body.height * 0.08, ..Sides::default() })
}

fn card_row(body: Rect, has_content: bool) -> Rect {
    let (top, height) = if has_content { (0.02, 0.38) } else { (0.16, 0.52) };
    Rect { y: body.y + body.height * top, height: body.height * height, ..body }
}
