//! Changing, adding and placing shapes.

use bottega_docs_core::input::Text;
use bottega_docs_core::markdown::{Span, Table, parse_inline};
use bottega_docs_core::{Error, Image, Length, Result};
use bottega_docs_office::xml::Element;
use bottega_docs_office::{Package, chart};
use bottega_docs_render::Rect;
use schemars::JsonSchema;
use serde::Deserialize;

use super::address::{Place, Target};
use crate::plan::{Content, ContentInput, Line};
use crate::shapes::{self, SHAPE, role, set_area, text_body};
use crate::stage::Stage;
use crate::write::{Builder, Slot, Typist, fit_picture};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartData {
    categories: Vec<Text>,
    series: Vec<SeriesData>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SeriesData {
    name: Text,
    values: Vec<Option<f64>>,
}

fn only(mut contents: Vec<Content>) -> Result<Content> {
    contents
        .pop()
        .filter(|_| contents.is_empty())
        .ok_or_else(|| Error::input("give just one of `text`, `image`, `table` and `chart`"))
}

/// Replaces the paragraphs of a shape or a cell, and keeps their format.
fn retype(
    owner: &mut Element,
    text: &[Line],
    links: (&mut Package, &str),
    inherits_bullets: bool,
) -> Result<()> {
    let (name, order) = if owner.name == "a:tc" {
        ("a:txBody", &["a:txBody", "a:tcPr"][..])
    } else {
        ("p:txBody", SHAPE)
    };
    let mut body = owner.child(name).cloned().unwrap_or_else(|| text_body(name, Vec::new()));
    let paragraphs =
        Typist { links: Some(links), models: body.all("a:p").collect(), inherits_bullets }
            .paragraphs(text)?;
    body.remove("a:p");
    owner.replace_ordered(body.with_children(paragraphs), order);
    Ok(())
}

fn one_line(spans: Vec<Span>) -> [Line; 1] {
    [Line { spans, ..Line::default() }]
}

impl Builder<'_> {
    fn stage(&mut self, slide: usize) -> Result<(Stage, String)> {
        let slide = &self.deck.slides[slide];
        Ok((self.stages.of_slide(&self.deck.package, slide)?, slide.part.clone()))
    }

    pub(super) fn set(
        &mut self,
        at: &str,
        input: ContentInput,
        data: Option<ChartData>,
    ) -> Result<()> {
        let given = [
            input.text.is_some(),
            input.image.is_some(),
            input.table.is_some(),
            input.chart.is_some(),
            data.is_some(),
        ];
        if given.into_iter().filter(|&is_given| is_given).count() != 1 {
            return Err(Error::input(
                "`set` takes just one of `text`, `image`, `table`, `data` and `chart`",
            ));
        }
        if let (Target::Notes(index), Some(Text(text))) = (self.target(at)?, &input.text) {
            return self.set_notes(index, text);
        }
        let place = self.shape_at(at)?;
        let (stage, part) = self.stage(place.slide)?;
        if let Some(data) = data {
            return self.set_data(&place, &part, data);
        }
        let mut shape = self.element_mut(&place)?.clone();
        let area = stage.bounds(&shape).unwrap_or_default();
        // A title or a cell is one line, in which `1.` or `-` is no list.
        let is_one_line = shape.name == "a:tc" || role(&shape) == Some("title");
        let content = match &input.text {
            Some(Text(text)) if is_one_line || text.trim().is_empty() => {
                Content::line(parse_inline(text))
            }
            _ => only(input.into_contents()?)?,
        };
        match (shape.name.as_str(), content) {
            ("p:sp" | "a:tc", Content::Text(lines)) => {
                let inherits_bullets = stage.has_bullets(&shape);
                retype(&mut shape, &lines, (&mut self.deck.package, &part), inherits_bullets)?;
                self.refit(&stage, &mut shape);
            }
            ("a:tc" | "p:grpSp", _) | (_, Content::Text(_)) => {
                return Err(Error::input(format!("`{at}` cannot hold that"))
                    .hint("text goes in a shape, or in a cell such as s3.4.r2.c1"));
            }
            ("p:pic", Content::Image { path, .. }) => {
                let image = Image::open(self.folder, &path)?;
                fit_picture(
                    &mut shape,
                    &image,
                    &self.deck.package.add_image(&part, "ppt/media", &image)?,
                    area,
                );
                shape.visit_mut(&mut |element| element.unset("descr"));
            }
            (_, Content::Table(table))
                if shapes::table(&shape).is_some_and(|old| can_hold(old, &table)) =>
            {
                self.refill(&mut shape, table, &stage, &part)?;
            }
            (_, content) => {
                let slot = Slot::of(&stage, &shape, place.id.parse().unwrap_or_default());
                shape = self.whole_shape(&stage, &part, &slot, content)?;
                forget_animations(self.deck.slides[place.slide].root_mut(), &[place.id.as_str()]);
            }
        }
        *self.element_mut(&place)? = shape;
        Ok(())
    }

    fn whole_shape(
        &mut self,
        stage: &Stage,
        part: &str,
        slot: &Slot,
        content: Content,
    ) -> Result<Element> {
        match self.shape(stage, part, slot, content)? {
            (shape, None) => Ok(shape),
            _ => Err(Error::input("the content does not fit its box")
                .hint("enlarge the box, or use `insert`, which goes on over more slides")),
        }
    }

    fn set_data(&mut self, place: &Place, slide: &str, data: ChartData) -> Result<()> {
        let shape = shapes::all(&self.deck.slides[place.slide].root)
            .into_iter()
            .find(|shape| shapes::id(shape) == place.id);
        let id = shape
            .and_then(shapes::graphic_data)
            .and_then(|graphic| graphic.child("c:chart")?.get("r:id"));
        let links = self.deck.package.links(slide)?;
        let part = id
            .and_then(|id| links.part(id))
            .ok_or_else(|| Error::input("`data` is for a chart, and the shape is none"))?;
        let series = data.series.into_iter().map(|series| (series.name, series.values)).collect();
        chart::update(&mut self.deck.package, part, data.categories, series)
    }

    /// Puts new rows into a table. The header and the last row keep their looks as its length
    /// changes.
    fn refill(
        &mut self,
        shape: &mut Element,
        table: Table,
        stage: &Stage,
        part: &str,
    ) -> Result<()> {
        let Some(target) = shape.find_mut(&|element| element.name == "a:tbl") else {
            return Ok(());
        };
        let old: Vec<Element> = target.all("a:tr").cloned().collect();
        target.remove("a:tr");
        let count = table.rows.len();
        for (index, cells) in table.rows.into_iter().enumerate() {
            let model = if index > 0 && index + 1 == count {
                old.len() - 1
            } else {
                index.min(old.len().saturating_sub(2).max(1))
            };
            let mut row = old[model.min(old.len() - 1)].clone();
            // The id of a row, which must not be repeated.
            row.remove("a:extLst");
            for (cell, spans) in row.elements_mut().zip(cells) {
                retype(cell, &one_line(spans), (&mut self.deck.package, part), false)?;
            }
            target.push(row);
        }
        let height = stage.measure(&self.deck.package, |painter| painter.table(target).height);
        set_area(shape, Rect { height, ..stage.bounds(shape).unwrap_or_default() });
        Ok(())
    }

    pub(super) fn add_shape(
        &mut self,
        at: &str,
        [x, y, width, height]: [Length; 4],
        input: ContentInput,
    ) -> Result<()> {
        let index = self.slide_index(at)?;
        let (stage, part) = self.stage(index)?;
        let area = Rect::new(x.0, y.0, width.0, height.0);
        let slot =
            Slot { id: shapes::next_id(&self.deck.slides[index].root), area, placeholder: None };
        let shape = self.whole_shape(&stage, &part, &slot, only(input.into_contents()?)?)?;
        let order = [shape.name.clone(), "p:extLst".into()];
        shapes::tree_mut(self.deck.slides[index].root_mut())
            .insert_ordered(shape, &order.each_ref().map(String::as_str));
        self.touched.insert(part);
        Ok(())
    }

    pub(super) fn place(&mut self, at: &str, wanted: [Option<Length>; 4]) -> Result<()> {
        let place = Place { cell: None, ..self.shape_at(at)? };
        let stage = self.stage(place.slide)?.0;
        let shape = self.element_mut(&place)?;
        let old = stage.bounds(shape).unwrap_or_default();
        let [x, y, width, height] = wanted.map(|length| length.map(|length| length.0));
        let area = Rect::new(
            x.unwrap_or(old.x),
            y.unwrap_or(old.y),
            width.unwrap_or(old.width),
            height.unwrap_or(old.height),
        );
        // A table is as large as its columns and rows, whatever its frame says.
        shape.visit_mut(&mut |element| {
            let (name, scale) = match element.name.as_str() {
                "a:gridCol" => ("w", area.width / old.width.max(1.0)),
                "a:tr" => ("h", area.height / old.height.max(1.0)),
                _ => return,
            };
            element.set(
                name,
                Length(bottega_docs_office::drawing::points(element, name).unwrap_or(0.0) * scale)
                    .emu(),
            );
        });
        set_area(shape, area);
        Ok(())
    }
}

/// Whether a table has as many columns as the new rows, and no merged cells.
fn can_hold(old: &Element, new: &Table) -> bool {
    let is_plain = |row: &Element| {
        row.all("a:tc").count() == new.alignments.len()
            && row.all("a:tc").all(|cell| cell.get("hMerge").or(cell.get("vMerge")).is_none())
    };
    old.child("a:tr").is_some() && old.all("a:tr").all(is_plain)
}

/// Removes the animations of shapes that have gone, for which PowerPoint would offer a repair.
pub(super) fn forget_animations(slide: &mut Element, ids: &[&str]) {
    fn prune(element: &mut Element, is_gone: &dyn Fn(&Element) -> bool) -> bool {
        let targets = || element.descendants().filter(|inner| inner.get("spid").is_some());
        if targets().next().is_some() && targets().all(is_gone)
            || element
                .child("p:cTn")
                .and_then(|node| node.child("p:stCondLst"))
                .is_some_and(|start| start.descendants().any(is_gone))
        {
            return false;
        }
        element.retain(|child| !child.descendants().any(is_gone) || prune(child, is_gone));
        true
    }
    let is_gone = |element: &Element| element.get("spid").is_some_and(|id| ids.contains(&id));
    slide.retain(|child| {
        child.name == "p:cSld" || !child.descendants().any(is_gone) || prune(child, &is_gone)
    });
}
