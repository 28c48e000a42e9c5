use std::fmt::Write;
use std::fs;

use bottega_skill::{Bundle, Code, MAX_BUNDLE_BYTES, MAX_FILES, MAX_FRONTMATTER_BYTES, Policy};
use tempfile::TempDir;

use crate::support::{MANIFEST, Zip, parse, part, patch_last_record, record, refusal};
use crate::support::{upload_with, write};

const KEYS: &str = "name: demo\ndescription: a\n";

#[test]
fn the_size_limit_is_exact() {
    let upload = |size| upload_with([part("data", vec![0; size - MANIFEST.len()])]);
    assert_eq!(upload(MAX_BUNDLE_BYTES).unwrap().size(), MAX_BUNDLE_BYTES);
    let error = upload(MAX_BUNDLE_BYTES + 1).unwrap_err();
    assert!(error.is_too_large() && error.to_string().contains("30 MB"));
}

#[test]
fn the_limits_on_files_and_folders_are_exact() {
    let upload = |count: usize, suffix: &str| {
        upload_with((0..count).map(|index| part(&format!("{index}{suffix}"), "")))
    };
    assert_eq!(upload(MAX_FILES - 1, "").unwrap().files().len(), MAX_FILES);
    assert_eq!(refusal(upload(MAX_FILES, "")), Code::TooManyFiles);
    assert!(upload(MAX_FILES / 2, "/a/b").is_ok());
    assert_eq!(refusal(upload(MAX_FILES / 2 + 1, "/a/b")), Code::TooManyFiles);
}

#[test]
fn the_frontmatter_limit_is_exact() {
    let padded = |size: usize| {
        parse(&(KEYS.to_owned() + &"#".repeat(size - KEYS.len() - 1)), Policy::Strict)
    };
    assert!(padded(MAX_FRONTMATTER_BYTES).is_ok());
    assert!(padded(MAX_FRONTMATTER_BYTES + 1).unwrap_err().is_too_large());
}

#[test]
fn a_zip_bomb_is_refused_whatever_its_header_claims() {
    let mut bytes = Zip::skill().file("demo/zeros", vec![0; MAX_BUNDLE_BYTES]).bytes();
    assert_eq!(refusal(Bundle::from_zip(&bytes, Policy::Strict)), Code::BundleTooLarge);
    patch_last_record(&mut bytes, record::SIZE, &10_u32.to_le_bytes());
    assert_eq!(refusal(Bundle::from_zip(&bytes, Policy::Strict)), Code::ZipDamaged);
}

#[test]
fn a_huge_central_directory_is_refused() {
    let zip = Zip::skill().bytes();
    let start = zip.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    let (directory, end) = zip[start..].split_at(zip.len() - start - 22);
    let directory = directory.repeat(20 * MAX_FILES);
    let mut end = end.to_vec();
    end[12..16].copy_from_slice(&u32::try_from(directory.len()).unwrap().to_le_bytes());
    let bytes = [&zip[..start], &directory, &end].concat();
    assert_eq!(refusal(Bundle::from_zip(&bytes, Policy::Strict)), Code::TooManyFiles);
}

#[test]
fn links_cannot_multiply_a_skill_past_the_limits() {
    let copies = Zip::skill().file("demo/data", vec![0; 1 << 20]);
    let copies = (0..30).fold(copies, |zip, index| zip.link(&format!("demo/{index}"), "data"));
    assert_eq!(refusal(copies.load()), Code::BundleTooLarge);

    let web = (0..60).fold(Zip::skill(), |zip, index| {
        zip.link(&format!("demo/{}/{index}", index % 2), &format!("../{}", 1 - index % 2))
    });
    assert_eq!(refusal(web.load()), Code::TooManyFiles);
}

#[test]
fn a_huge_local_file_is_refused_unread() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "SKILL.md", MANIFEST);
    let sparse = folder.path().join("sparse");
    fs::File::create(&sparse).unwrap().set_len(1 << 36).unwrap();
    for path in [folder.path(), &sparse] {
        assert_eq!(refusal(Bundle::from_path(path, Policy::Lenient)), Code::BundleTooLarge);
    }
}

#[test]
fn a_folder_of_too_many_files_is_refused() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "SKILL.md", MANIFEST);
    for index in 0..MAX_FILES {
        fs::hard_link(folder.path().join("SKILL.md"), folder.path().join(index.to_string()))
            .unwrap();
    }
    assert_eq!(refusal(Bundle::from_folder(folder.path(), Policy::Lenient)), Code::TooManyFiles);
}

/// Each of these would take minutes, or all memory, if the reader expanded or backtracked.
#[test]
fn hostile_yaml_costs_no_more_than_its_length() {
    let mut bomb = String::from("a0: &a0 [x, x]\n");
    for level in 1..200 {
        writeln!(bomb, "a{level}: &a{level} [*a{0}, *a{0}]", level - 1).unwrap();
    }
    for yaml in [
        bomb,
        format!("a: &a {}\n{}", "x".repeat(100_000), "b: *a\n".repeat(20_000)),
        format!("a: {}", "[".repeat(200_000)),
        format!("a:\n  {}", "- ".repeat(100_000)),
        "a: b: c\n".repeat(10_000),
        "a: \"b\n".repeat(10_000),
        format!("a: \"{}", "\"x".repeat(100_000)),
        format!("a: \"{}", "\n #".repeat(50_000)),
    ] {
        assert_eq!(parse(&format!("{KEYS}{yaml}"), Policy::Strict).unwrap().description(), "a");
    }
}
