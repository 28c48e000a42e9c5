//! The operator's bounds on what environments may reach.

use bottega_sandbox::{Egress, HostPattern, Hosts, PrivateException};
use serde::Deserialize;

use crate::Error;
use crate::error::invalid;

/// The `[network]` table of `bottega.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// The most that any environment may ask for. Without it, any public host.
    allowed_hosts: Option<Vec<HostPattern>>,
    /// The loopback, private and link-local destinations that may be reached all the same.
    private: Vec<PrivateException>,
}

impl Network {
    /// The rules for reaching `hosts`, unless they are more than the operator allows.
    pub(crate) fn grant(&self, hosts: Hosts) -> Result<Egress, Error> {
        let refused = match (&self.allowed_hosts, &hosts) {
            (None, _) => None,
            (Some(_), Hosts::Any) => Some("unrestricted networking".to_owned()),
            (Some(allowed), Hosts::Only(wanted)) => {
                let is_beyond =
                    |host: &&HostPattern| !allowed.iter().any(|allowed| allowed.covers(host));
                wanted.iter().find(is_beyond).map(|host| format!("reaching {host}"))
            }
        };
        match refused {
            Some(what) => invalid(format!(
                "{what} is ruled out by `network.allowed_hosts` in the server's bottega.toml"
            )),
            None => Ok(Egress { hosts, private_exceptions: self.private.clone() }),
        }
    }
}
