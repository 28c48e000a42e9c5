//! What may be asked of an installer: a name in its registry, and which versions of it.

use std::sync::LazyLock;

use regex::Regex;

use crate::Error;

const MAX_REQUIREMENTS: usize = 256;
const MAX_REQUIREMENT_BYTES: usize = 256;

pub(super) struct Grammar {
    installer: &'static str,
    examples: &'static str,
    requirement: Regex,
    /// The installer takes what ends like an archive for a file, even without a slash.
    archive: Regex,
}

/// The names, extras, versions and markers of
/// <https://packaging.python.org/specifications/dependency-specifiers/>.
pub(super) static PIP: LazyLock<Grammar> = LazyLock::new(|| {
    let name = "[a-z0-9]([a-z0-9._-]*[a-z0-9])?";
    let version = "(===?|[~!]=|[<>]=?) *[a-z0-9][a-z0-9.*+!_-]*";
    let extras = format!(r"\[ *{name}( *, *{name})* *\]");
    let marker = r#";[a-z0-9 ._'"()<>=!~-]+"#;
    Grammar {
        installer: "pip",
        examples: "`requests` or `pandas[excel]>=2,<3`",
        requirement: compile(&format!(
            "^{name}({extras})?( *{version}( *, *{version})*)?( *{marker})?$"
        )),
        archive: compile(
            r"\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma)) *(\[.*\])? *(;|$)",
        ),
    }
});

/// A name, with a scope or without, and a version, a range or a tag.
pub(super) static NPM: LazyLock<Grammar> = LazyLock::new(|| {
    let name = "[a-z0-9][a-z0-9._-]*";
    let range = "[a-z0-9^~<>=*][a-z0-9 .^~<>=*|+-]*";
    Grammar {
        installer: "npm",
        examples: "`express` or `@scope/name@^2.1`",
        requirement: compile(&format!("^(@{name}/)?{name}(@{range})?$")),
        archive: compile(r"\.(tgz|tar|tar.gz) *$"),
    }
});

impl Grammar {
    pub(super) fn check(&self, requirements: &[String]) -> Result<(), Error> {
        let Self { installer, examples, .. } = self;
        let count = requirements.len();
        if count > MAX_REQUIREMENTS {
            return Err(Error::Invalid(format!(
                "`{installer}` lists {count} packages, and may list up to {MAX_REQUIREMENTS}"
            )));
        }
        match requirements.iter().find(|text| !self.accepts(text)) {
            Some(text) => Err(Error::Invalid(format!(
                "`{installer}` lists {:?}, which is not a package such as {examples}; options, \
                 paths and URLs are not allowed",
                &text[..text.floor_char_boundary(MAX_REQUIREMENT_BYTES)]
            ))),
            None => Ok(()),
        }
    }

    fn accepts(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        text.len() <= MAX_REQUIREMENT_BYTES
            && self.requirement.is_match(&text)
            && !self.archive.is_match(&text)
    }
}

#[allow(clippy::expect_used)]
fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_and_versions_are_accepted() {
        for text in ["a", "PyYAML==6.0.*", "a.b_c[x, y] >=1, <2", "a~=1.0; os_name == 'posix'"] {
            assert!(PIP.accepts(text), "{text}");
        }
        for text in ["a", "tar", "chart.js@4.4.0", "@a/b@^1 || >=3 <4", "a@next", "a@*"] {
            assert!(NPM.accepts(text), "{text}");
        }
    }

    #[test]
    fn options_paths_and_urls_are_refused() {
        let refused = "|-e|--index-url=x|-r a|a --pre|a\n--pre|a\n|a b|.|..|./a|/a|~/a|a/b|a.tgz|\
            a.TAR.GZ|a@b.tgz|a@..|a@~/b|a@file:b|a@npm:b|a@b/c|a @ https://b.test|git+ssh://b.test|\
            git@b.test:a|$(a)|`a`|a;b&|@a|@a/../b|\u{212a}";
        for text in refused.split('|') {
            assert!(!PIP.accepts(text) && !NPM.accepts(text), "{text}");
        }
        for text in ["a.whl", "a.zip[b]", "a.whl ; os_name == 'posix'", &"a".repeat(257)] {
            assert!(!PIP.accepts(text), "{text}");
        }
        assert!(PIP.check(&vec!["a".to_owned(); 257]).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_accepted_can_be_read_as_an_option_or_a_location(text in "[ab1@/:.=~ \n\\\\-]{0,6}") {
            if PIP.accepts(&text) || NPM.accepts(&text) {
                let unscoped = text.strip_prefix('@').map_or(text.clone(), |rest| rest.replacen('/', "", 1));
                prop_assert!(unscoped.starts_with(char::is_alphanumeric));
                prop_assert!(!unscoped.contains(['/', '\\', ':', '\n']) && !text.contains("@."));
            }
        }
    }
}
