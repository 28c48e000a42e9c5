//! Slides as JSON.

use bottega_docs_core::chart::Chart;
use bottega_docs_core::input::Text;
use bottega_docs_core::markdown::{Table, parse_inline};
use bottega_docs_core::{Error, Result, counted, with_title_settings};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Aspect, Content, Plan, parse_blocks, push_blocks};

with_title_settings! {
    /// A deck, which starts with a title slide if it has a `title`. Markdown has the same settings,
    /// apart from `slides`, in its front matter.
    #[derive(Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct DeckInput {
        /// A .pptx or .potx file whose masters and layouts are used.
        pub(crate) template: Option<String>,
        /// The text at the foot of each slide. The default is the title.
        pub(crate) footer: Option<String>,
        pub(crate) aspect: Option<Aspect>,
        slides: Vec<SlideInput>,
    }
}

/// A slide. Its layout follows from what it holds, unless it names one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SlideInput {
    /// `title`, `section`, or the name of a layout of the template.
    layout: Option<String>,
    title: Option<Text>,
    /// Markdown: paragraphs and lists. On a title or section slide, the subtitle.
    #[serde(alias = "subtitle")]
    text: Option<Text>,
    /// The path of a PNG, JPEG or GIF picture.
    image: Option<String>,
    /// Rows of cells, of which the first is the header.
    table: Option<Vec<Vec<Text>>>,
    chart: Option<Chart>,
    /// What stands side by side, or fills the placeholders of a named layout in their order.
    columns: Vec<ContentInput>,
    /// From one to four key figures.
    figures: Vec<Figure>,
    /// The speaker's notes.
    notes: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Figure {
    value: Text,
    label: Text,
}

/// One of a text, a picture, a table and a chart.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ContentInput {
    pub(crate) text: Option<Text>,
    pub(crate) image: Option<String>,
    pub(crate) table: Option<Vec<Vec<Text>>>,
    pub(crate) chart: Option<Chart>,
}

impl DeckInput {
    /// Takes the slides, and leaves the settings.
    pub(crate) fn take_plans(&mut self) -> Result<Vec<Plan>> {
        let plan = |(index, slide): (usize, SlideInput)| {
            slide.into_plan().map_err(|error| error.at(format!("slide {}", index + 1)))
        };
        std::mem::take(&mut self.slides).into_iter().enumerate().map(plan).collect()
    }
}

impl SlideInput {
    pub(crate) fn into_plan(self) -> Result<Plan> {
        let Self { layout, title, text, image, table, chart, columns, figures, notes } = self;
        let has_columns = !columns.is_empty();
        let mut contents = ContentInput { text, image, table, chart }.into_contents()?;
        for column in columns {
            contents.extend(column.into_contents()?);
        }
        Ok(Plan {
            layout: layout.filter(|name| !name.starts_with("key_figure")),
            title: title.map(|title| parse_inline(&title.0)).unwrap_or_default(),
            contents,
            has_columns,
            figures: figures
                .iter()
                .map(|figure| [parse_inline(&figure.value.0), parse_inline(&figure.label.0)])
                .collect(),
            notes,
        })
    }
}

impl ContentInput {
    pub(crate) fn into_contents(self) -> Result<Vec<Content>> {
        let mut contents = Vec::new();
        if let Some(Text(text)) = self.text {
            // Whoever ends a line in a JSON string means a new paragraph by it.
            let has_blocks = text.contains("```") || text.contains("|\n") || text.contains("|\r");
            let text = if has_blocks { text } else { text.replace('\n', "\n\n") };
            push_blocks(&mut contents, 0, parse_blocks(&text)?, 0)?;
        }
        contents.extend(self.image.map(|path| Content::Image { path, description: String::new() }));
        contents.extend(self.table.as_deref().map(table).transpose()?.map(Content::Table));
        if let Some(chart) = self.chart {
            chart.validate()?;
            contents.push(Content::Chart(Box::new(chart)));
        }
        Ok(contents)
    }
}

fn table(rows: &[Vec<Text>]) -> Result<Table> {
    let columns = rows
        .first()
        .map(Vec::len)
        .filter(|&columns| columns > 0)
        .ok_or_else(|| Error::input("the table is empty"))?;
    if let Some(index) = rows.iter().position(|row| row.len() != columns) {
        return Err(Error::input(format!(
            "row {} of the table has {}, and the first has {columns}",
            index + 1,
            counted(rows[index].len(), "cell")
        )));
    }
    let rows =
        rows.iter().map(|row| row.iter().map(|cell| parse_inline(&cell.0)).collect()).collect();
    Ok(Table { alignments: vec![None; columns], rows })
}
