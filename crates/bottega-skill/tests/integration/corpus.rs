//! Skills as people really write and pack them, against `corpus/expected.json`.

use std::fs;
use std::path::{Path, PathBuf};

use bottega_skill::{Bundle, Error, Manifest, Policy, discover};
use serde::Deserialize;

use crate::support::{part, paths};

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Loads,
    Refused,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(rename = "case")]
    title: String,
    what: String,
    path: PathBuf,
    outcome: Outcome,
    discovery: Option<Outcome>,
    name: Option<String>,
    description: Option<String>,
    body: Option<String>,
    files: Option<Vec<String>>,
    executable: Option<Vec<String>>,
    #[serde(default)]
    warns: bool,
    #[serde(default)]
    message_mentions: Vec<String>,
}

fn cases() -> Vec<Case> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus");
    let cases: Vec<Case> =
        serde_json::from_slice(&fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 48);
    cases.into_iter().map(|case| Case { path: corpus.join(&case.path), ..case }).collect()
}

impl Case {
    fn check(&self, expected: Outcome, result: Result<&Manifest, &Error>) {
        let title = format!("{} ({})", self.title, self.what);
        match result {
            Ok(manifest) => {
                assert_eq!(expected, Outcome::Loads, "{title}");
                assert_eq!(Some(manifest.name()), self.name.as_deref(), "{title}");
                assert_eq!(Some(manifest.description()), self.description.as_deref(), "{title}");
                assert!(self.body.as_ref().is_none_or(|body| body == manifest.body()), "{title}");
                if self.warns || self.outcome == Outcome::Refused {
                    assert!(!manifest.warnings().is_empty(), "{title}");
                }
            }
            Err(error) => {
                assert_eq!(expected, Outcome::Refused, "{title}: {error}");
                let message = error.to_string().to_lowercase();
                for mention in &self.message_mentions {
                    assert!(message.contains(&mention.to_lowercase()), "{title}: {error}");
                }
            }
        }
    }

    fn check_bundle(&self, expected: Outcome, result: &Result<Bundle, Error>, has_modes: bool) {
        self.check(expected, result.as_ref().map(Bundle::manifest));
        let Ok(bundle) = result else { return };
        if let Some(files) = &self.files {
            assert_eq!(&paths(bundle), files, "{}", self.title);
        }
        for file in bundle.files() {
            let listed = self.executable.iter().flatten().any(|path| path == file.path());
            assert_eq!(file.is_executable(), listed && has_modes, "{}: {file:?}", self.title);
            if let Ok(original) = fs::read(self.path.join(file.path())) {
                assert_eq!(file.contents(), original, "{}: {file:?}", self.title);
            }
        }
        let again = Bundle::from_zip(&bundle.to_zip().unwrap(), Policy::Lenient).unwrap();
        assert_eq!(again.digest(), bundle.digest(), "{}", self.title);
    }
}

/// The parts that an SDK sends for a folder or a zip.
fn parts(path: &Path, name: &str) -> Vec<bottega_skill::UploadedFile> {
    if path.is_file() {
        return vec![part(name, fs::read(path).unwrap())];
    }
    let entries = fs::read_dir(path).unwrap().map(Result::unwrap);
    entries
        .flat_map(|entry| parts(&entry.path(), &format!("{name}/{}", entry.file_name().display())))
        .collect()
}

#[test]
fn strict_bundles() {
    for case in cases() {
        case.check_bundle(case.outcome, &Bundle::from_path(&case.path, Policy::Strict), true);
    }
}

#[test]
fn uploads() {
    for case in cases() {
        let parts = parts(&case.path, case.path.file_name().unwrap().to_str().unwrap());
        let result = Bundle::from_upload(parts, Policy::Strict);
        case.check_bundle(case.outcome, &result, case.path.is_file());
    }
}

#[test]
fn discovery() {
    for case in cases() {
        let expected = case.discovery.unwrap_or(case.outcome);
        let found = discover(std::slice::from_ref(&case.path));
        match (found.skills.as_slice(), found.skipped.as_slice()) {
            ([skill], []) => {
                case.check(expected, Ok(&skill.manifest));
                case.check_bundle(expected, &Bundle::from_path(&skill.path, Policy::Lenient), true);
            }
            ([], [skipped]) => case.check(expected, Err(&skipped.error)),
            _ => panic!("{}: {found:?}", case.title),
        }
    }
}
