//! Properties of the parser and the bundler, over inputs from a fixed seed.

use std::collections::BTreeMap;

use bottega_skill::{Bundle, Manifest, Policy};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use zip::write::SimpleFileOptions;

use crate::support::{MANIFEST, Zip, parse, part, upload_with};

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x00b0_77e6);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Text that is dense in what YAML gives a meaning to.
fn yaml_soup() -> impl Strategy<Value = String> {
    let pieces = [
        "\nname: ",
        "\ndescription: ",
        "\nkey: ",
        "\n",
        "\n  ",
        "\n\t",
        " ",
        ":",
        ": ",
        "\"",
        "'",
        "\\",
        " #",
        "#",
        "- ",
        "? ",
        "[",
        "]",
        "{",
        "}",
        ",",
        "|",
        ">",
        "&a ",
        "*a",
        "!",
        "!!str ",
        "...",
        "%",
        "word",
        "é",
        "\u{a0}",
        "\u{85}",
        "\u{2028}",
        "\u{feff}",
        "\0",
    ];
    vec(select(pieces.to_vec()), 0..24).prop_map(|pieces| pieces.concat())
}

/// Files by path, each with its execute bit. No path is a folder of another.
fn files() -> impl Strategy<Value = BTreeMap<String, (bool, Vec<u8>)>> {
    let file = (any::<bool>(), vec(any::<u8>(), 0..40));
    btree_map("([xé色][a :.]{0,2}/){0,3}[0-9][a-z :.]{0,4}", file, 0..6)
}

fn zip_of<'a>(
    files: impl Iterator<Item = (&'a String, &'a (bool, Vec<u8>))>,
    name: &str,
) -> Vec<u8> {
    let manifest = format!("---\nname: {}\ndescription: a\n---", serde_json::json!(name));
    let zip = Zip::empty().file("top/SKILL.md", manifest);
    let zip = files.fold(zip, |zip, (path, (executable, contents))| {
        let mode = if *executable { 0o755 } else { 0o644 };
        zip.file_with(
            &format!("top/{path}"),
            contents,
            SimpleFileOptions::default().unix_permissions(mode),
        )
    });
    zip.bytes()
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn any_frontmatter_is_read_or_refused_in_place(soup in yaml_soup()) {
        let text = format!("---\nname: demo\ndescription: {soup}\n---\n");
        let read = |text: &str, policy| Manifest::parse(text.as_bytes(), Some("demo"), policy);
        let lenient = read(&text, Policy::Lenient);
        let diagnostics = match &lenient {
            Ok(manifest) => manifest.warnings(),
            Err(error) => error.diagnostics(),
        };
        for diagnostic in diagnostics {
            let line = text.lines().nth(diagnostic.line.unwrap() - 1).unwrap();
            prop_assert!(diagnostic.span.clone().is_none_or(|span| &text[span] == line));
        }
        let description = |result: Result<Manifest, _>| result.ok().map(|read| read.description().to_owned());
        let lenient = description(lenient);
        prop_assert!(lenient.as_ref().is_none_or(|text| !text.is_empty() && text == text.trim()));
        prop_assert_eq!(&description(read(&text.replace('\n', "\r\n"), Policy::Lenient)), &lenient);
        let strict = description(read(&text, Policy::Strict));
        prop_assert!(strict.is_none() || strict == lenient);
    }

    #[test]
    fn one_line_of_prose_is_read_as_typed(text in "[a-z`@%][a-z:'\"#,\\[\\]{}*&!|>é-]{0,6}( [a-z:'\"#-][a-z:'\"]{1,4}){0,5}") {
        let manifest = parse(&format!("description: {text}\nname: demo"), Policy::Strict).unwrap();
        prop_assert_eq!(manifest.description(), text);
    }

    #[test]
    fn a_quoted_description_survives_a_broken_neighbour(soup in yaml_soup()) {
        let text = format!("a{soup}z");
        let yaml = format!("name: demo\ndescription: {}\nbroken: a: b", serde_json::json!(text));
        let manifest = parse(&yaml, Policy::Lenient).unwrap();
        prop_assert_eq!(manifest.description(), text);
    }

    #[test]
    fn a_path_is_refused_or_stays_inside(name in "(\\.\\.|[./\\\\a:]|C:|\\x00){1,8}") {
        for file in upload_with([part(&name, "")]).iter().flat_map(Bundle::files) {
            prop_assert!(!file.path().contains(['\\', '\0']));
            prop_assert!(file.path().split('/').all(|name| !matches!(name, "" | "." | "..")));
        }
    }
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn a_bundle_survives_its_own_zip(mut files in files(), name in "[./\\\\ aA_色-]{1,70}|__MACOSX") {
        files.retain(|path, _| !path.starts_with("x:"));
        let bundle = Bundle::from_zip(&zip_of(files.iter(), &name), Policy::Lenient).unwrap();
        prop_assert_eq!(bundle.files().len(), files.len() + 1);
        let reversed = Bundle::from_zip(&zip_of(files.iter().rev(), &name), Policy::Lenient).unwrap();
        let zip = bundle.to_zip().unwrap();
        prop_assert_eq!(&reversed.to_zip().unwrap(), &zip);

        let again = Bundle::from_zip(&zip, Policy::Lenient).unwrap();
        prop_assert_eq!(again.files(), bundle.files());
        prop_assert_eq!(again.digest(), bundle.digest());
        prop_assert_eq!(again.folder_name().unwrap(), bundle.manifest().mount_name());

        let folder = tempfile::tempdir().unwrap();
        bundle.unpack(folder.path()).unwrap();
        prop_assert_eq!(Bundle::from_folder(folder.path(), Policy::Lenient).unwrap().digest(), bundle.digest());
    }

    #[test]
    fn digests_differ_when_files_do(
        left in btree_map("[ab]{1,2}", (any::<bool>(), vec(97..99_u8, 0..2)), 0..3),
        right in btree_map("[ab]{1,2}", (any::<bool>(), vec(97..99_u8, 0..2)), 0..3),
    ) {
        let digest = |files: &BTreeMap<_, _>| {
            Bundle::from_zip(&zip_of(files.iter(), "demo"), Policy::Strict).unwrap().digest()
        };
        prop_assert_eq!(digest(&left) == digest(&right), left == right);
    }

    #[test]
    fn a_damaged_zip_never_gives_other_contents(changes in vec(any::<(Index, u8)>(), 32)) {
        let intact = Zip::skill().bytes();
        for (index, byte) in changes {
            let mut bytes = intact.clone();
            *index.get_mut(&mut bytes) = byte;
            if let Ok(bundle) = Bundle::from_zip(&bytes, Policy::Strict) {
                prop_assert_eq!(bundle.files()[0].contents(), MANIFEST.as_bytes());
            }
        }
    }
}
