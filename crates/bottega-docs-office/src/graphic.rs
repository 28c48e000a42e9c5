//! What a drawing's `a:graphicData` holds, for `read`.

use bottega_docs_core::chart::Chart;
use bottega_docs_core::markdown::{escape, escape_line, push_table};
use bottega_docs_core::{NumberFormat, Result, Theme};

use crate::xml::Element;
use crate::{Links, Package, chart, drawing};

/// A chart's data as a table, or a diagram's text as a list. Any other graphic gives nothing.
pub fn to_markdown(package: &Package, links: &Links, data: &Element) -> Result<Option<String>> {
    let part = |child: &Element, attribute| {
        links.part(child.get(attribute)?).filter(|part| package.contains(part))
    };
    for child in data.elements() {
        if let Some(part) = part(child, "r:id").filter(|_| child.name == "c:chart") {
            return Ok(Some(chart_table(&chart::read(
                &package.read_xml(part)?,
                &Theme::default(),
            ))));
        }
        if let Some(part) = part(child, "r:dm") {
            let text = drawing::text(&package.read_xml(part)?);
            let items = text.lines().filter(|line| !line.trim().is_empty());
            return Ok(Some(
                items.fold("Diagram:\n".into(), |list, item| list + "\n- " + &escape_line(item)),
            ));
        }
    }
    Ok(None)
}

fn chart_table(chart: &Chart) -> String {
    let kind = format!("{:?}", chart.kind).to_lowercase();
    let titles = [&chart.title, &chart.value_title].into_iter().flatten();
    let titles: Vec<String> = titles.map(|title| escape(title).replace('\n', " ")).collect();
    let mut markdown =
        format!("Chart ({kind}): {}", titles.join("; ")).trim_end_matches([' ', ':']).to_owned();
    let corner = chart.category_title.as_deref().unwrap_or_default();
    let names = chart.series.iter().map(|series| series.name.0.as_str());
    let mut rows =
        vec![[corner].into_iter().chain(names).map(|name| escape(name).into()).collect()];
    for (index, category) in chart.categories.iter().enumerate() {
        let label = match (&chart.category_format, category.0.parse()) {
            (Some(format), Ok(number)) => NumberFormat::apply(Some(format), number),
            _ => category.0.clone(),
        };
        let values = chart.series.iter().map(|series| {
            let value = series.values[index].map(without_noise).unwrap_or_default();
            match series.x_values.get(index).copied().flatten() {
                Some(x) if category.0.parse() != Ok(x) => format!("{value} (x = {x})"),
                _ => value,
            }
        });
        rows.push([escape(&label).into()].into_iter().chain(values).collect());
    }
    markdown.push_str("\n\n");
    push_table(&mut markdown, &rows);
    markdown.trim_end().to_owned()
}

/// Office caches 2.4 as 2.399999999999999.
fn without_noise(value: f64) -> String {
    format!("{value:.13e}").parse().unwrap_or(value).to_string()
}
