//! A skill's folder as it is uploaded.

use std::fs::FileType;
use std::path::Path;

use bottega_skill::{Bundle, FolderRules, Policy};
use reqwest::multipart::{Form, Part};

use crate::failure::Failure;

/// Folders that tools fill. They are neither part of a skill nor searched for declarations.
pub(super) const TOOLING: [&str; 6] =
    ["node_modules", "vendor", "__pycache__", "venv", "dist", "build"];

pub(crate) struct Upload {
    pub bundle: Bundle,
    pub label: String,
}

impl Upload {
    pub(super) fn read(folder: &Path) -> Result<Self, Failure> {
        let rules = FolderRules { boundary: None, leaves_out: Some(&reason_to_leave_out) };
        let bundle =
            Bundle::from_folder_with(folder, rules, Policy::Strict).map_err(Failure::input)?;
        let label = ["display_name", "display_title", "title"]
            .into_iter()
            .filter_map(|key| bundle.manifest().field(key))
            .find(|label| !label.is_empty());
        Ok(Self { label: label.unwrap_or(bundle.name()).to_owned(), bundle })
    }

    pub(super) fn form(&self) -> Result<Form, Failure> {
        Ok(Form::new().part("files[]", Part::bytes(self.bundle.to_zip()?).file_name("skill.zip")))
    }
}

fn reason_to_leave_out(name: &str, kind: FileType) -> Option<&'static str> {
    if kind.is_symlink() {
        Some("`apply` uploads no links")
    } else if name.starts_with('.') {
        Some("`apply` uploads nothing hidden")
    } else {
        (kind.is_dir() && TOOLING.contains(&name))
            .then_some("`apply` takes this folder for a tool's")
    }
}
