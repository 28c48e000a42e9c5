//! Cloning with the `git` program, so that the token is in no argument, variable or file.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bottega_agent::Secret;
use bottega_sandbox::SharedFolder;
use tokio::process::Command;

use super::{Checkout, GitHosts};

const PATIENCE: Duration = Duration::from_mins(10);
/// What git needs of the server's environment: where programs are, proxies and certificates.
const INHERITED: [&str; 11] = [
    "PATH",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
];

pub(crate) struct Cloning<'a> {
    pub hosts: &'a GitHosts,
    pub url: &'a str,
    pub token: Option<Secret>,
    pub checkout: Option<&'a Checkout>,
    /// An empty folder.
    pub into: &'a SharedFolder,
    pub max_bytes: u64,
}

/// Why there is no clone.
pub(crate) struct CloneFailure {
    /// The API's type for it.
    pub kind: &'static str,
    pub message: String,
}

impl CloneFailure {
    pub(crate) fn other(message: impl std::fmt::Display) -> Self {
        Self { kind: "repository_clone_error", message: message.to_string() }
    }

    /// Git tells these apart only in words.
    fn classify(message: String) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let kind = if says(&["could not read Username", "Authentication failed", "error: 401"]) {
            let message =
                "the host wants a valid `authorization_token`, or has no such repository".into();
            return Self { kind: "repository_authentication_error", message };
        } else if says(&["error: 403"]) {
            "repository_forbidden_error"
        } else if says(&["not found", "not exported", "does not appear to be a git repository"]) {
            "repository_not_found_error"
        } else {
            return Self::other(message);
        };
        Self { kind, message }
    }
}

impl Cloning<'_> {
    pub(crate) async fn run(&self) -> Result<(), CloneFailure> {
        let settings = self.settings().map_err(CloneFailure::other)?;
        tokio::select! {
            cloned = self.clone_and_check_out(&settings) => cloned,
            () = tokio::time::sleep(PATIENCE) => Err(CloneFailure::other("it took over ten minutes")),
            () = self.outgrows_limit() => {
                Err(CloneFailure::other("it is larger than `sandbox.disk_mib` allows"))
            }
        }
    }

    async fn clone_and_check_out(&self, settings: &std::fs::File) -> Result<(), CloneFailure> {
        let git = async |arguments: &[&str]| self.git(settings, arguments).await;
        let checkout = if self.checkout.is_some() { "--no-checkout" } else { "--checkout" };
        git(&["clone", "--quiet", "--template=", checkout, "--", self.url, "."])
            .await
            .map_err(CloneFailure::classify)?;
        let Some(Checkout::Branch { name: wanted } | Checkout::Commit { sha: wanted }) =
            self.checkout
        else {
            return Ok(());
        };
        let switch = ["checkout", "--quiet", wanted, "--"];
        // A commit that no branch leads to, such as a pull request's, has to be asked for.
        let is_there = git(&switch).await.is_ok()
            || (git(&["fetch", "--quiet", "origin", wanted]).await.is_ok()
                && git(&switch).await.is_ok());
        is_there.then_some(()).ok_or_else(|| CloneFailure {
            kind: "repository_checkout_error",
            message: format!("`{wanted}` cannot be checked out"),
        })
    }

    /// Git's whole configuration, in a file that has no name.
    fn settings(&self) -> io::Result<std::fs::File> {
        let mut file = tempfile::tempfile()?;
        let source = self.hosts.source(self.url);
        let scheme = source.split(':').next().unwrap_or_default();
        writeln!(
            file,
            "[safe]\ndirectory = *\n[protocol]\nallow = never\n[protocol \"{scheme}\"]\nallow = \
             always"
        )?;
        writeln!(file, "[url \"{source}\"]\ninsteadOf = {}", self.url)?;
        // A redirect would take the token along, or lead to a host that nobody allowed.
        writeln!(file, "[http]\nfollowRedirects = false")?;
        if source.parse().is_ok_and(|url| bottega_agent::http::is_loopback(&url)) {
            writeln!(file, "proxy = \"\"")?;
        }
        if let Some(token) = &self.token {
            let credentials = BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose()));
            writeln!(file, "extraHeader = Authorization: Basic {credentials}")?;
        }
        Ok(file)
    }

    /// Gives git's last words if it fails.
    async fn git(&self, settings: &std::fs::File, arguments: &[&str]) -> Result<(), String> {
        let inherited =
            INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let output = Command::new("git")
            .args(arguments)
            .current_dir(self.into.path())
            .env_clear()
            .envs(inherited)
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")])
            .env(
                "GIT_CONFIG_GLOBAL",
                format!("/proc/{}/fd/{}", std::process::id(), settings.as_raw_fd()),
            )
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await
            .map_err(|error| format!("the server cannot run git: {error}"))?;
        if output.status.success() {
            return Ok(());
        }
        let said =
            String::from_utf8_lossy(&output.stderr).replace(&self.hosts.source(self.url), self.url);
        let said = self.token.as_ref().map_or_else(|| said.clone(), |token| token.mask_in(&said));
        Err(said
            .lines()
            .find_map(|line| line.strip_prefix("fatal: "))
            .unwrap_or(said.trim())
            .chars()
            .take(500)
            .collect())
    }

    async fn outgrows_limit(&self) {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let folder = self.into.clone();
            let files = crate::tasks::blocking(move || folder.files()).await.unwrap_or_default();
            if files.iter().map(|file| file.size).sum::<u64>() > self.max_bytes {
                return;
            }
        }
    }
}
