//! Leases, holds and fencing.

use std::time::Duration;

use bottega_store::{Error, Holder, NewFile, Node, SessionChange, Store};

use crate::sessions::start;
use crate::support::Fixture;

crate::on_both_databases!(a_node_that_has_been_succeeded_can_write_nothing);

pub(crate) async fn join(store: &Store) -> Node {
    store.node_join(Duration::from_hours(1), "", "").await.unwrap().0
}

fn running() -> SessionChange {
    SessionChange { status: "running", ..SessionChange::default() }
}

async fn a_node_that_has_been_succeeded_can_write_nothing(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let id = start(&fixture, &[], SessionChange::default()).await;
    let old = join(store).await;
    let holder = Holder { is_own: true, busy: vec![0] };
    let lock = store.session_lock(&old, admin, &id).await.unwrap();
    lock.commit(Some(running()), Some(&holder)).await.unwrap();
    let save = async |node, kept| {
        let layer = store.blob_stage("layer".into()).await.unwrap();
        store.checkpoint_save(Some(node), admin, &id, kept, Some(layer)).await
    };
    save(&old, 0).await.unwrap();
    assert!(store.session_adopt(&old, &["running"], 9).await.unwrap().is_empty());

    let (new, _) = store.node_join(Duration::from_hours(1), "", old.id()).await.unwrap();
    assert!(matches!(save(&new, 1).await, Err(Error::LeaseLost)));
    assert_eq!(store.session_adopt(&new, &["running"], 9).await.unwrap()[0].id, id);
    assert!(matches!(store.session_lock(&old, admin, &id).await, Err(Error::LeaseLost)));
    assert!(matches!(store.hold_take(&old, "container").await, Err(Error::LeaseLost)));
    assert!(matches!(save(&old, 1).await, Err(Error::LeaseLost)));
    let content = store.blob_stage("output".into()).await.unwrap();
    let made = store.file_create(&admin.fenced_by(&old), NewFile::default(), content).await;
    assert!(matches!(made, Err(Error::LeaseLost)));
    save(&new, 1).await.unwrap();
    assert_eq!(store.checkpoint_layers(&id).await.unwrap().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_orphan_goes_to_one_node_and_a_lease_that_has_passed_stays_so() {
    let fixture = Fixture::new(Some(crate::postgres::new_database().await)).await;
    let Fixture { store, admin, .. } = &fixture;
    let (lapsed, _) = store.node_join(Duration::ZERO, "", "").await.unwrap();
    let (link, _inbox) = store.link().await.unwrap().unwrap();
    assert!(matches!(link.renew(&lapsed).await, Err(Error::LeaseLost)));
    assert_eq!(store.node_evict_expired().await.unwrap(), [lapsed.id()]);

    let nodes = [join(store).await, join(store).await, join(store).await];
    let mut ids = Vec::new();
    for _ in 0..30 {
        let id = start(&fixture, &[], SessionChange::default()).await;
        let lock = store.session_lock(&nodes[0], admin, &id).await.unwrap();
        lock.commit(Some(running()), None).await.unwrap();
        ids.push(id);
    }
    let adopting = nodes.iter().map(|node| store.session_adopt(node, &["running"], 30));
    let adopted = futures_util::future::try_join_all(adopting).await.unwrap();
    let mut adopted: Vec<_> = adopted.into_iter().flatten().map(|session| session.id).collect();
    adopted.sort();
    assert_eq!(adopted, ids);
    assert!(store.hold_take(&nodes[0], "container").await.unwrap());
    assert!(!store.hold_take(&nodes[1], "container").await.unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_node_says_reaches_the_others_whole_and_in_order() {
    let fixture = Fixture::new(Some(crate::postgres::new_database().await)).await;
    let (one, mut own) = fixture.store.link().await.unwrap().unwrap();
    let (other, mut inbox) = fixture.store.link().await.unwrap().unwrap();
    let texts = ["é".repeat(30_000), "a b".into(), "a b".into(), "x".repeat(7900)];
    for text in &texts {
        one.say(text).await.unwrap();
    }
    for text in &texts {
        assert_eq!(inbox.next().await.as_ref(), Some(text));
    }
    other.say("reply").await.unwrap();
    assert_eq!(own.next().await.as_deref(), Some("reply"));
}
