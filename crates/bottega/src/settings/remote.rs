use clap::Args;

use super::{File, address_and_key, base_url, either};
use crate::client::Client;
use crate::credentials::Credentials;
use crate::failure::Failure;

pub(crate) const DEFAULT_ADDRESS: &str = "127.0.0.1:8470";

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct RemoteOptions {
    /// The server to talk to [default: the one that you last started]
    #[arg(long, env = "BOTTEGA_URL", value_name = "URL")]
    url: Option<String>,
    /// The server's key [default: the one saved when it first started]
    #[arg(long, env = "BOTTEGA_API_KEY", value_name = "KEY", hide_env_values = true)]
    api_key: Option<String>,
}

impl RemoteOptions {
    /// Whether the user has named a server, as opposed to having once started one.
    pub(crate) fn is_named(&self, file: &File) -> bool {
        either(self.url.as_ref(), file.url.as_ref()).is_some()
    }

    pub(crate) fn client(&self, file: &File) -> Result<Client, Failure> {
        let (url, key) = address_and_key(
            (self.url.as_ref(), self.api_key.as_ref()),
            (file.url.as_ref(), file.api_key.as_ref()),
        );
        let parse = |url: &str| base_url("BOTTEGA_URL", url);
        let url = url.as_deref().map(parse).transpose()?;
        if let Some(key) = key {
            return Client::new(
                url.map_or_else(|| parse(&format!("http://{DEFAULT_ADDRESS}")), Ok)?,
                key,
            );
        }
        let is_wanted = |saved: &Credentials| url.is_none() || parse(&saved.url).ok() == url;
        match Credentials::all()?.into_iter().find(is_wanted) {
            Some(saved) => Client::new(parse(&saved.url)?, saved.key.into()),
            None => Err(Failure::input("there is no key for a server")
                .hint("set BOTTEGA_URL and BOTTEGA_API_KEY, or run `bottega serve`")),
        }
    }
}
