//! The operator's proxy, certificate and package mirror settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use crate::{Mount, Spec, settings_files};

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
pub(crate) const PIP_SETTINGS: [&str; 8] = [
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_NO_INDEX",
    "PIP_TRUSTED_HOST",
    "PIP_TIMEOUT",
    "PIP_DEFAULT_TIMEOUT",
    "PIP_RETRIES",
];
pub(crate) const NPM_PREFIX: &str = "npm_config_";
const NPM_SETTINGS: [&str; 4] = ["registry", "strict-ssl", "fetch-timeout", "fetch-retries"];

/// The usual proxy, certificate and package mirror variables. Any other is dropped.
#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Takes them from this process's environment, and from the files of pip and npm.
    pub(crate) fn from_environment() -> Self {
        Self::with_settings_files(std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }))
    }

    /// Takes them from `environment`, and the rest from the `pip.conf` and `.npmrc` that pip and
    /// npm would read in it.
    pub fn with_settings_files(environment: impl IntoIterator<Item = (String, String)>) -> Self {
        let environment = BTreeMap::from_iter(environment);
        let mut from_files = settings_files::read(&environment);
        let given = Self::from_iter(environment);
        from_files.retain(|(name, _)| given.get(name).is_none());
        from_files.into_iter().chain(given.0).collect()
    }

    /// What concerns npm's registries, as the entries of an `.npmrc`.
    pub(crate) fn npm_settings(&self) -> Vec<(String, String)> {
        self.0.iter().filter_map(|(name, value)| Some((npm_key(name)?, value.clone()))).collect()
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
            let mut known = PROXIES.iter().chain(&CERTIFICATES).chain(&PIP_SETTINGS);
            known.any(|known| known.eq_ignore_ascii_case(name)) || npm_key(name).is_some()
        };
        let pairs = pairs.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self(pairs.filter(|(name, value)| is_known(name) && !value.is_empty()).collect())
    }
}

/// The key in an `.npmrc` of a setting that we pass on: a general one, a scope's registry, or a
/// registry's credential.
fn npm_key(name: &str) -> Option<String> {
    let (prefix, key) = name.split_at_checked(NPM_PREFIX.len())?;
    if !prefix.eq_ignore_ascii_case(NPM_PREFIX) {
        return None;
    }
    if key.starts_with("//") || (key.starts_with('@') && key.ends_with(":registry")) {
        return Some(key.to_owned());
    }
    Some(key.to_lowercase().replace('_', "-")).filter(|key| NPM_SETTINGS.contains(&&**key))
}

/// Shows names alone, since the address of a proxy or mirror may hold a password.
impl fmt::Debug for Variables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
