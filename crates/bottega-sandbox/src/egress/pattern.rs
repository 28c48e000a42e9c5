//! The ways to name destinations in settings.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct InvalidPattern {
    text: String,
    expected: &'static str,
}

/// The one spelling of a host name or address, or `None` if it is neither.
pub(super) fn normalize(host: &str) -> Option<String> {
    let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    if let Ok(address) = bare.parse::<IpAddr>() {
        return Some(address.to_canonical().to_string());
    }
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    (name.len() <= 253 && name.split('.').all(is_label)).then(|| name.to_ascii_lowercase())
}

/// A host, which matches only itself, or `*.example.com`, which matches all below that name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    name: String,
    is_wildcard: bool,
}

impl HostPattern {
    pub fn matches(&self, host: &str) -> bool {
        normalize(host).is_some_and(|name| self.covers(&Self { name, is_wildcard: false }))
    }

    /// Whether this matches every host that `other` matches.
    pub fn covers(&self, other: &Self) -> bool {
        let is_below = other.name.strip_suffix(&self.name).is_some_and(|rest| rest.ends_with('.'));
        self == other || (self.is_wildcard && is_below)
    }
}

impl FromStr for HostPattern {
    type Err = InvalidPattern;

    fn from_str(text: &str) -> Result<Self, InvalidPattern> {
        let below = text.strip_prefix("*.");
        let is_wildcard = below.is_some();
        // A wildcard over numbers would match addresses by their endings.
        let is_numeric = |name: &str| {
            name.contains(':') || name.rsplit('.').take(1).any(|last| last.parse::<u32>().is_ok())
        };
        match normalize(below.unwrap_or(text)) {
            Some(name) if !(is_wildcard && is_numeric(&name)) => Ok(Self { name, is_wildcard }),
            _ => Err(InvalidPattern {
                text: text.to_owned(),
                expected: "a host such as example.com or *.example.com, without scheme, port or path",
            }),
        }
    }
}

impl TryFrom<String> for HostPattern {
    type Error = InvalidPattern;

    fn try_from(text: String) -> Result<Self, InvalidPattern> {
        text.parse()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_wildcard { "*." } else { "" }, self.name)
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

/// A destination that the operator allows although it is not public: a host, an address or a
/// range, with or without a port, as in `git.corp`, `10.0.0.0/8:443` or `[fd00::1]:8080`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct PrivateException {
    target: Target,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Target {
    Name(HostPattern),
    Range(IpNet),
}

impl Target {
    fn parse(text: &str) -> Option<Self> {
        let bare = text.replace(['[', ']'], "");
        let address = bare.parse::<IpAddr>().map(|address| address.to_canonical().into());
        let range = address.ok().or_else(|| bare.parse().ok());
        range.map(Self::Range).or_else(|| text.parse().ok().map(Self::Name))
    }
}

impl PrivateException {
    pub(super) fn matches(&self, name: &str, address: Option<IpAddr>, port: u16) -> bool {
        self.port.is_none_or(|allowed| allowed == port)
            && match &self.target {
                Target::Name(pattern) => pattern.matches(name),
                Target::Range(range) => {
                    address.is_some_and(|it| range.contains(&it.to_canonical()))
                }
            }
    }
}

impl FromStr for PrivateException {
    type Err = InvalidPattern;

    fn from_str(text: &str) -> Result<Self, InvalidPattern> {
        let with_port = || {
            let (target, port) = text.rsplit_once(':')?;
            Some(Self { target: Target::parse(target)?, port: Some(port.parse().ok()?) })
        };
        let without_port = || Some(Self { target: Target::parse(text)?, port: None });
        let parsed =
            if text.contains("]:") { with_port() } else { without_port().or_else(with_port) };
        parsed.ok_or_else(|| InvalidPattern {
            text: text.to_owned(),
            expected: "a host, an address or a range, with or without a port",
        })
    }
}

impl TryFrom<String> for PrivateException {
    type Error = InvalidPattern;

    fn try_from(text: String) -> Result<Self, InvalidPattern> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pattern(text: &str) -> HostPattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_bare_host_matches_itself_and_a_wildcard_what_is_below() {
        for (host, bare, wildcard) in [
            ("example.com", true, false),
            ("EXAMPLE.com.", true, false),
            ("www.example.com", false, true),
            ("a.b.example.com", false, true),
            ("badexample.com", false, false),
            ("example.com.evil.test", false, false),
            ("evil.test/.example.com", false, false),
        ] {
            assert_eq!(pattern("example.com").matches(host), bare, "{host}");
            assert_eq!(pattern("*.example.com").matches(host), wildcard, "{host}");
        }
        assert!(pattern("*.example.com").covers(&pattern("*.a.example.com")));
        assert!(pattern("*.example.com").covers(&pattern("*.example.com")));
        assert!(!pattern("example.com").covers(&pattern("*.example.com")));
        assert!(!pattern("*.a.example.com").covers(&pattern("*.example.com")));
    }

    #[test]
    fn only_hosts_are_patterns() {
        for text in ["", "*", "*.", "a.*.com", "https://a.com", "a.com:443", "a b", "*.0.1"] {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }

    #[test]
    fn an_exception_is_as_narrow_as_it_was_written() {
        for (text, address, port, expected) in [
            ("git.corp", "10.0.0.1", 22, true),
            ("other.corp", "10.0.0.1", 22, false),
            ("*.corp:443", "10.0.0.1", 443, true),
            ("git.corp:443", "10.0.0.1", 22, false),
            ("10.0.0.1", "::ffff:10.0.0.1", 80, true),
            ("10.0.0.0/8:443", "10.9.9.9", 443, true),
            ("10.0.0.0/24", "10.0.1.1", 443, false),
            ("fd00::/8", "fd00::1", 80, true),
            ("[fd00::1]:8080", "fd00::1", 8080, true),
            ("[fd00::1]:8080", "fd00::1", 80, false),
        ] {
            let exception: PrivateException = text.parse().unwrap();
            assert_eq!(
                exception.matches("git.corp", address.parse().ok(), port),
                expected,
                "{text}"
            );
        }
        assert!("10.0.0.0/33".parse::<PrivateException>().is_err());
    }

    const NAME: &str = "[ab]{1,2}(\\.[ab]{1,2}){0,2}";
    const PATTERN: &str = "(\\*\\.)?[ab](\\.[ab]){0,2}";

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn patterns_match_whole_labels_in_any_spelling(name in NAME, host in NAME) {
            let [wanted, given] = [&name, &host].map(|text| text.split('.').collect::<Vec<_>>());
            let is_below = given.len() > wanted.len() && given.ends_with(&wanted);
            for spelling in [host.clone(), host.to_uppercase(), format!("{host}.")] {
                prop_assert_eq!(pattern(&name).matches(&spelling), name == host);
                prop_assert_eq!(pattern(&format!("*.{name}")).matches(&spelling), is_below);
            }
        }

        #[test]
        fn a_pattern_matches_all_that_those_it_covers_do(outer in PATTERN, inner in PATTERN, below in NAME) {
            let host = inner.replace('*', &below);
            prop_assert!(!pattern(&outer).covers(&pattern(&inner)) || pattern(&outer).matches(&host));
        }

        #[test]
        fn a_pattern_reads_back_as_it_prints(text in "[*aB1.:\\[\\]/ -]{0,8}") {
            if let Ok(parsed) = text.parse::<HostPattern>() {
                prop_assert_eq!(pattern(&parsed.to_string()), parsed);
            }
        }
    }
}
