//! Checks that every skill in a catalog of real skills loads under the lenient policy.
//!
//! The argument is the folder that holds `corpus/catalog/skills.jsonl.xz`, and `xz` must be on the
//! path. With `--print`, each name and description is also written to stdout as a line of JSON.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a command line tool")]

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use bottega_skill::{Manifest, Policy};
use serde::Deserialize;

const EXPECTED_SKILLS: usize = 1272;

#[derive(Deserialize)]
struct Skill {
    repo: String,
    path: String,
    text: String,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let folder = arguments.next().ok_or("usage: check_catalog FOLDER [--print]")?;
    let print = arguments.any(|argument| argument == "--print");
    let catalog = Path::new(&folder).join("corpus/catalog/skills.jsonl.xz");
    let output = Command::new("xz").arg("-dc").arg(&catalog).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("xz could not read {}", catalog.display()).into());
    }

    let (mut total, mut loaded) = (0, 0);
    for skill in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
        let Skill { repo, path, text } = skill?;
        total += 1;
        match Manifest::parse(text.as_bytes(), path.rsplit('/').nth(1), Policy::Lenient) {
            Ok(manifest) => {
                loaded += 1;
                if print {
                    println!("{}", serde_json::json!([manifest.name(), manifest.description()]));
                }
            }
            Err(error) => eprintln!("{repo}/{path}: {error}"),
        }
    }
    eprintln!("{loaded} of {total} skills load; {EXPECTED_SKILLS} are expected");
    let passed = loaded == total && total == EXPECTED_SKILLS;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
