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
