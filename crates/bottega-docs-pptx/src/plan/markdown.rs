//! Dividing Markdown into slides.
//!
//! A heading of the first or second level, or a rule, starts a slide. Comments say the rest:
//! `<!-- notes: … -->`, `<!-- layout: … -->` and `<!-- column -->`.

use bottega_docs_core::markdown::{Block, Span};
use bottega_docs_core::{Error, Result};

use super::{Content, Kind, Plan, parse_blocks, push_blocks};

pub(crate) fn slides(text: &str) -> Result<Vec<Plan>> {
    let blocks = parse_blocks(text)?;
    let has_second_level =
        blocks.iter().any(|block| matches!(block, Block::Heading { level: 2, .. }));
    let mut groups: Vec<Vec<Block>> = vec![Vec::new()];
    for block in blocks {
        // A directive just before a slide's heading belongs to that slide.
        let is_open =
            |group: &Vec<Block>| group.iter().all(|block| matches!(block, Block::Comment(_)));
        if matches!(block, Block::Heading { level: 1 | 2, .. } | Block::Rule | Block::PageBreak)
            && !groups.last().is_some_and(is_open)
        {
            groups.push(Vec::new());
        }
        if let Some(group) =
            groups.last_mut().filter(|_| !matches!(block, Block::Rule | Block::PageBreak))
        {
            group.push(block);
        }
    }
    groups.retain(|group| !group.is_empty());
    let plan = |(index, blocks)| {
        slide(blocks, has_second_level).map_err(|error| error.at(format!("slide {}", index + 1)))
    };
    groups.into_iter().enumerate().map(plan).collect()
}

fn slide(blocks: Vec<Block>, has_second_level: bool) -> Result<Plan> {
    let mut plan = Plan::default();
    let (mut is_top_level, mut column_start) = (false, 0);
    for block in blocks {
        match block {
            Block::Heading { level: level @ (1 | 2), spans } => {
                (plan.title, is_top_level) = (spans, level == 1);
            }
            Block::Comment(text) => match text
                .split_once(':')
                .map_or((text.as_str(), ""), |(key, value)| (key.trim(), value.trim()))
            {
                (key, notes)
                    if key.eq_ignore_ascii_case("notes") || key.eq_ignore_ascii_case("note") =>
                {
                    plan.notes = Some(
                        plan.notes
                            .take()
                            .map_or_else(|| notes.into(), |earlier| format!("{earlier}\n{notes}")),
                    );
                }
                ("layout", name) => plan.layout = Some(name.into()),
                ("column", "") => (plan.has_columns, column_start) = (true, plan.contents.len()),
                _ => {}
            },
            block => push_blocks(&mut plan.contents, column_start, vec![block], 0)?,
        }
    }
    let is_divider = plan.contents.is_empty()
        || has_second_level && matches!(&plan.contents[..], [text] if text.is_remark());
    if is_top_level && is_divider {
        plan.layout.get_or_insert_with(|| "section".into());
    }
    if plan.layout.take_if(|name| matches!(name.as_str(), "key_figure" | "key_figures")).is_some() {
        take_figures(&mut plan)?;
    }
    Ok(plan)
}

/// Key figures are the items of the first list, each of which starts with its figure in bold.
fn take_figures(plan: &mut Plan) -> Result<()> {
    let unfit = || {
        Error::input("key figures are a list at the top of the slide")
            .hint("write each as `- **4.2m** Revenue`")
    };
    let Some(Content::Text(lines)) = plan.contents.first_mut() else { return Err(unfit()) };
    let is_figure = |line: &&super::Line| {
        line.kind == Kind::Bullet && line.spans.first().is_some_and(|span| span.style.bold)
    };
    let count = lines.iter().take_while(is_figure).count();
    for line in lines.drain(..count) {
        let mut value: Vec<Span> = line.spans;
        let mut label = value.split_off(value.iter().take_while(|span| span.style.bold).count());
        if let Some(first) = label.first_mut() {
            first.text = first.text.trim_start_matches([' ', ':', '\n']).into();
        }
        plan.figures.push([value, label]);
    }
    if lines.is_empty() {
        plan.contents.remove(0);
    }
    if count == 0 { Err(unfit()) } else { Ok(()) }
}
