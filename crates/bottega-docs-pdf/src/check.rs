//! The faults of a PDF: what a viewer must repair, and what it will not show.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bottega_docs_core::{Finding, Result, Source};
use hayro::hayro_interpret::{
    DummyDevice, InterpreterCache, InterpreterSettings, InterpreterWarning,
};

use crate::{forms, open};

pub(crate) fn check(source: &Source) -> Result<Vec<Finding>> {
    let pdf = open::for_reading(source)?;
    let mut findings = Vec::new();
    let cache = InterpreterCache::new();
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        let lacks_font = Arc::new(AtomicBool::new(false));
        let flag = lacks_font.clone();
        let warning_sink = Arc::new(move |warning| {
            flag.fetch_or(
                matches!(warning, InterpreterWarning::UnsupportedFont),
                Ordering::Relaxed,
            );
        });
        open::interpret(
            page,
            &cache,
            InterpreterSettings { warning_sink, ..InterpreterSettings::default() },
            &mut DummyDevice,
        )?;
        let faults = [
            (
                page.raw().contains_key("Contents") && page.page_stream().is_none(),
                "damaged-page",
                "its content is missing or cannot be unpacked",
            ),
            (
                lacks_font.load(Ordering::Relaxed),
                "damaged-font",
                "a font is missing or cannot be loaded",
            ),
        ];
        findings.extend(
            faults
                .into_iter()
                .filter(|fault| fault.0)
                .map(|(_, code, message)| Finding::new(code, format!("page {number}"), message)),
        );
    }
    match open::for_editing(source) {
        Err(error) => findings.push(Finding::new("damaged-structure", "file", error.message)),
        Ok(document) => {
            if document.xref_recovery.is_some() {
                findings.push(Finding::new(
                    "damaged-index",
                    "file",
                    "the table of objects is wrong or cut off, and had to be rebuilt",
                ));
            }
            if document.page_iter().count() != pdf.pages().len() {
                findings.push(Finding::new(
                    "damaged-structure",
                    "file",
                    "the tree of pages is broken",
                ));
            }
            let message = "the value has no appearance, so many viewers show the field empty; `pdf fill` \
                 draws it";
            findings.extend(
                forms::unseen(&document)
                    .map(|name| Finding::new("invisible-value", format!("field {name}"), message)),
            );
        }
    }
    Ok(findings)
}
