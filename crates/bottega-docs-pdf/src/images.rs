//! The pictures that pages embed.

use std::collections::HashSet;

use bottega_docs_core::{Result, Selection, Source};
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    CacheKey, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, InterpreterCache,
    InterpreterSettings, LumaData, RasterImage,
};
use hayro::hayro_syntax::Filter;
use hayro::kurbo::BezPath;
use png::ColorType;

use crate::device::ignore_clips_and_groups;
use crate::open;
use crate::raster::encode_png;

pub struct Embedded {
    /// The first page that shows it, from 1.
    pub page: usize,
    /// `jpg` for a picture that is stored so, and otherwise `png`.
    pub extension: &'static str,
    pub bytes: Vec<u8>,
}

/// Hands each picture of some pages to `save`, once.
pub fn images(
    source: &Source,
    selection: Option<&Selection>,
    mut save: impl FnMut(Embedded) -> Result<()>,
) -> Result<()> {
    let pdf = open::for_reading(source)?;
    let mut gatherer = Gatherer::default();
    let cache = InterpreterCache::new();
    for index in Selection::indices(selection, pdf.pages().len())? {
        open::interpret(
            &pdf.pages()[index],
            &cache,
            InterpreterSettings::default(),
            &mut gatherer,
        )?;
        for found in gatherer.found.drain(..) {
            let (extension, bytes) = found?;
            save(Embedded { page: index + 1, extension, bytes })?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Gatherer {
    seen: HashSet<u128>,
    found: Vec<Result<(&'static str, Vec<u8>)>>,
}

impl Gatherer {
    fn add_raster(&mut self, image: &RasterImage) {
        let stream = image.stream();
        // Masks and inverted colours are not part of the JPEG itself.
        let is_whole =
            ["SMask", "Mask", "Decode"].iter().all(|key| !stream.dict().contains_key(key));
        if is_whole && stream.filters()[..] == [Filter::DctDecode] {
            return self.found.push(Ok(("jpg", stream.raw_data().into())));
        }
        image.with_rgba(
            |pixels, alpha| self.found.push(to_png(pixels, alpha).map(|png| ("png", png))),
            None,
        );
    }
}

fn to_png(pixels: ImageData, alpha: Option<LumaData>) -> Result<Vec<u8>> {
    let size @ (width, height) = (pixels.width(), pixels.height());
    let (samples, channels, [opaque, translucent]) = match pixels {
        ImageData::Rgb(rgb) => (rgb.data, 3, [ColorType::Rgb, ColorType::Rgba]),
        ImageData::Luma(grey) => (grey.data, 1, [ColorType::Grayscale, ColorType::GrayscaleAlpha]),
    };
    let Some(alpha) = alpha else { return encode_png(&samples, size, opaque) };
    // A mask may have another size than its picture.
    let opacity = |index: u64| {
        let (x, y) = (index % u64::from(width), index / u64::from(width));
        let place = y * u64::from(alpha.height) / u64::from(height) * u64::from(alpha.width)
            + x * u64::from(alpha.width) / u64::from(width);
        alpha.data.get(place as usize).copied().unwrap_or(u8::MAX)
    };
    let merged = (0..)
        .zip(samples.chunks(channels))
        .flat_map(|(index, pixel)| pixel.iter().copied().chain([opacity(index)]));
    encode_png(&merged.collect::<Vec<u8>>(), size, translucent)
}

impl<'a> Device<'a> for Gatherer {
    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        match image {
            _ if !self.seen.insert(image.cache_key()) => {}
            Image::Raster(raster) => self.add_raster(&raster),
            Image::Stencil(stencil) => {
                let add = |mut mask: LumaData, _: &_| {
                    mask.data.iter_mut().for_each(|ink| *ink = !*ink);
                    self.found.push(to_png(ImageData::Luma(mask), None).map(|png| ("png", png)));
                };
                stencil.with_stencil(add, None);
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}

    ignore_clips_and_groups!('a);
}
