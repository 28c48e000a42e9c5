//! Replacing text in shapes, charts and diagrams.

use bottega_docs_core::{Result, Source};

use super::{Search, Segment, rewrite};
use crate::xml::{Element, Node};
use crate::{Package, drawing};

/// Changes every drawing paragraph below `root`, and returns the number of changes.
pub fn in_drawing(root: &mut Element, search: &mut Search) -> usize {
    if root.name == "a:p" {
        return in_paragraph(root, search);
    }
    let visit = |child: &mut Element| {
        // A fallback repeats its sibling's text for older programs.
        usize::from(child.name != "mc:Fallback") * in_drawing(child, search)
    };
    root.elements_mut().map(visit).sum()
}

fn in_paragraph(paragraph: &mut Element, search: &mut Search) -> usize {
    let segments: Vec<Segment> = paragraph
        .elements()
        .map(|run| Segment { text: drawing::run_text(run), format: run.child("a:rPr") })
        .collect();
    let changes = search(&segments.iter().map(|segment| segment.text.as_str()).collect::<String>());
    let count = changes.len();
    if count == 0 {
        return 0;
    }
    let mut texts = rewrite(&segments, changes).into_iter();
    for node in std::mem::take(&mut paragraph.children) {
        match node.as_element().and_then(|run| Some((run, texts.next()??))) {
            Some((run, text)) => paragraph
                .children
                .extend(drawing::runs(&text, run.child("a:rPr")).into_iter().map(Node::from)),
            None => paragraph.children.push(node),
        }
    }
    count
}

/// Changes the charts and diagrams that `source` shows, and returns the number of changes.
pub fn in_graphics(package: &mut Package, source: &str, search: &mut Search) -> Result<usize> {
    let mut count = 0;
    for link in package.relationships(source)? {
        if link.is_external || !package.contains(&link.target) {
            continue;
        }
        count += match link.kind() {
            "chart" => in_chart(package, &link.target, search)?,
            "diagramData" => package.edit_xml(&link.target, |root| in_drawing(root, search))?,
            // A diagram's drawing repeats the text of its data.
            "diagramDrawing" => {
                package.edit_xml(&link.target, |root| in_drawing(root, search)).map(|_| 0)?
            }
            _ => 0,
        };
    }
    Ok(count)
}

/// Labels are changed in the chart's own workbook too, or they would return when it is opened.
fn in_chart(package: &mut Package, part: &str, search: &mut Search) -> Result<usize> {
    let (titles, labels) = package.edit_xml(part, |root| {
        let mut labels = 0;
        root.visit_mut(&mut |element| {
            if matches!(element.name.as_str(), "c:strCache" | "c:strLit" | "c:multiLvlStrCache") {
                element.visit_mut(&mut |value| labels += in_text_of(value, "c:v", search));
            }
        });
        (in_drawing(root, search), labels)
    })?;
    let embedded = package.related(part, "package")?;
    if let Some(name) = embedded.filter(|name| labels > 0 && name.to_lowercase().ends_with("xlsx"))
    {
        let mut workbook = Package::open(&Source::from_bytes(&name, package.read(&name)?.into()))?;
        for link in workbook.relationships(&workbook.main_part()?)? {
            if matches!(link.kind(), "sharedStrings" | "worksheet") {
                in_cells(&mut workbook, &link.target, search)?;
            }
        }
        package.write(&name, workbook.to_bytes()?);
    }
    Ok(titles + labels)
}

fn in_cells(workbook: &mut Package, part: &str, search: &mut Search) -> Result<()> {
    workbook.edit_xml(part, |root| {
        root.visit_mut(&mut |element| {
            in_text_of(element, "t", search);
            // Excel offers a repair if a table's column is not named as its first cell is.
            if element.name == "tableColumn" {
                in_attribute(element, "name", search);
            }
        });
    })?;
    let tables = workbook.relationships(part)?.into_iter().filter(|link| link.kind() == "table");
    tables.into_iter().try_for_each(|table| in_cells(workbook, &table.target, search))
}

/// Changes a text that is an attribute, and returns the number of changes.
pub fn in_attribute(element: &mut Element, name: &str, search: &mut Search) -> usize {
    element.get(name).and_then(|text| changed(text.to_owned(), search)).map_or(
        0,
        |(count, text)| {
            element.set(name, text);
            count
        },
    )
}

fn in_text_of(element: &mut Element, name: &str, search: &mut Search) -> usize {
    let found = if element.name == name { changed(element.text(), search) } else { None };
    found.map_or(0, |(count, text)| {
        element.set_text(text);
        count
    })
}

fn changed(text: String, search: &mut Search) -> Option<(usize, String)> {
    let changes = search(&text);
    Some((changes.len(), rewrite(&[Segment { text, format: None }], changes).pop()??))
}
