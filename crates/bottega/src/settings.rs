//! Settings. A flag wins over its variable, and that over its key in `bottega.toml`.

mod data;
mod file;
mod model;
mod remote;
mod server;

use std::sync::Arc;

use bottega_agent::{DOCUMENT_TOOL, Machine, Secret};
use bottega_sandbox::Host;
use reqwest::Url;

pub(crate) use data::DataOptions;
pub(crate) use file::File;
pub(crate) use model::ModelOptions;
pub(crate) use remote::{DEFAULT_ADDRESS, RemoteOptions};
pub(crate) use server::{GitOptions, ServerOptions};

use crate::failure::Failure;
use crate::folders;

/// A variable that is set to nothing counts as unset.
pub(crate) fn given(value: Option<&String>) -> Option<String> {
    value.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// A flag or its variable, or else the key in the file.
pub(crate) fn either(flag: Option<&String>, key: Option<&String>) -> Option<String> {
    given(flag).or_else(|| given(key))
}

/// An address and its key. The file's key is for the file's address, and never goes to another.
fn address_and_key(
    (url, key): (Option<&String>, Option<&String>),
    (file_url, file_key): (Option<&String>, Option<&Secret>),
) -> (Option<String>, Option<Secret>) {
    let url = given(url);
    let key = given(key).map(Secret::from);
    let file_url = given(file_url);
    let file_key =
        file_key.filter(|key| !key.expose().is_empty() && (url.is_none() || url == file_url));
    (url.or(file_url), key.or(file_key.cloned()))
}

/// A base URL. Other tools want theirs with `/v1`, so that is often typed too.
fn base_url(setting: &str, text: &str) -> Result<Url, Failure> {
    let url = text.trim_end_matches('/').trim_end_matches("/v1").parse::<Url>().ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Failure::input(format_args!("{setting} is not an http:// or https:// address"))
    })
}

impl File {
    pub(crate) fn machine(&self) -> Result<Arc<Machine>, Failure> {
        let program = std::env::current_exe()?;
        let document_tool =
            Some(program.with_file_name(DOCUMENT_TOOL)).filter(|tool| tool.is_file());
        let supervisor =
            Some(program.with_file_name("bottega-supervisor")).filter(|own| own.is_file());
        let mut host = Host::new(supervisor.unwrap_or(program));
        if let Some(program) = &self.bubblewrap {
            host = host.with_bubblewrap(program.clone());
        }
        Ok(Arc::new(Machine {
            document_tool,
            ..Machine::new(host, folders::cache()?, self.sandbox)
        }))
    }
}
