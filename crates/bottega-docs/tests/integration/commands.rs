//! What all commands have in common.

use crate::support::{Folder, assert_contains};

#[test]
fn bad_input_exits_with_1_and_wrong_usage_with_2() {
    let folder = Folder::new();
    folder.write("notes.bin", "not a document");
    assert_contains(&folder.refused(&["read", "missing.xlsx"]), "cannot read `missing.xlsx`");
    assert_contains(&folder.refused(&["read", "notes.bin"]), "not a kind of file");
    let outcome = folder.run(&["read", "notes.bin", "--pages", "0"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""));
}

#[test]
fn a_limit_of_no_lines_is_wrong_usage() {
    let folder = Folder::new();
    folder.write("data.csv", "a,b\n1,2\n");
    let outcome = folder.run(&["read", "data.csv", "--limit", "0"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""));
    assert_contains(&outcome.stderr, "invalid value '0' for '--limit");
}

#[test]
fn a_file_is_never_saved_under_the_extension_of_another_format() {
    let folder = Folder::new();
    folder.write("data.csv", "a,b\n1,2\n");
    let edits = r#"{"op": "add_sheet", "name": "Data"}"#;
    let outcome = folder.run(&["xlsx", "create", edits, "-o", "data.csv"]);
    assert_eq!(outcome.code, 2);
    assert_contains(&outcome.stderr, "must end in .xlsx");
    assert_eq!(std::fs::read_to_string(folder.path("data.csv")).unwrap(), "a,b\n1,2\n");
}
