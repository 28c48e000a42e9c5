//! A `llama-server` on loopback that lives no longer than this process.

use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use bottega_agent::http;
use bottega_agent::model::{Model, Service, random_id};
use reqwest::Url;
use tokio::process::{Child, Command};

use crate::weights::Weights;
use crate::{Error, Options, progress};

/// Runs its arguments until its standard input closes, which happens however the parent ends.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -9 $$) & exec "$@""#;

pub(crate) struct Running {
    child: Child,
    pub model: Model,
}

impl Running {
    pub(crate) async fn start(
        program: &Path,
        weights: &Weights,
        options: &Options,
    ) -> Result<Self, Error> {
        let _spinner = progress::spinner(&format!("Starting {}", weights.name));
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        // Other users of this machine can reach loopback too.
        let key = random_id("key");
        let log = options.cache.join("llama-server.log");
        let mut command = Command::new("sh");
        command.args(["-c", TETHER, "sh"]).arg(program).arg("--model").arg(&weights.path);
        command.args([
            "--alias",
            &weights.name,
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command.args([
            "--jinja",
            "--ctx-size",
            "8192",
            "--parallel",
            "1",
            "--cache-ram",
            "1024",
            "--temp",
            "0",
        ]);
        // On a processor, thinking would take minutes a step.
        command.env("LLAMA_ARG_REASONING", "off").env("LLAMA_API_KEY", &key);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()?;

        let other = |error: &dyn std::fmt::Display| Error::Other(error.to_string());
        let url: Url = format!("http://127.0.0.1:{port}").parse().map_err(|error| other(&error))?;
        let client = http::client_for(&url)
            .timeout(Duration::from_secs(5))
            .build()
            .map_err(|error| other(&error))?;
        while !client
            .get(http::join(&url, "/health"))
            .send()
            .await
            .is_ok_and(|health| health.status().is_success())
        {
            if child.try_wait()?.is_some() {
                return Err(Error::Other(format!(
                    "llama-server stopped while starting; see {}",
                    log.display()
                )));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let service = Service::new(
            url,
            Some(key.into()),
            options.api,
            true,
            bottega_agent::model::DEFAULT_SILENCE,
        )
        .map_err(|error| other(&error))?;
        Ok(Self { child, model: Model::new(Arc::new(service), &weights.name) })
    }

    pub(crate) fn model_if_alive(&mut self) -> Option<Model> {
        matches!(self.child.try_wait(), Ok(None)).then(|| self.model.clone())
    }
}
