//! Where packages come from: the public registries, or the operator's mirrors of them.

use hyper::Uri;

use crate::variables::{NPM_PREFIX, PIP_SETTINGS};
use crate::{Egress, Host, HostPattern, Hosts, Spec, Variables};

const PYPI: &str = "https://pypi.org/simple";
/// Mirrors of the index often leave its links to the files as they are.
const PYPI_FILES: &str = "https://files.pythonhosted.org";
const NPMJS: &str = "https://registry.npmjs.org";

/// What one installer is told, and the addresses that it needs.
pub(super) struct Registry {
    pub settings: Vec<(String, String)>,
    addresses: Vec<Uri>,
}

impl Registry {
    /// The settings are environment variables.
    pub(super) fn pip(variables: &Variables) -> Self {
        let is_set = |name: &str| Some((name.to_owned(), variables.get(name)?.to_owned()));
        let index = variables.get("PIP_INDEX_URL").unwrap_or(PYPI);
        let lists = ["PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"].map(|name| variables.get(name));
        let others = lists.into_iter().flatten().flat_map(str::split_whitespace);
        let addresses = [index, PYPI_FILES].into_iter().chain(others);
        Self::new(PIP_SETTINGS.into_iter().filter_map(is_set).collect(), addresses)
    }

    /// The settings are the entries of an `.npmrc`.
    pub(super) fn npm(variables: &Variables) -> Self {
        let settings = variables.npm_settings();
        let main = variables.get("NPM_CONFIG_REGISTRY").unwrap_or(NPMJS);
        let scoped = settings.iter().filter(|(key, _)| key.ends_with(":registry"));
        Self::new(settings.clone(), scoped.map(|(_, address)| &**address).chain([main]))
    }

    fn new<'a>(settings: Vec<(String, String)>, addresses: impl Iterator<Item = &'a str>) -> Self {
        let addresses = addresses.filter_map(|address| address.parse::<Uri>().ok());
        Self { settings, addresses: addresses.filter(|uri| uri.scheme().is_some()).collect() }
    }

    pub(super) fn has_credentials(&self) -> bool {
        self.settings.iter().any(is_credential)
    }

    /// Tells one source of packages from another, and stays the same when a password changes.
    pub(super) fn identity(&self) -> String {
        let describe = |uri: &Uri| format!("{}{} ", endpoint(uri), uri.path());
        self.addresses.iter().map(describe).collect()
    }

    /// The operator chose these addresses, so they may be private, each on its own port.
    pub(super) fn egress(&self) -> Egress {
        let exceptions = self.addresses.iter().filter_map(|uri| endpoint(uri).parse().ok());
        Egress {
            hosts: Hosts::Only(self.hosts().collect()),
            private_exceptions: exceptions.collect(),
        }
    }

    fn hosts(&self) -> impl Iterator<Item = HostPattern> {
        self.addresses.iter().filter_map(|uri| uri.host()?.parse().ok())
    }
}

impl Host {
    /// The hosts that pip and npm need: the public registries, or the operator's mirrors.
    pub fn registry_hosts(&self) -> Vec<HostPattern> {
        let registries = [Registry::pip(&self.variables), Registry::npm(&self.variables)];
        let mut hosts: Vec<_> = registries.iter().flat_map(Registry::hosts).collect();
        hosts.sort_by_key(HostPattern::to_string);
        hosts.dedup();
        hosts
    }

    /// Points a sandbox's own pip and npm at the operator's mirrors. It opens no host, and leaves
    /// out every setting that holds a credential.
    pub fn share_mirrors(&self, spec: &mut Spec) {
        let npm = Registry::npm(&self.variables).settings.into_iter();
        // A scope's key cannot be the name of a variable.
        let npm = npm.filter(|(key, _)| !key.contains(':'));
        let npm = npm.map(|(key, value)| (format!("{NPM_PREFIX}{}", key.replace('-', "_")), value));
        let pip = Registry::pip(&self.variables).settings.into_iter();
        // It names the host's folders.
        let pip = pip.filter(|(name, _)| name != "PIP_FIND_LINKS");
        spec.env.splice(0..0, pip.chain(npm).filter(|setting| !is_credential(setting)));
    }
}

fn is_credential((key, value): &(String, String)) -> bool {
    key.starts_with("//") || value.contains('@')
}

fn endpoint(uri: &Uri) -> String {
    let default = if uri.scheme_str() == Some("http") { 80 } else { 443 };
    format!("{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(default))
}
