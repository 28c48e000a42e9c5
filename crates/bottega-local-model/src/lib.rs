//! The model that Bottega runs itself when none is configured.
//!
//! Nothing is fetched or started until a model is first needed. Progress goes to standard error.

mod download;
mod engine;
mod gguf;
mod process;
mod progress;
mod smollm;
mod weights;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bottega_agent::model::{Api, Model, ModelError, OnDemand};
use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

use process::Running;
use weights::{Choice, Weights};

/// How to use another model, for whenever this one cannot be had.
pub const HOW_TO_CONNECT: &str = "To use another model, set BOTTEGA_MODEL_KEY for Anthropic's \
     API, or BOTTEGA_MODEL_URL (with BOTTEGA_MODEL_API=openai for Ollama, vLLM and the like)";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot download {url}: {cause}")]
    Download { url: String, cause: String },
    /// The host answered, and does not offer the file.
    #[error("cannot download {url}: the answer was {status}")]
    NotOffered { url: String, status: u16 },
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Options {
    /// Where the weights and llama.cpp are kept.
    pub cache: PathBuf,
    /// A GGUF file, or `owner/repository/file.gguf` on the hub, in place of the default.
    pub model: Option<String>,
    /// The base URL of Hugging Face or of a mirror.
    pub hub: String,
    pub api: Api,
    /// How long a request waits for the model to be fetched and started, which goes on regardless.
    pub patience: Duration,
}

#[derive(Clone)]
pub struct LocalModel(Arc<Shared>);

struct Shared {
    options: Options,
    running: Mutex<Option<Running>>,
}

impl LocalModel {
    pub fn new(options: Options) -> Self {
        Self(Arc::new(Shared { options, running: Mutex::new(None) }))
    }

    /// The model's name, if it can start without fetching anything.
    pub fn installed(&self) -> Option<String> {
        engine::find(&self.0.options.cache)?;
        Some(Choice::cached(&self.0.options)?.name)
    }

    /// Fetches whatever is missing.
    pub async fn install(&self) -> Result<(), Error> {
        self.fetch().await.map(drop)
    }

    async fn fetch(&self) -> Result<(PathBuf, Weights), Error> {
        let options = &self.0.options;
        tokio::fs::create_dir_all(&options.cache).await?;
        // Another process may be writing the same partial files.
        let lock = std::fs::File::create(options.cache.join("local-model.lock"))?;
        let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock))
            .await
            .map_err(io::Error::from)??;
        let weights = Choice::fetch(options).await?;
        Ok((engine::install(&options.cache).await?, weights))
    }

    async fn model(self) -> Result<Model, Error> {
        let mut running = self.0.running.lock().await;
        if let Some(model) = running.as_mut().and_then(Running::model_if_alive) {
            return Ok(model);
        }
        let (program, weights) = self.fetch().await?;
        let started = Running::start(&program, &weights, &self.0.options).await?;
        Ok(running.insert(started).model.clone())
    }
}

impl OnDemand for LocalModel {
    fn name(&self) -> String {
        self.installed().unwrap_or_else(|| "local".to_owned())
    }

    fn start(&self) -> BoxFuture<'_, Result<Model, ModelError>> {
        // Spawned, so that a client that gives up does not end the download.
        let starting = tokio::spawn(self.clone().model());
        Box::pin(async {
            let Ok(started) = tokio::time::timeout(self.0.options.patience, starting).await else {
                return Err(ModelError::StillStarting(
                    "the local model is still being fetched; try again shortly".into(),
                ));
            };
            let started = started.unwrap_or_else(|error| Err(io::Error::from(error).into()));
            started.map_err(|error| {
                ModelError::NotConfigured(format!(
                    "there is no local model: {error}. {HOW_TO_CONNECT}"
                ))
            })
        })
    }
}
