//! The log on standard error. Only Bottega's own crates write to it, and they write no secrets.

use clap::{Args, ValueEnum};
use serde::Deserialize;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    /// Warnings and errors, for a person
    #[default]
    Text,
    /// An object on each line, and a line for each request
    Json,
}

#[derive(Args)]
pub(crate) struct LogOptions {
    /// The form of the log [default: text]
    #[arg(long, env = "BOTTEGA_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<Format>,
}

pub(crate) fn start(format: Format) {
    let lines = tracing_subscriber::fmt().with_target(false).with_writer(std::io::stderr);
    let own = |level| Targets::new().with_target("bottega", level);
    match format {
        Format::Text => lines.finish().with(own(Level::WARN)).init(),
        Format::Json => lines.json().flatten_event(true).finish().with(own(Level::INFO)).init(),
    }
}
