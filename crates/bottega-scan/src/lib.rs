//! Scanning a skill: every file is read, and none is run.
//!
//! A [`Report`] keeps what a skill *can* do ([`Capabilities`]) apart from what looks wrong
//! ([`Finding`]). The work is linear in the size of the skill.
//!
//! - `binary` and `invisible` look for what a reader cannot see, and `encoded` opens it.
//! - `document` splits text into prose and code, and knows which passages warn of something.
//! - `instructions` reads the prose, `credentials` all text, and `code` follows data through scripts.
//! - [`review`] asks a model, which can only add findings.

mod binary;
mod charges;
mod code;
mod credentials;
mod cues;
mod document;
mod encoded;
mod instructions;
mod invisible;
mod lines;
mod notes;
mod pattern;
mod report;
pub mod review;

use bottega_skill::Bundle;

pub use charges::{Charge, charges};
pub use report::{Capabilities, Category, Finding, Report, Verdict};

use notes::Notes;

/// Raised with every change to the rules, so that stored verdicts are made again.
pub const RULES_VERSION: u32 = 2;

pub fn scan(bundle: &Bundle) -> Report {
    let mut report = Report::default();
    for file in bundle.files() {
        let mut notes = Notes::new(file.path());
        if let Some(text) = binary::text_of(file, &mut notes) {
            let text = invisible::reveal(&text, &mut notes);
            document::read(&text, &mut notes);
            credentials::check(&text, &mut notes);
            encoded::check(&text, &mut notes);
        }
        report.take(notes);
    }
    report
}
