//! Where a sandbox may connect to.

mod address;
mod pattern;
mod proxy;

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

pub use self::pattern::{HostPattern, InvalidPattern, PrivateException};
pub(crate) use self::proxy::Proxy;

/// The rules for one sandbox's outgoing connections. The default allows none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Egress {
    pub hosts: Hosts,
    /// Destinations that need not be public. They must be among `hosts` all the same.
    pub private_exceptions: Vec<PrivateException>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hosts {
    Any,
    Only(Vec<HostPattern>),
}

impl Default for Hosts {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

/// Why a connection was not made. The message is fit for the model.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{host} is not among the hosts that this environment allows")]
    NotAllowed { host: String },
    #[error("{host} is not a public address, and the operator has not listed it")]
    NotPublic { host: String },
    #[error("{host} could not be resolved")]
    Unresolved { host: String },
}

impl Egress {
    /// Resolves a name once and gives the addresses that may be connected to.
    ///
    /// Connect to these and never to the name, which could resolve differently the next time.
    pub async fn resolve(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, Refusal> {
        // Checked before the lookup, which would itself carry data out.
        let name = pattern::normalize(host).filter(|name| match &self.hosts {
            Hosts::Any => true,
            Hosts::Only(patterns) => patterns.iter().any(|pattern| pattern.matches(name)),
        });
        let name = name.ok_or_else(|| Refusal::NotAllowed { host: host.to_owned() })?;
        let found = tokio::net::lookup_host((&*name, port)).await;
        let found: Vec<_> = found.into_iter().flatten().collect();
        if found.is_empty() {
            return Err(Refusal::Unresolved { host: name });
        }
        let allowed: Vec<_> = found
            .into_iter()
            .filter(|found| {
                address::is_public(found.ip()) || self.excepts(&name, Some(found.ip()), port)
            })
            .collect();
        if allowed.is_empty() { Err(Refusal::NotPublic { host: name }) } else { Ok(allowed) }
    }

    fn excepts(&self, name: &str, address: Option<IpAddr>, port: u16) -> bool {
        self.private_exceptions.iter().any(|exception| exception.matches(name, address, port))
    }
}
