//! Where each agent looks for skills.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::folders;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Agent {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "gemini")]
    GeminiCli,
    #[value(alias = "github-copilot")]
    Copilot,
    /// Any agent that reads .agents/skills
    #[value(alias = "universal")]
    Agents,
}

impl Agent {
    /// Its skills folder in `project`, or without one the user's own.
    pub(super) fn folder(self, project: Option<&Path>) -> Result<PathBuf, Failure> {
        let settings = match (self, project) {
            (Self::ClaudeCode, Some(project)) => project.join(".claude"),
            (_, Some(project)) => project.join(".agents"),
            (Self::ClaudeCode, None) => folders::claude()?,
            (Self::Codex | Self::Agents, None) => folders::home()?.join(".agents"),
            (Self::Cursor, None) => folders::home()?.join(".cursor"),
            (Self::GeminiCli, None) => folders::home()?.join(".gemini"),
            (Self::Copilot, None) => folders::home()?.join(".copilot"),
        };
        // One agent's folder is often a link to another's.
        let settings = settings.canonicalize().unwrap_or(settings);
        Ok(settings.join("skills").canonicalize().unwrap_or_else(|_| settings.join("skills")))
    }

    /// Those that have left their mark in `folder`, or without any, the two that cover them all.
    pub(super) fn seen_in(folder: &Path) -> Vec<Self> {
        let marks = [
            (".claude", Self::ClaudeCode),
            (".codex", Self::Codex),
            (".cursor", Self::Cursor),
            (".gemini", Self::GeminiCli),
            (".copilot", Self::Copilot),
            (".agents", Self::Agents),
        ];
        let seen: Vec<_> = marks
            .into_iter()
            .filter(|(mark, _)| folder.join(mark).is_dir())
            .map(|(_, agent)| agent)
            .collect();
        if seen.is_empty() { vec![Self::ClaudeCode, Self::Agents] } else { seen }
    }
}
