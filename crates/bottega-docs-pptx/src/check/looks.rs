//! Text that does not fit, and shapes that collide, leave the slide or are empty.

use bottega_docs_core::Finding;
use bottega_docs_drawing::{Painter, placement};
use bottega_docs_office::xml::Element;
use bottega_docs_render::Rect;

use crate::deck::Deck;
use crate::shapes::{self, role};
use crate::stage::Stage;

/// What may stick out or overlap unnoticed, in points. A line's box is higher than its letters.
const TOLERANCE: f32 = 6.0;
/// How far a box that grows with its text may be off, for a font that differs from its stand-in.
const STALE: f32 = 30.0;
/// The share of a picture or a decoration that may bleed off the slide.
const BLEED: f32 = 0.15;
/// Comparing all pairs takes quadratic time, and so many shapes are a drawing.
const MAX_COMPARED: usize = 500;

/// What a shape visibly covers.
struct Footprint<'a> {
    id: &'a str,
    area: Rect,
    /// Pictures and filled shapes are backdrops, on which other things may stand.
    is_backdrop: bool,
    is_picture: bool,
}

pub(crate) fn faults(deck: &Deck, stage: &Stage, index: usize) -> Vec<Finding> {
    let slide = &deck.slides[index].root;
    let page = Rect::new(0.0, 0.0, deck.size().0, deck.size().1);
    let mut findings = Vec::new();
    let mut report = |code, id: &str, message: String| {
        findings.push(Finding::new(code, format!("s{}.{id}", index + 1), message));
    };
    let mut footprints = Vec::new();
    for shape in shapes::members(slide) {
        let id = shapes::id(shape);
        let is_hidden =
            shapes::identity(shape).and_then(|identity| identity.flag("hidden")) == Some(true);
        let is_blank = shape.name == "p:sp"
            && shapes::text(shape).trim().is_empty()
            && shape.find("m:t").is_none();
        if is_blank
            && role(shape).is_some_and(|role| !shapes::is_marginal(role))
            && shape.find("a:blipFill").is_none()
        {
            report(
                "empty-placeholder",
                id,
                "the placeholder is empty: fill it or delete it".into(),
            );
        }
        let Some(area) = stage.bounds(shape).filter(|_| !is_hidden) else { continue };
        let (covered, overflow) =
            stage.measure(&deck.package, |painter| measure(painter, shape, area));
        if overflow > TOLERANCE {
            report(
                "text-overflow",
                id,
                format!(
                    "the text is {overflow:.0} pt too high for its box: shorten it or enlarge \
                     the box"
                ),
            );
        }
        let degrees =
            placement(shape).and_then(|placement| placement.parsed::<f32>("rot")).unwrap_or(0.0)
                / 60_000.0;
        let is_content = covered.is_some() || shape.name == "p:graphicFrame";
        let whole = turned(area, degrees);
        let beyond = [whole, covered.filter(|_| degrees == 0.0).unwrap_or(whole)]
            .map(|area| distance_beyond(area, page));
        let beyond = beyond[0].max(beyond[1]);
        let (across, down) = shared(whole, page);
        if beyond > TOLERANCE
            && (is_content || across * down <= whole.width * whole.height * (1.0 - BLEED))
        {
            report("off-slide", id, format!("the shape reaches {beyond:.0} pt beyond the slide"));
        }
        let is_picture = shape.name == "p:pic";
        if degrees == 0.0 && (is_content || is_picture) {
            let is_backdrop = is_picture || is_filled(shape);
            footprints.push(Footprint {
                id,
                area: covered.filter(|_| !is_backdrop).unwrap_or(area),
                is_backdrop,
                is_picture,
            });
        }
    }
    footprints.truncate(MAX_COMPARED);
    for (position, front) in footprints.iter().enumerate() {
        for back in &footprints[..position] {
            let (across, down) = shared(front.area, back.area);
            let stands_on = back.is_backdrop
                && distance_beyond(front.area, back.area) < TOLERANCE
                && (back.is_picture || front.area != back.area);
            if across.min(down) > TOLERANCE && !stands_on && !(front.is_picture && back.is_picture)
            {
                report(
                    "overlap",
                    front.id,
                    format!("it overlaps s{}.{} by {across:.0} x {down:.0} pt", index + 1, back.id),
                );
            }
        }
    }
    findings
}

/// What a shape's text or table covers, and by how much its text is too high for it.
fn measure(painter: Painter, shape: &Element, area: Rect) -> (Option<Rect>, f32) {
    if let Some(table) = shapes::table(shape) {
        let frame = painter.table(table);
        return (Some(Rect::new(area.x, area.y, frame.width, frame.height)), 0.0);
    }
    let text = painter
        .text(shape, (area.width, area.height))
        .filter(|_| !shapes::text(shape).trim().is_empty());
    text.map_or((None, 0.0), |text| {
        let covered =
            Rect { x: area.x + text.covered.x, y: area.y + text.covered.y, ..text.covered };
        // Such a box is resized only by typing in it, so its size is stale if it is far off.
        let is_excused = text.grows && text.overflow < (area.height / 2.0).max(STALE);
        (Some(covered), if is_excused { 0.0 } else { text.overflow })
    })
}

fn is_filled(shape: &Element) -> bool {
    let own = shape
        .child("p:spPr")
        .and_then(|properties| properties.elements().find(|child| child.name.ends_with("Fill")));
    own.map_or_else(
        || shape.path(&["p:style", "a:fillRef"]).is_some_and(|fill| fill.get("idx") != Some("0")),
        |fill| fill.name != "a:noFill",
    )
}

/// The box around a turned one.
fn turned(area: Rect, degrees: f32) -> Rect {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let width = (area.width * cos).abs() + (area.height * sin).abs();
    let height = (area.width * sin).abs() + (area.height * cos).abs();
    let (x, y) = area.center();
    Rect::new(x - width / 2.0, y - height / 2.0, width, height)
}

fn distance_beyond(inner: Rect, outer: Rect) -> f32 {
    [
        outer.x - inner.x,
        outer.y - inner.y,
        inner.right() - outer.right(),
        inner.bottom() - outer.bottom(),
    ]
    .into_iter()
    .fold(0.0, f32::max)
}

/// The width and the height of what two boxes have in common.
fn shared(one: Rect, other: Rect) -> (f32, f32) {
    let across = one.right().min(other.right()) - one.x.max(other.x);
    let down = one.bottom().min(other.bottom()) - one.y.max(other.y);
    (across.max(0.0), down.max(0.0))
}
