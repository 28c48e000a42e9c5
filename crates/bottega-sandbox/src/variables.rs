//! The operator's proxy, certificate and package mirror settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use crate::{Mount, Spec};

pub(crate) const PROXIES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];
const CERTIFICATES: [&str; 8] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
];
pub(crate) const MIRRORS: [&str; 4] =
    ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "NPM_CONFIG_REGISTRY"];

/// The usual proxy, certificate and package mirror variables. Any other is dropped.
#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Takes them from this process's environment.
    pub fn from_environment() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Tools accept these names in either case, and prefer the lower.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(&name.to_lowercase()).or_else(|| self.0.get(&name.to_uppercase()));
        value.map(String::as_str)
    }

    /// Makes programs in the sandbox trust the authorities that the host's programs trust.
    pub(crate) fn share_certificates(&self, spec: &mut Spec) {
        let mut mounted = BTreeMap::new();
        for name in CERTIFICATES {
            let Some(path) = self.get(name).filter(|path| Path::new(path).exists()) else {
                continue;
            };
            let guest = mounted.entry(path).or_insert_with(|| {
                let guest = format!("/run/bottega/certificates/{name}");
                spec.mounts.push(Mount::read_only(path, &guest));
                guest
            });
            spec.env.insert(0, (name.to_owned(), guest.clone()));
        }
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let is_known = |name: &str| {
            let mut known = PROXIES.iter().chain(&CERTIFICATES).chain(&MIRRORS);
            known.any(|known| known.eq_ignore_ascii_case(name))
        };
        let pairs = pairs.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self(pairs.filter(|(name, value)| is_known(name) && !value.is_empty()).collect())
    }
}

/// Shows names alone, since the address of a proxy or mirror may hold a password.
impl fmt::Debug for Variables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
