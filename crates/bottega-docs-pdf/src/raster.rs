//! Pages as PNG pictures.

use bottega_docs_core::{Error, Result, Selection, Source, map_in_parallel};
use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use png::ColorType;

use crate::open;

/// A larger page is scaled down to this many pixels a side, which vision models accept.
const MAX_SIDE: f32 = 8000.0;

/// A drawn page.
pub struct Picture {
    /// Counted from 1.
    pub page: usize,
    /// How many pages the file has.
    pub page_count: usize,
    pub png: Vec<u8>,
}

/// Draws the selected pages, on all cores, and hands each to `save` as soon as it is done.
pub fn rasterize<T: Send>(
    source: &Source,
    selection: Option<&Selection>,
    dots_per_inch: u16,
    save: impl Fn(Picture) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let pdf = open::for_reading(source)?;
    let pages = pdf.pages();
    let indices = Selection::indices(selection, pages.len())?;
    let saved = map_in_parallel(&indices, RenderCache::new, |cache, &index| {
        let png = draw(&pages[index], cache, f32::from(dots_per_inch) / 72.0)?;
        save(Picture { page: index + 1, page_count: pages.len(), png })
    });
    saved.into_iter().collect()
}

fn draw<'a>(page: &'a Page<'a>, cache: &RenderCache<'a>, scale: f32) -> Result<Vec<u8>> {
    open::check_size(page)?;
    let (width, height) = page.render_dimensions();
    let scale = scale.min(MAX_SIDE / width.max(height));
    // A sliver of a page still gets one pixel.
    let x_scale = scale.max(1.5 / width);
    let y_scale = scale.max(1.5 / height);
    let pixmap = hayro::render(
        page,
        cache,
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &PixmapSettings { x_scale, y_scale, bg_color: WHITE },
    );
    let pixels: Vec<[u8; 3]> =
        pixmap.data().iter().map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    let size = (pixmap.width().into(), pixmap.height().into());
    encode_png(pixels.as_flattened(), size, ColorType::Rgb)
}

pub(crate) fn encode_png(
    samples: &[u8],
    (width, height): (u32, u32),
    color: ColorType,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(samples).and_then(|()| writer.finish()))
        .map_err(|error| Error::input(format!("cannot make a PNG: {error}")))?;
    Ok(bytes)
}
