//! Embedding pictures. A JPEG goes in as it is; the others are decoded, for their transparency.

use std::io::Cursor;

use bottega_docs_core::{Image, ImageKind};
use pdf_writer::{Filter, Name, Ref};
use zune_jpeg::JpegDecoder;

use super::{Writer, deflate};

/// Returns nothing for a picture that cannot be decoded.
pub(super) fn write(image: &Image, writer: &mut Writer) -> Option<Ref> {
    let (size, channels, pixels) = match image.kind {
        ImageKind::Jpeg => {
            let mut decoder = JpegDecoder::new(Cursor::new(image.bytes.as_slice()));
            decoder.decode_headers().ok()?;
            let info = decoder.info()?;
            return Some(write_samples(
                writer,
                &image.bytes,
                Filter::DctDecode,
                (info.width, info.height),
                info.components.into(),
                None,
            ));
        }
        ImageKind::Png => decode_png(image)?,
        ImageKind::Gif => decode_gif(image)?,
    };
    if channels % 2 == 1 {
        return Some(write_samples(
            writer,
            &deflate(&pixels),
            Filter::FlateDecode,
            size,
            channels,
            None,
        ));
    }
    let mut colors = Vec::with_capacity(pixels.len());
    let mut alpha = Vec::with_capacity(pixels.len() / channels);
    for pixel in pixels.chunks_exact(channels) {
        colors.extend_from_slice(&pixel[..channels - 1]);
        alpha.push(pixel[channels - 1]);
    }
    let mask = alpha
        .iter()
        .any(|&alpha| alpha < u8::MAX)
        .then(|| write_samples(writer, &deflate(&alpha), Filter::FlateDecode, size, 1, None));
    Some(write_samples(writer, &deflate(&colors), Filter::FlateDecode, size, channels - 1, mask))
}

/// A grey pixel, to stand in for a damaged picture.
pub(super) fn write_blank(writer: &mut Writer) -> Ref {
    write_samples(writer, &deflate(&[0xEE]), Filter::FlateDecode, (1, 1), 1, None)
}

/// The size, the number of channels, and a byte for each channel of each pixel.
type Pixels = ((u16, u16), usize, Vec<u8>);

fn decode_png(image: &Image) -> Option<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(image.bytes.as_slice()));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    let info = reader.next_frame(&mut pixels).ok()?;
    pixels.truncate(info.buffer_size());
    Some(((info.width as u16, info.height as u16), info.color_type.samples(), pixels))
}

fn decode_gif(image: &Image) -> Option<Pixels> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(image.bytes.as_slice()).ok()?;
    let frame = decoder.read_next_frame().ok()??;
    Some(((frame.width, frame.height), 4, frame.buffer.to_vec()))
}

fn write_samples(
    writer: &mut Writer,
    data: &[u8],
    filter: Filter,
    (width, height): (u16, u16),
    channels: usize,
    mask: Option<Ref>,
) -> Ref {
    let id = writer.reserve();
    let mut object = writer.file.image_xobject(id, data);
    object.filter(filter);
    let space: &[u8] = match channels {
        1 => b"DeviceGray",
        4 => b"DeviceCMYK",
        _ => b"DeviceRGB",
    };
    object
        .width(width.into())
        .height(height.into())
        .bits_per_component(8)
        .color_space_name(Name(space));
    if channels == 4 {
        // Adobe's programs, which make nearly all CMYK JPEGs, store the inks inverted.
        object.decode([1.0, 0.0].repeat(4));
    }
    if let Some(mask) = mask {
        object.s_mask(mask);
    }
    id
}
