//! The settings that reports, documents and decks have in common.

use crate::{Error, Result};

/// Between the author and the date, where they share a line.
pub const BYLINE_SEPARATOR: &str = "  ·  ";

/// Declares a struct with a title and a theme. See [`with_chart_options`] for why it is a macro.
///
/// [`with_chart_options`]: crate::with_chart_options
#[macro_export]
macro_rules! with_title_settings {
    ($(#[$attribute:meta])* pub struct $name:ident { $($own_fields:tt)* }) => {
        $(#[$attribute])*
        pub struct $name {
            pub(crate) title: Option<String>,
            pub(crate) subtitle: Option<String>,
            pub(crate) author: Option<String>,
            pub(crate) date: Option<String>,
            pub(crate) theme: Option<$crate::ThemeName>,
            $($own_fields)*
        }

        impl $name {
            /// The author and the date, if either is given.
            pub(crate) fn byline(&self, separator: &str) -> Option<String> {
                let parts: Vec<&str> =
                    [&self.author, &self.date].into_iter().filter_map(Option::as_deref).collect();
                Some(parts.join(separator)).filter(|byline| !byline.is_empty())
            }
        }
    };
}

/// Declares a struct with those settings, and the ones for text that is set on pages.
#[macro_export]
macro_rules! with_page_settings {
    ($(#[$attribute:meta])* pub struct $name:ident { $($own_fields:tt)* }) => {
        $crate::with_title_settings! {
            $(#[$attribute])*
            pub struct $name {
                /// Whether the title has a page of its own.
                cover: bool,
                /// Whether headings are numbered 1, 1.1 and 1.1.1.
                numbered: bool,
                size: Option<$crate::PageSize>,
                landscape: Option<bool>,
                margin: Option<$crate::Length>,
                /// `left`, `left | right` or `left | centre | right`, which may hold `{page}` and
                /// `{pages}`.
                header: Option<String>,
                /// Like `header`. The default is the title and the page's number.
                footer: Option<String>,
                $($own_fields)*
            }
        }

        impl $name {
            /// Parses a Markdown file into its settings and its content.
            fn read(source: &$crate::Source) -> $crate::Result<(Self, $crate::markdown::Document)> {
                let text = source.text()?;
                if text.trim().is_empty() {
                    return Err($crate::Error::input("the Markdown is empty"));
                }
                let (settings, body) = $crate::markdown::split_front_matter::<Self>(&text)?;
                if settings.cover && settings.title.is_none() && settings.subtitle.is_none() {
                    return Err($crate::Error::input("a `cover` needs a `title`"));
                }
                Ok((settings, $crate::markdown::parse(&body)?))
            }
        }
    };
}

/// Refuses a margin that leaves too little of a page of this width and height.
pub fn check_margin(margin: f32, (width, height): (f32, f32)) -> Result<()> {
    if margin * 3.0 > width.min(height) {
        return Err(Error::input("the `margin` is over a third of the page")
            .hint("a margin is a length such as `2.5cm`"));
    }
    Ok(())
}

/// The parts of a header or a footer, from left to right. `setting` says which of the two it is.
pub fn running_parts<'a>(setting: &str, text: &'a str) -> Result<Vec<&'a str>> {
    let parts: Vec<&str> = text.split('|').map(str::trim).collect();
    if parts.len() > 3 {
        return Err(Error::input(format!(
            "the {setting} has more than a left, a centre and a right part"
        )));
    }
    Ok(parts)
}
