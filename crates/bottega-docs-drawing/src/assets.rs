//! A package's pictures, each unpacked once, and the PDF that they end up in.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use bottega_docs_core::{Color, Image, Output, counted};
use bottega_docs_office::{Package, properties};
use bottega_docs_render::{Frame, Metadata, write_pdf};

pub struct Assets<'a> {
    pub package: &'a Package,
    images: RefCell<HashMap<String, Option<Image>>>,
    omitted: RefCell<BTreeSet<String>>,
}

impl<'a> Assets<'a> {
    pub fn new(package: &'a Package) -> Self {
        Self { package, images: RefCell::default(), omitted: RefCell::default() }
    }

    /// A picture at a size, or a grey box if it is of a kind that cannot be drawn.
    pub fn picture(&self, part: &str, size: (f32, f32)) -> Frame {
        let load = || Image::from_bytes(self.package.read(part).ok()?.into_owned()).ok();
        match self.images.borrow_mut().entry(part.to_owned()).or_insert_with(load) {
            Some(image) => Frame::of_image(image.clone(), size.0, size.1),
            None => self.omit(part, size),
        }
    }

    /// The grey box for something that cannot be drawn.
    pub(crate) fn omit(&self, name: &str, (width, height): (f32, f32)) -> Frame {
        self.omitted.borrow_mut().insert(name.to_owned());
        let mut frame = Frame::new(width, height);
        frame.fill_rect(frame.bounds(), Color(0x00E8_E8E8));
        frame
    }

    /// The preview, with a note on what it lacks.
    pub fn write_pdf(&self, pages: &[Frame]) -> Output {
        let [title, author] = properties::read(self.package);
        let mut output = Output::from(write_pdf(pages, &Metadata { title, author }));
        let omitted = self.omitted.borrow().len();
        if omitted > 0 {
            output.notes.push(format!(
                "warning: grey boxes stand for {} of a kind that the preview cannot draw, such \
                 as EMF; try --engine libreoffice",
                counted(omitted, "graphic")
            ));
        }
        output
    }
}
