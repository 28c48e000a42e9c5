//! Pictures to embed.

use std::path::Path;
use std::sync::Arc;

use imagesize::ImageType;

use crate::{Error, Result, Source};

/// The most pixels that a picture may have, which bounds the memory for decoding it.
const MAX_PIXELS: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Png,
    Jpeg,
    Gif,
}

impl ImageKind {
    /// The extension, which is also the subtype of the media type.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Gif => "gif",
        }
    }
}

/// An encoded picture and its size in pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    pub width: u16,
    pub height: u16,
    pub bytes: Arc<Vec<u8>>,
}

impl Image {
    /// Opens the picture that a file in `folder` names.
    pub fn open(folder: &Path, path: &str) -> Result<Self> {
        if path.contains("://") {
            return Err(Error::input(format!("the picture `{path}` is not a local file"))
                .hint("download it, and give its path"));
        }
        Self::from_bytes(Source::open(&folder.join(path))?.bytes)
            .map_err(|error| error.at(format!("`{path}`")))
    }

    pub fn from_bytes(bytes: impl Into<Arc<Vec<u8>>>) -> Result<Self> {
        let bytes = bytes.into();
        let kind = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => ImageKind::Png,
            Ok(ImageType::Jpeg) => ImageKind::Jpeg,
            Ok(ImageType::Gif) => ImageKind::Gif,
            _ => return Err(Error::input("not a PNG, JPEG or GIF picture")),
        };
        let size = imagesize::blob_size(&bytes)
            .map_err(|error| Error::input(format!("the picture is damaged: {error}")))?;
        match (u16::try_from(size.width), u16::try_from(size.height)) {
            (Ok(width), Ok(height))
                if (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) =>
            {
                Ok(Self { kind, width, height, bytes })
            }
            _ => Err(Error::input(format!(
                "a picture of {} by {} pixels is empty or too large",
                size.width, size.height
            ))),
        }
    }

    /// Width and height in points at 96 pixels an inch, shrunk to fit a box.
    pub fn fit(&self, max_width: f32, max_height: f32) -> (f32, f32) {
        let (width, height) = (f32::from(self.width), f32::from(self.height));
        let scale = (max_width / width).min(max_height / height).min(0.75);
        (width * scale, height * scale)
    }
}
