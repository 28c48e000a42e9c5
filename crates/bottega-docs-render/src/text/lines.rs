//! Filling lines with atoms, and drawing them.

use std::collections::VecDeque;

use bottega_docs_core::Align;
use unicode_bidi::BidiInfo;

use super::atoms::{self, Atom, Break, Content};
use super::{GlyphRun, Inline, LineSpacing, Paragraph, TabStop, TextStyle, shape};
use crate::{Frame, Item, Rect, Stroke};

const DEFAULT_TAB: f32 = 36.0;
/// Text that was measured to fit must not wrap over a rounding error.
const SLACK: f32 = 0.05;

pub(super) fn lay_out(paragraph: &Paragraph, width: f32) -> Vec<Frame> {
    let limit = width - paragraph.right;
    let mut pending: VecDeque<Atom> = atoms::split(paragraph).into();
    let mut lines = Vec::new();
    loop {
        let start = paragraph.left + if lines.is_empty() { paragraph.first_line } else { 0.0 };
        let line = fill(paragraph, &mut pending, start, limit);
        let is_forced = line.last().is_some_and(|atom| atom.after == Break::Always);
        lines.push(draw(paragraph, line, start, limit, !is_forced && !pending.is_empty()));
        if pending.is_empty() && !is_forced {
            return lines;
        }
    }
}

/// The width without the spaces at the end.
pub(super) fn visible_width(atoms: &[Atom]) -> f32 {
    atoms.iter().rev().skip_while(|atom| atom.is_blank()).map(|atom| atom.width).sum()
}

/// Takes as many words as fit between `start` and `limit`, and at least one atom.
fn fill<'a>(
    paragraph: &Paragraph,
    pending: &mut VecDeque<Atom<'a>>,
    start: f32,
    limit: f32,
) -> Vec<Atom<'a>> {
    let mut line: Vec<Atom> = Vec::new();
    let mut x = start;
    while !pending.is_empty() && line.last().is_none_or(|atom| atom.after != Break::Always) {
        let length = pending
            .iter()
            .position(|atom| atom.after != Break::Never)
            .map_or(pending.len(), |index| index + 1);
        let atoms = pending.make_contiguous();
        size_tabs(paragraph, atoms, length, x, limit);
        let word = &atoms[..length];
        if x + visible_width(word) > limit + SLACK {
            if line.iter().any(|atom| atom.width > 0.0) {
                break;
            }
            let pieces = atoms::shatter(word);
            if pieces.len() > length {
                pending.drain(..length);
                pieces.into_iter().rev().for_each(|piece| pending.push_front(piece));
                continue;
            }
        }
        x += word.iter().map(|atom| atom.width).sum::<f32>();
        line.extend(pending.drain(..length));
    }
    line
}

/// Gives each tab among the first `length` atoms, which start at `x`, its width.
fn size_tabs(paragraph: &Paragraph, atoms: &mut [Atom], length: usize, mut x: f32, limit: f32) {
    for index in 0..length {
        if let Content::Tab { style, .. } = atoms[index].content {
            let stop = next_stop(paragraph, x);
            let rest = &atoms[index + 1..];
            let end = rest.iter().position(|atom| {
                matches!(atom.content, Content::Tab { .. }) || atom.after == Break::Always
            });
            let following = visible_width(&rest[..end.map_or(rest.len(), |end| end + 1)]);
            atoms[index].width =
                (stop.position.min(limit) - following * stop.align.share() - x).max(0.0);
            atoms[index].content = Content::Tab { style, is_dotted: stop.is_dotted };
        }
        x += atoms[index].width;
    }
}

fn next_stop(paragraph: &Paragraph, x: f32) -> TabStop {
    let plain = |position| TabStop { position, align: Align::Left, is_dotted: false };
    let own = paragraph.tabs.iter().copied().find(|stop| stop.position > x + SLACK);
    let indent = (paragraph.left > x + SLACK).then(|| plain(paragraph.left));
    let nearest = [own, indent]
        .into_iter()
        .flatten()
        .min_by(|one, other| one.position.total_cmp(&other.position));
    nearest.unwrap_or_else(|| plain((((x + SLACK) / DEFAULT_TAB).floor() + 1.0) * DEFAULT_TAB))
}

/// A line's height, and the distance from its top to its baseline.
fn vertical_metrics(paragraph: &Paragraph, line: &[Atom]) -> (f32, f32) {
    let styles = line.iter().filter_map(|atom| match atom.content {
        Content::Glyphs { style, .. } | Content::Tab { style, .. } => Some(style),
        Content::Object(_) | Content::Mark(_) => None,
    });
    let first_style = paragraph
        .inlines
        .iter()
        .find_map(|inline| if let Inline::Text(_, style) = inline { Some(style) } else { None });
    let fallback = first_style.filter(|_| styles.clone().next().is_none());
    let extend = |(ascent, descent): (f32, f32), style: &TextStyle| {
        (
            ascent.max(style.font.ascent() * style.size),
            descent.max(style.font.descent() * style.size),
        )
    };
    let (ascent, descent) = styles.chain(fallback).fold((0.0, 0.0), extend);
    let objects = line.iter().filter_map(|atom| {
        if let Content::Object(frame) = atom.content { Some(frame.height) } else { None }
    });
    let above = objects.fold(ascent, f32::max);
    match paragraph.line_spacing {
        LineSpacing::Multiple(factor) => {
            let extra = (ascent + descent) * (factor - 1.0);
            (above + descent + extra, above + if extra < 0.0 { extra } else { extra / 2.0 })
        }
        LineSpacing::Exactly(height) => (height, height * 0.8),
        LineSpacing::AtLeast(height) => {
            (height.max(above + descent), (height - descent).max(above))
        }
    }
}

fn draw(
    paragraph: &Paragraph,
    mut line: Vec<Atom>,
    start: f32,
    limit: f32,
    is_wrapped: bool,
) -> Frame {
    let (height, baseline) = vertical_metrics(paragraph, &line);
    let visible = line.iter().rposition(|atom| !atom.is_blank()).map_or(0, |index| index + 1);
    let marks: Vec<Atom> =
        line.drain(visible..).filter(|atom| matches!(atom.content, Content::Mark(_))).collect();
    let spare = (limit - start - visible_width(&line)).max(0.0);
    let is_right_to_left = !line.is_empty() && line.iter().all(|atom| atom.level.number() > 0);
    if paragraph.align == Align::Justify && is_wrapped {
        widen_spaces(&mut line, spare);
    }
    if line.iter().any(|atom| atom.level.is_rtl()) {
        let levels: Vec<_> = line.iter().map(|atom| atom.level).collect();
        line = BidiInfo::reorder_visual(&levels)
            .into_iter()
            .map(|index| line[index].clone())
            .collect();
    }
    let starts_right = is_right_to_left && paragraph.align == Align::Left && limit < f32::MAX;
    let mut frame = Frame::new(
        start + spare * if starts_right { 1.0 } else { paragraph.align.share() },
        height,
    );
    let mut atoms = line.into_iter().chain(marks).peekable();
    while let Some(Atom { content, mut width, .. }) = atoms.next() {
        let x = frame.width;
        match content {
            Content::Glyphs { style, font, mut glyphs, .. } => {
                let is_alike = |next: &Atom| matches!(next.content, Content::Glyphs { style: other, font: other_font, .. } if std::ptr::eq(style, other) && font == other_font);
                while let Some(Atom {
                    content: Content::Glyphs { glyphs: more, .. },
                    width: added,
                    ..
                }) = atoms.next_if(is_alike)
                {
                    glyphs.extend(more);
                    width += added;
                }
                let run = GlyphRun {
                    origin: (x, baseline - style.rise),
                    font,
                    size: style.size,
                    color: style.color,
                    glyphs,
                };
                draw_run(&mut frame, run, style, width);
            }
            Content::Tab { style, is_dotted } => {
                draw_run(&mut frame, leader(style, is_dotted, (x, baseline), width), style, width);
            }
            Content::Object(object) => frame.place(x, baseline - object.height, object.clone()),
            Content::Mark(item) => frame.items.push(item.clone()),
        }
        frame.width += width;
    }
    frame
}

fn widen_spaces(line: &mut [Atom], spare: f32) {
    let after_tab =
        line.iter().rposition(|atom| matches!(atom.content, Content::Tab { .. })).unwrap_or(0);
    let gaps =
        line[after_tab..].iter().filter(|atom| atom.is_blank() && atom.width > 0.0).count() as f32;
    for atom in &mut line[after_tab..] {
        if let Content::Glyphs { style, glyphs, is_space: true, .. } = &mut atom.content
            && let Some(space) = glyphs.last_mut()
        {
            space.advance += spare / gaps / style.size;
            atom.width += spare / gaps;
        }
    }
}

/// The dots that fill a tab, flush with its end.
fn leader(style: &TextStyle, is_dotted: bool, (x, y): (f32, f32), width: f32) -> GlyphRun {
    let step = style.width(".").max(1.0);
    let count = if is_dotted { (width / step - 1.0).clamp(0.0, 500.0) as u16 } else { 0 };
    let glyphs = shape::glyphs(&".".repeat(count.into()), style.font, false);
    GlyphRun {
        origin: (x + width - (f32::from(count) + 0.5) * step, y),
        font: style.font,
        size: style.size,
        color: style.color,
        glyphs,
    }
}

/// Draws a run at the end of a line, with its highlight, rules and link.
fn draw_run(line: &mut Frame, run: GlyphRun, style: &TextStyle, width: f32) {
    let (x, baseline) = (line.width, run.origin.1);
    let area = Rect::new(x, baseline - style.size * 0.9, width, style.size * 1.17);
    if let Some(highlight) = style.highlight {
        line.fill_rect(area, highlight);
    }
    if !run.glyphs.is_empty() {
        line.items.push(Item::Text(run));
    }
    for (_, below) in [(style.underline, 0.12), (style.strike, -0.27)]
        .into_iter()
        .filter(|(is_drawn, _)| *is_drawn)
    {
        let y = baseline + below * style.size;
        line.line((x, y), (x + width, y), Stroke::new(style.color, style.size / 18.0));
    }
    line.items.extend(style.link.clone().map(|target| Item::Link { area, target }));
}
