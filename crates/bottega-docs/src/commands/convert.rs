//! `convert`: an Office file as a PDF, natively or through LibreOffice.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bottega_docs_core::{Error, Output, Pagination, Result, Source, write_atomically};
use clap::{Args, ValueEnum};

use super::{Destination, Input};
use crate::formats;

const LIBREOFFICE_TIMEOUT: Duration = Duration::from_mins(5);

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    destination: Destination,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

/// What lays out an Office file
#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Engine {
    /// A fast preview, built in
    #[default]
    Native,
    /// Exact, if LibreOffice is installed
    Libreoffice,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        if !self
            .destination
            .output
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("pdf"))
        {
            return Err(Error::usage(
                "`convert` makes a PDF, so the output's name must end in .pdf",
            )
            .hint("for Markdown, use `read`"));
        }
        self.destination.save(self.engine.to_pdf(&self.input.open()?, Pagination::Print)?)
    }
}

impl Engine {
    pub(crate) fn to_pdf(self, source: &Source, pagination: Pagination) -> Result<Output> {
        match self {
            Self::Libreoffice if !source.bytes.starts_with(b"%PDF") => {
                through_libreoffice(source).map(Output::from)
            }
            _ => formats::of(source)?.to_pdf(source, pagination),
        }
    }
}

fn through_libreoffice(source: &Source) -> Result<Vec<u8>> {
    let failed = |error: std::io::Error| {
        Error::unexpected(format!("cannot run LibreOffice: {error}"))
            .hint("install it so that `soffice` is on the PATH, or leave out --engine")
    };
    let folder = tempfile::Builder::new().prefix("bottega-docs-").tempdir().map_err(failed)?;
    let copy = folder.path().join("document").with_extension(source.extension());
    write_atomically(&copy, &source.bytes)?;
    // A profile of its own keeps it from handing the job to a LibreOffice that is open already.
    let profile = format!("-env:UserInstallation=file://{}/profile", folder.path().display())
        .replace(' ', "%20");
    let mut child = Command::new("soffice")
        .args([&profile, "--headless", "--convert-to", "pdf", "--outdir"])
        .args([folder.path(), &copy])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map_err(failed)?;
    let started = Instant::now();
    while child.try_wait().map_err(failed)?.is_none() {
        if started.elapsed() > LIBREOFFICE_TIMEOUT {
            child.kill().and_then(|()| child.wait()).map_err(failed)?;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    std::fs::read(copy.with_extension("pdf")).map_err(|_| {
        Error::input(format!("LibreOffice could not convert `{}`", source.path.display()))
    })
}
