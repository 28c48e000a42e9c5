//! Which model to run, and getting its weights.

use std::path::{Path, PathBuf};

use crate::download::download;
use crate::{Error, Options, progress, smollm};

/// A model on this machine.
pub(crate) struct Weights {
    pub name: String,
    pub path: PathBuf,
}

pub(crate) enum Choice<'a> {
    File(&'a Path),
    Hub { repository: String, file: &'a str, sha256: Option<&'a str> },
    SmolLm,
}

impl<'a> Choice<'a> {
    pub(crate) fn cached(options: &'a Options) -> Option<Weights> {
        Self::all(options)
            .iter()
            .map(|choice| choice.weights(options))
            .find(|weights| weights.path.is_file())
    }

    pub(crate) async fn fetch(options: &'a Options) -> Result<Weights, Error> {
        if let Some(weights) = Self::cached(options) {
            return Ok(weights);
        }
        let mut choices = Self::all(options).into_iter().peekable();
        while let Some(choice) = choices.next() {
            let weights = choice.weights(options);
            let fetched = match &choice {
                Self::File(path) => Err(Error::Other(format!("{} is not a file", path.display()))),
                Self::Hub { repository, file, sha256 } => {
                    download(&hub_url(options, repository, file), &weights.path, *sha256).await
                }
                Self::SmolLm => smollm::fetch(options, &weights.path).await,
            };
            match (fetched, choices.peek()) {
                (Err(Error::NotOffered { .. }), Some(next)) => progress::say(&format!(
                    "The model hub does not offer {} here, so the smaller {} is used",
                    weights.name,
                    next.weights(options).name
                )),
                (fetched, _) => return fetched.map(|()| weights),
            }
        }
        unreachable!("there is always a choice, and the last one returns")
    }

    /// In order of preference.
    fn all(options: &'a Options) -> Vec<Self> {
        let Some(model) = options.model.as_deref() else {
            // Trained to call tools, Apache-2.0, quantized by its makers, and 2.5 GB.
            let sha256 = Some("7485fe6f11af29433bc51cab58009521f205840f5b4ae3a32fa7f92e8534fdf5");
            let qwen = Self::Hub {
                repository: "Qwen/Qwen3-4B-GGUF".into(),
                file: "Qwen3-4B-Q4_K_M.gguf",
                sha256,
            };
            return vec![qwen, Self::SmolLm];
        };
        let is_hub_path = !Path::new(model).exists()
            && model.split('/').all(|part| !matches!(part, "" | "." | ".." | "~"));
        match model.splitn(3, '/').collect::<Vec<_>>()[..] {
            _ if model == smollm::REPOSITORY => vec![Self::SmolLm],
            [owner, name, file] if is_hub_path => {
                vec![Self::Hub { repository: format!("{owner}/{name}"), file, sha256: None }]
            }
            _ => vec![Self::File(Path::new(model))],
        }
    }

    fn weights(&self, options: &Options) -> Weights {
        let models = options.cache.join("models");
        let path = match self {
            Self::File(path) => path.to_path_buf(),
            Self::Hub { repository, file, .. } => models.join(repository).join(file),
            Self::SmolLm => models.join(smollm::REPOSITORY).join("SmolLM2-1.7B-Instruct-Q8_0.gguf"),
        };
        Weights { name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path }
    }
}

pub(crate) fn hub_url(options: &Options, repository: &str, file: &str) -> String {
    format!("{}/{repository}/resolve/main/{file}", options.hub.trim_end_matches('/'))
}
