//! A folder that is saved as layers and unpacked again is the same folder, whatever was done to it.

use std::path::Path;
use std::process::Command;

use bottega_sandbox::{Layers, SharedFolder};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-c", script]).current_dir(folder).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn describe(folder: &SharedFolder) -> String {
    let script = r"find . -mindepth 1 -type f -printf '%p %m %T@ ' -exec cksum {} \; -o ! -type p -printf '%p %y %m %l\n'";
    shell(folder.path(), &format!("{script} | sort"))
}

#[derive(Default)]
struct Stack {
    layers: Layers,
    packs: Vec<Vec<u8>>,
}

impl Stack {
    /// The size of the layer that it wrote.
    fn save(&mut self, folder: &SharedFolder) -> usize {
        let Some(mut next) = self.layers.next(folder, &[]).unwrap() else { return 0 };
        let mut pack = Vec::new();
        next.pack_top(folder, &mut pack).unwrap();
        self.packs.truncate(next.kept());
        self.packs.push(pack);
        self.layers = next;
        self.packs.last().unwrap().len()
    }

    fn unpack(&mut self, path: &Path) -> SharedFolder {
        let folder = SharedFolder::create(path).unwrap();
        self.layers = Layers::unpack(&folder, self.packs.iter().map(|pack| Ok(&pack[..]))).unwrap();
        folder
    }
}

fn step() -> impl Strategy<Value = String> {
    let path = || prop::collection::vec("[ab]", 1..4).prop_map(|names| names.join("/"));
    let action = prop::sample::select(vec![
        "mkdir -p $1",
        "rm -rf $1",
        "rm -rf $1; mkdir -p $1; rmdir $1; head -c 9 /dev/urandom >$1",
        "rm -rf $1; mkdir -p $1; rmdir $1; head -c 200000 /dev/urandom >$1",
        "[ -f $1 ] && touch -r $1 date && head -c 9 /dev/urandom >$1 && touch -r date $1",
        "rm -rf $1; ln -s $2 $1",
        "rm -rf $1; mkfifo $1",
        "mv $1 $2",
        "chmod 750 $1",
    ]);
    (action, path(), path())
        .prop_map(|(action, one, other)| format!("set -- {one} {other}; {action}"))
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_checkpoint_unpacks_to_the_folder_that_it_was_made_of(
        rounds in prop::collection::vec((prop::collection::vec(step(), 1..5), any::<bool>()), 8),
    ) {
        let scratch = tempfile::tempdir().unwrap();
        let mut stack = Stack::default();
        let mut folder = SharedFolder::create(scratch.path().join("first")).unwrap();
        shell(folder.path(), "head -c 1000000 /dev/urandom >large");
        for (round, (steps, moves)) in rounds.into_iter().enumerate() {
            shell(folder.path(), &steps.join("\n"));
            stack.save(&folder);
            let earlier = stack.layers.clone();
            let copy = stack.unpack(&scratch.path().join(round.to_string()));
            prop_assert_eq!(describe(&copy), describe(&folder));
            if moves { folder = copy } else { stack.layers = earlier }
            prop_assert_eq!(stack.save(&folder), 0);
        }
    }
}

#[test]
fn small_changes_are_saved_without_what_is_large_and_in_few_layers() {
    let scratch = tempfile::tempdir().unwrap();
    let mut stack = Stack::default();
    let folder = SharedFolder::create(scratch.path()).unwrap();
    shell(folder.path(), "head -c 20000000 /dev/zero >large");
    stack.save(&folder);
    let base = stack.packs[0].clone();
    for number in 0..40 {
        shell(folder.path(), &format!("head -c 70000 /dev/urandom >{number}"));
        stack.save(&folder);
        assert!(stack.packs.len() <= 6 && stack.packs[0] == base);
    }
}

#[test]
fn a_pack_that_is_cut_short_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let mut stack = Stack::default();
    let folder = SharedFolder::create(scratch.path().join("whole")).unwrap();
    shell(folder.path(), "echo one >a; echo two >b");
    stack.save(&folder);
    for length in 0..stack.packs[0].len() {
        let copy = SharedFolder::create(scratch.path().join(length.to_string())).unwrap();
        assert!(Layers::unpack(&copy, [Ok(&stack.packs[0][..length])]).is_err(), "{length}");
    }
}

#[test]
fn files_of_one_moment_are_told_apart_when_their_folders_are_swapped() {
    let scratch = tempfile::tempdir().unwrap();
    let mut stack = Stack::default();
    let folder = SharedFolder::create(scratch.path().join("first")).unwrap();
    shell(folder.path(), "head -c 1000000 /dev/zero >large; mkdir a b; echo 1 >a/v; echo 2 >b/v");
    stack.save(&folder);
    shell(folder.path(), "rm -r a; mv b a");
    stack.save(&folder);
    assert_eq!(shell(stack.unpack(&scratch.path().join("copy")).path(), "cat */v"), "2\n");
}
