//! From an address to slides, a shape, a cell or the notes.

use bottega_docs_core::{Error, Result};
use bottega_docs_office::xml::Element;

use crate::shapes::{self, is_shape, role};
use crate::write::Builder;

pub(super) enum Target {
    /// Their indices.
    Slides(Vec<usize>),
    Notes(usize),
    Shape(Place),
}

pub(super) struct Place {
    pub(super) slide: usize,
    pub(super) id: String,
    /// The indices of a row and of a column.
    pub(super) cell: Option<(usize, usize)>,
}

fn answers_to(shape: &Element, name: &str) -> bool {
    match name {
        "title" => role(shape) == Some("title"),
        "subtitle" => role(shape) == Some("subTitle"),
        "body" => shape.name == "p:sp" && matches!(role(shape), Some("body" | "obj")),
        "table" => shapes::table(shape).is_some(),
        "chart" => shapes::graphic_data(shape).is_some_and(|data| data.child("c:chart").is_some()),
        "image" => shape.name == "p:pic",
        _ => shapes::id(shape) == name,
    }
}

impl Builder<'_> {
    pub(super) fn slide_index(&self, address: &str) -> Result<usize> {
        match self.deck.indices(address)?[..] {
            [index] => Ok(index),
            _ => Err(Error::input(format!("`{address}` is several slides, and this takes one"))),
        }
    }

    pub(super) fn target(&self, address: &str) -> Result<Target> {
        let address = address.trim().trim_matches(['[', ']']);
        let steps: Vec<&str> = address.split('.').collect();
        let index =
            |step: &str, prefix| step.strip_prefix(prefix)?.parse::<usize>().ok()?.checked_sub(1);
        let (slide, name, cell) = match steps[..] {
            [slides] => return self.deck.indices(slides).map(Target::Slides),
            [slide, "notes"] => return self.slide_index(slide).map(Target::Notes),
            [slide, name] => (slide, name, None),
            [slide, name, row, column]
                if let Some(cell) = index(row, 'r').zip(index(column, 'c')) =>
            {
                (slide, name, Some(cell))
            }
            _ => {
                return Err(Error::input(format!(
                    "`{address}` is not an address such as s3, s3.4, s3.title or s3.table.r2.c1"
                )));
            }
        };
        let index = self.slide_index(slide)?;
        let all = shapes::all(&self.deck.slides[index].root);
        let address_of = |shape: &&Element| format!("{slide}.{}", shapes::id(shape));
        match all.iter().filter(|shape| answers_to(shape, name)).collect::<Vec<_>>()[..] {
            [] => Err(Error::unknown("shape", address, all.iter().map(address_of))),
            [shape] => {
                Ok(Target::Shape(Place { slide: index, id: shapes::id(shape).into(), cell }))
            }
            ref several => {
                let addresses: Vec<String> = several.iter().copied().map(address_of).collect();
                Err(Error::input(format!("`{address}` could be any of {}", addresses.join(", "))))
            }
        }
    }

    pub(super) fn shape_at(&self, address: &str) -> Result<Place> {
        match self.target(address)? {
            Target::Shape(place) => Ok(place),
            _ => Err(Error::input(format!("`{address}` is not a shape"))
                .hint("give an address such as s3.4 or s3.title")),
        }
    }

    /// The shape, or the cell of it.
    pub(super) fn element_mut(&mut self, place: &Place) -> Result<&mut Element> {
        let slide = &mut self.deck.slides[place.slide];
        self.touched.insert(slide.part.clone());
        let shape =
            slide.root_mut().find_mut(&|shape| is_shape(shape) && shapes::id(shape) == place.id);
        let shape = shape.ok_or_else(|| Error::unexpected("the shape has gone"))?;
        let Some((row, column)) = place.cell else { return Ok(shape) };
        let table = shape
            .find_mut(&|element| element.name == "a:tbl")
            .ok_or_else(|| Error::input("the shape is not a table"))?;
        let cells = table
            .elements_mut()
            .filter(|child| child.name == "a:tr")
            .nth(row)
            .map(Element::elements_mut);
        let cell = cells.and_then(|cells| cells.filter(|child| child.name == "a:tc").nth(column));
        match cell {
            Some(cell) if [cell.flag("hMerge"), cell.flag("vMerge")].contains(&Some(true)) => {
                Err(Error::input("the cell is covered by a merged one")
                    .hint("use the address of the merged cell's top left corner"))
            }
            Some(cell) => Ok(cell),
            None => Err(Error::input(format!(
                "the table has no cell in row {} and column {}",
                row + 1,
                column + 1
            ))),
        }
    }
}
