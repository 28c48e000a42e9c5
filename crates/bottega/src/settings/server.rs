use bottega_agent::Secret;
use bottega_agent::model::Models;
use bottega_server::{Config, GitHosts};
use bottega_store::Location;
use clap::Args;
use reqwest::Url;

use super::{File, either};
use crate::built_in;
use crate::failure::Failure;

#[derive(Args, Clone)]
pub(crate) struct GitOptions {
    /// Where to fetch github.com's repositories from: a mirror
    #[arg(
        long,
        env = "BOTTEGA_GITHUB_URL",
        value_name = "URL",
        hide_env_values = true,
        help_heading = "Settings"
    )]
    github_url: Option<String>,
}

#[derive(Args)]
pub(crate) struct ServerOptions {
    /// Encrypts stored tokens [default: one is generated in the data folder]
    #[arg(long, env = "BOTTEGA_SECRET_KEY", value_name = "KEY", hide_env_values = true)]
    pub secret_key: Option<String>,
    #[command(flatten)]
    pub git: GitOptions,
}

impl GitOptions {
    pub(crate) fn hosts(&self, file: &File) -> Result<GitHosts, Failure> {
        let parse = |setting: &str, text: &str| {
            let url = if text.contains("://") {
                text.parse::<Url>()
            } else {
                format!("https://{text}").parse()
            };
            let url =
                url.ok().filter(|url| matches!(url.scheme(), "https" | "http" | "git" | "file"));
            url.ok_or_else(|| {
                Failure::input(format_args!("{setting} needs an https, http, git or file address"))
            })
        };
        let github = either(self.github_url.as_ref(), file.github_url.as_ref());
        Ok(GitHosts {
            github: github.map(|url| parse("BOTTEGA_GITHUB_URL", &url)).transpose()?,
            others: file
                .git_hosts
                .iter()
                .map(|url| parse("`git_hosts`", url))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl ServerOptions {
    pub(crate) fn config(
        &self,
        file: &File,
        location: Location,
        models: Models,
        review_model: Option<String>,
    ) -> Result<Config, Failure> {
        Ok(Config {
            location,
            machine: file.machine()?,
            models,
            limits: file.limits,
            retention: file.retention,
            review_model,
            network: file.network.clone(),
            git_hosts: self.git.hosts(file)?,
            secret_key: either(self.secret_key.as_ref(), file.secret_key.as_ref())
                .map(Secret::from),
            built_in: built_in::skills()?,
        })
    }
}
