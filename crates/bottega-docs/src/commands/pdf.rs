//! `pdf`: creating PDFs, taking things out of them, and changing them.

use std::path::{Path, PathBuf};

use bottega_docs_core::{Color, Output, Result, Selection, Source, csv, input, write_atomically};
use bottega_docs_pdf::{self as pdf, Embedded, FoundTable, Settings, Stamp, Watermark};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::Value;

use super::{Destination, Input, Listing};
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print the metadata, the page sizes and the bookmarks
    Info {
        #[command(flatten)]
        input: Input,
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// Print the tables, ruled or not
    Tables(Tables),
    /// Save the embedded pictures
    Images {
        #[command(flatten)]
        pages: Pages,
        /// The folder to write to
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// List a form's fields, with their values and options
    Fields {
        #[command(flatten)]
        input: Input,
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// Save each page, or each run of pages, as a file
    Split {
        #[command(flatten)]
        input: Input,
        /// How many pages go in each file
        #[arg(long, value_name = "PAGES", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
        every: u16,
        /// The folder to write to
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    #[command(flatten)]
    Make(Make),
    /// Print the JSON Schema of the settings that `create` takes, or of a stamp
    Schema {
        #[arg(value_enum, default_value_t)]
        command: Described,
    },
}

/// The commands that write one PDF.
#[derive(Subcommand)]
pub(crate) enum Make {
    /// Make a report from Markdown
    Create {
        /// The Markdown file, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        destination: Destination,
    },
    /// Join files, in the order given
    Merge {
        #[command(flatten)]
        change: Change,
        /// The files to add after it
        #[arg(required = true)]
        others: Vec<PathBuf>,
    },
    /// Keep some pages, in the order given
    Select {
        #[command(flatten)]
        change: Change,
        /// Such as 3,1-2,7-
        #[arg(long)]
        pages: Selection,
    },
    /// Turn pages clockwise
    Rotate {
        #[command(flatten)]
        change: Change,
        /// 90, 180, 270 or -90
        #[arg(allow_hyphen_values = true)]
        degrees: i64,
        /// Only these pages, such as 1-3,7
        #[arg(long)]
        pages: Option<Selection>,
    },
    /// Write a text across pages
    Watermark {
        #[command(flatten)]
        change: Change,
        /// Such as DRAFT
        text: String,
        /// Only these pages, such as 1-3,7
        #[arg(long)]
        pages: Option<Selection>,
        /// #RRGGBB or a plain name
        #[arg(long, default_value = "gray")]
        color: Color,
        /// From 0.01 to 1
        #[arg(long, default_value_t = 0.25)]
        opacity: f32,
    },
    /// Put text or pictures at places on pages, as on a form without fields
    Stamp {
        #[command(flatten)]
        change: Change,
        /// JSON, a file of it, or - for stdin
        stamps: String,
    },
    /// Set the values of a form's fields, so that they show in every viewer
    Fill {
        #[command(flatten)]
        change: Change,
        /// A JSON object of names and values, a file of it, or - for stdin
        values: String,
        /// Also make the values part of the pages
        #[arg(long)]
        flatten: bool,
    },
    /// Make a form's values part of its pages, and remove its fields
    Flatten(Change),
    /// Protect a file with a password, by AES-256
    Encrypt {
        #[command(flatten)]
        change: Change,
        /// The password that will open it
        #[arg(long)]
        new_password: String,
    },
    /// Remove a file's password
    Decrypt(Change),
}

#[derive(Args)]
pub(crate) struct Change {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Args)]
pub(crate) struct Pages {
    #[command(flatten)]
    input: Input,
    /// Only these pages, such as 1-3,7
    #[arg(long)]
    pages: Option<Selection>,
}

#[derive(Args)]
pub(crate) struct Tables {
    #[command(flatten)]
    pages: Pages,
    #[arg(long, value_enum, default_value_t)]
    format: TableFormat,
    /// Where a ruled row holds several lines of figures, make a row of each
    #[arg(long)]
    split_rows: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TableFormat {
    #[default]
    Markdown,
    /// With an empty line between tables
    Csv,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Described {
    #[default]
    Create,
    Stamp,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Info { input, format: Listing::Json } => {
                terminal::print_json(&pdf::info(&input.open()?)?)
            }
            Self::Info { input, .. } => {
                terminal::print(&describe(&pdf::info(&input.open()?)?, "\n"))
            }
            Self::Tables(tables) => tables.run(),
            Self::Images { pages: Pages { input, pages }, output } => {
                let mut count = 0;
                pdf::images(
                    &input.open()?,
                    pages.as_ref(),
                    |Embedded { page, extension, bytes }| {
                        count += 1;
                        save(&output.join(format!("page-{page}-image-{count}.{extension}")), &bytes)
                    },
                )?;
                terminal::note(&format!("Found {}", bottega_docs_core::counted(count, "picture")));
                Ok(())
            }
            Self::Fields { input, format: Listing::Json } => {
                terminal::print_json(&pdf::fields(&input.open()?)?)
            }
            Self::Fields { input, .. } => {
                let fields = pdf::fields(&input.open()?)?;
                if fields.is_empty() {
                    terminal::note(
                        "The file has no form fields; `pdf stamp` writes text at places on a page",
                    );
                }
                fields.iter().try_for_each(|field| terminal::print(&describe(field, "; ")))
            }
            Self::Split { input, every, output } => {
                pdf::split(&input.open()?, every.into(), |[first, last, total], part| {
                    let digits = total.to_string().len();
                    let name = if every == 1 {
                        format!("page-{first:0digits$}.pdf")
                    } else {
                        format!("pages-{first:0digits$}-{last:0digits$}.pdf")
                    };
                    // Each part has the notes of the whole.
                    part.notes.iter().filter(|_| first == 1).for_each(|note| terminal::note(note));
                    save(&output.join(name), &part.bytes)
                })
            }
            Self::Make(command) => command.run(),
            Self::Schema { command: Described::Create } => {
                terminal::print(&input::schema::<Settings>())
            }
            Self::Schema { command: Described::Stamp } => {
                terminal::print(&input::schema::<Stamp>())
            }
        }
    }
}

impl Make {
    fn run(self) -> Result<()> {
        match self {
            Self::Create { file, destination } => {
                destination.save_as("pdf", pdf::create(&Source::open(&file)?)?)
            }
            Self::Merge { change, others } => change.apply(|first| {
                let open = |path: &PathBuf| {
                    Ok(Source { password: first.password.clone(), ..Source::open(path)? })
                };
                pdf::merge(first, &others.iter().map(open).collect::<Result<Vec<_>>>()?)
            }),
            Self::Select { change, pages } => change.apply(|source| pdf::select(source, &pages)),
            Self::Rotate { change, degrees, pages } => {
                change.apply(|source| pdf::rotate(source, pages.as_ref(), degrees))
            }
            Self::Watermark { change, text, pages, color, opacity } => change.apply(|source| {
                pdf::watermark(source, pages.as_ref(), &Watermark { text: &text, color, opacity })
            }),
            Self::Stamp { change, stamps } => {
                change.apply(|source| pdf::stamp(source, &input::open(&stamps)?))
            }
            Self::Fill { change, values, flatten } => {
                change.apply(|source| pdf::fill(source, &input::open(&values)?, flatten))
            }
            Self::Flatten(change) => change.apply(pdf::flatten),
            Self::Encrypt { change, new_password } => {
                change.apply(|source| pdf::encrypt(source, &new_password))
            }
            Self::Decrypt(change) => change.apply(pdf::decrypt),
        }
    }
}

impl Change {
    fn apply(&self, change: impl FnOnce(&Source) -> Result<Output>) -> Result<()> {
        self.destination.save_as("pdf", change(&self.input.open()?)?)
    }
}

impl Tables {
    fn run(self) -> Result<()> {
        let tables =
            pdf::tables(&self.pages.input.open()?, self.pages.pages.as_ref(), self.split_rows)?;
        if tables.is_empty() {
            terminal::note("No tables found; `read` says whether a page is a scan");
        }
        let write = |table: &FoundTable| match self.format {
            TableFormat::Csv => table.rows.iter().fold(String::new(), |mut output, row| {
                csv::push_row(&mut output, row);
                output
            }),
            _ => format!("<!-- page {} -->\n\n{}", table.page, table.to_markdown()),
        };
        match self.format {
            TableFormat::Json => terminal::print_json(&tables),
            _ => terminal::print(&tables.iter().map(write).collect::<Vec<_>>().join("\n")),
        }
    }
}

/// Writes one of several files, and prints its path.
fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, bytes)?;
    terminal::print(&format!("{}\n", path.display()))
}

/// The keys of a record that have values, as `key: value`.
fn describe(record: &impl serde::Serialize, separator: &str) -> String {
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Null => None,
        Value::String(text) => Some(format!("{key}: {}", text.replace('\n', "\\n"))),
        Value::Array(items) if separator == "\n" => {
            items.iter().filter_map(Value::as_str).fold(None, |list: Option<String>, item| {
                Some(format!("{}\n  {item}", list.unwrap_or(format!("{key}:"))))
            })
        }
        other => Some(format!("{key}: {other}")),
    };
    let record = serde_json::to_value(record).unwrap_or_default();
    record.as_object().into_iter().flatten().filter_map(entry).collect::<Vec<_>>().join(separator)
        + "\n"
}
