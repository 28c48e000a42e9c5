//! Slides as pages, for a preview. Hidden slides are not printed, but are drawn for `render`,
//! so that its third picture is of `s3`.

use bottega_docs_core::{Output, Pagination, Result};
use bottega_docs_drawing::{Assets, Painter};
use bottega_docs_render::{Frame, Item};

use crate::deck::Deck;
use crate::shapes;
use crate::stage::{Stage, Stages};

pub(crate) fn to_pdf(deck: &Deck, pagination: Pagination) -> Result<Output> {
    let assets = Assets::new(&deck.package);
    let mut stages = Stages::new(deck)?;
    let first = deck.presentation.parsed::<u16>("firstSlideNum").map_or(1, usize::from);
    let mut pages = Vec::new();
    for (index, slide) in deck.slides.iter().enumerate() {
        if pagination == Pagination::Print && slide.root.flag("show") == Some(false) {
            continue;
        }
        let stage = Stage { number: Some(first + index), ..stages.of_slide(&deck.package, slide)? };
        let links = deck.package.links(&slide.part)?;
        let layers = [
            (&slide.root, &links),
            (&stage.layout.root, &stage.layout.links),
            (&stage.master.root, &stage.master.links),
        ];
        let painter =
            |links| Painter { assets: &assets, links, palette: &stage.palette, host: &stage };
        let mut page = Frame::new(deck.size().0, deck.size().1);
        if let Some((background, links)) =
            layers.iter().find_map(|(root, links)| Some((root.path(&["p:cSld", "p:bg"])?, links)))
        {
            painter(links).background(background, &mut page);
        }
        let shown = layers
            .iter()
            .position(|(root, _)| root.flag("showMasterSp") == Some(false))
            .unwrap_or(2);
        for (depth, (root, links)) in layers[..=shown].iter().enumerate().rev() {
            let members = root
                .path(&["p:cSld", "p:spTree"])
                .into_iter()
                .flat_map(bottega_docs_office::xml::Element::elements);
            // The placeholders of a layout or a master only lend their look.
            for shape in members.filter(|shape| depth == 0 || shapes::placeholder(shape).is_none())
            {
                painter(links).draw(shape, &mut page);
            }
        }
        let title = shapes::with_role(&slide.root, "title")
            .map(shapes::text)
            .filter(|title| !title.is_empty());
        page.items.push(Item::Anchor {
            name: format!("s{}", index + 1),
            bookmark: title.map(|title| (1, title.replace('\n', " "))),
        });
        pages.push(page);
    }
    if pages.is_empty() {
        // A PDF needs a page, and a template without slides still has a size.
        pages.push(Frame::new(deck.size().0, deck.size().1));
    }
    Ok(assets.write_pdf(&pages))
}
