use std::collections::BTreeMap;

use bottega_store::{
    Actor, CatalogEntry, Generations, Rules, Ruling, Scan, Scope, Store, VersionChoice,
};
use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Fixture, bundle};

crate::on_both_databases!(
    a_copy_on_another_node_follows_every_change,
    only_rulings_and_new_verdicts_make_a_node_read_all_again,
    a_copy_that_is_read_during_uploads_misses_none,
    only_scans_by_other_rules_are_due,
);

/// What a server keeps in memory.
#[derive(Default)]
struct Replica {
    generations: Option<Generations>,
    entries: BTreeMap<String, CatalogEntry>,
}

impl Replica {
    /// Says whether it had to read everything.
    async fn follow(&mut self, store: &Store, actor: &Actor) -> bool {
        let Some(update) = store.catalog_since(actor, self.generations).await.unwrap() else {
            return false;
        };
        self.entries.retain(|id, _| update.changed.as_ref().is_some_and(|ids| !ids.contains(id)));
        let entries = update.entries.into_iter();
        self.entries.extend(entries.map(|entry| (entry.version.skill_id.clone(), entry)));
        self.generations = Some(update.generations);
        update.changed.is_none()
    }
}

async fn a_copy_on_another_node_follows_every_change(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let node = Store::open(&fixture.location).await.unwrap();
    let stranger = fixture.stranger().await;
    let (mut random, mut skills) = (StdRng::seed_from_u64(1), Vec::new());
    let mut copies = [(admin, Replica::default()), (&stranger, Replica::default())];
    for step in 0..120 {
        if skills.len() < 3 {
            // Several have the same digest, so one ruling changes them all.
            skills.push(fixture.skill(admin, ["one", "two"][step % 2]).await.unwrap());
        }
        let place = random.random_range(0..skills.len());
        let id = skills[place].id.clone();
        let coin = usize::from(random.random_bool(0.5));
        match random.random_range(0..6) {
            0 => drop(store.skill_delete(admin, &skills.remove(place).id, Rules::Current).await),
            1 => drop(store.version_delete(admin, &id, &VersionChoice::Latest, Rules::Dated).await),
            2 => {
                let scope = [Scope::Workspace, Scope::Organization][coin];
                store.skill_set_scope(admin, &id, scope).await.unwrap();
            }
            3 => {
                let digest = bundle("one", "First").digest();
                let ruling = [Ruling::Allowed, Ruling::Revoked][coin];
                store.scan_rule(admin, digest, ruling, "a test").await.unwrap();
            }
            _ => drop(fixture.version(&skills[place], ["First", "Second"][coin]).await),
        }
        for (actor, copy) in copies.iter_mut().filter(|_| random.random_bool(0.6)) {
            let mut fresh = Replica::default();
            fresh.follow(store, actor).await;
            copy.follow(&node, actor).await;
            assert_eq!(copy.entries, fresh.entries, "at step {step}");
        }
    }
}

async fn only_rulings_and_new_verdicts_make_a_node_read_all_again(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let mut copy = Replica::default();
    assert!(copy.follow(store, admin).await);
    let first = fixture.skill(admin, "demo").await.unwrap();
    let twin = fixture.skill(admin, "demo").await.unwrap();
    store.skill_delete(admin, &twin.id, Rules::Current).await.unwrap();
    assert!(!copy.follow(store, admin).await);
    assert_eq!(copy.entries.keys().collect::<Vec<_>>(), [&first.id]);

    let mut scan =
        Scan::new(&bundle("demo", "First"), "later".into(), bottega_scan::Report::default());
    scan.report.verdict = bottega_scan::Verdict::Fail;
    store.scan_save(admin, &scan).await.unwrap();
    assert!(copy.follow(store, admin).await);
    assert!(copy.entries[&first.id].is_barred);
}

async fn a_copy_that_is_read_during_uploads_misses_none(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let copy = tokio::sync::Mutex::new(Replica::default());
    join_all((0..24).map(async |_| {
        let skill = fixture.skill(admin, "demo").await.unwrap();
        let mut copy = copy.lock().await;
        copy.follow(store, admin).await;
        assert!(copy.entries.contains_key(&skill.id));
    }))
    .await;
    assert_eq!(copy.into_inner().entries.len(), 24);
}

async fn only_scans_by_other_rules_are_due(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    for (name, rules) in
        [("a", "rules 1;"), ("b", "rules 2;"), ("c", "rules 2; reviewed"), ("d", "unfinished")]
    {
        fixture.skill(admin, name).await.unwrap();
        let scan = Scan::new(&bundle(name, "First"), rules.into(), bottega_scan::Report::default());
        store.scan_save(admin, &scan).await.unwrap();
    }
    assert_eq!(store.scan_list_due("rules 2;").await.unwrap().len(), 2);
    assert_eq!(store.scan_list_due("rules 3;").await.unwrap().len(), 4);
}
