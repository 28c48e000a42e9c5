use std::time::Duration;

use bottega_store::{
    Cursor, Error, NewFile, Order, Origin, Page, Purpose, Rules, SkillSource, Store, Time,
    VersionChoice,
};
use futures_util::future::join_all;

use crate::support::{Fixture, bundle, install_built_in, is_not_found};

crate::on_both_databases!(
    a_change_and_its_audit_row_stand_or_fall_together,
    other_workspaces_and_lesser_roles_are_kept_out,
    versions_made_at_once_all_land_and_the_newest_is_latest,
    pages_cover_own_skills_and_then_built_in_ones,
    built_in_skills_follow_the_release_and_are_read_only,
    files_expire_and_count_against_the_quota,
    a_replaced_bootstrap_key_stays_dead,
);

async fn a_change_and_its_audit_row_stand_or_fall_together(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let skill = fixture.skill(admin, "demo").await.unwrap();
    // This deletes the row before it finds that the version was the only one.
    let refused =
        store.version_delete(admin, &skill.id, &VersionChoice::Latest, Rules::Current).await;
    assert!(matches!(refused, Err(Error::Invalid(_))));

    let reopened = Store::open(&fixture.location).await.unwrap();
    assert_eq!(reopened.skill_get(admin, &skill.id).await.unwrap(), skill);
    let version = reopened.version_get(admin, &skill.id, &VersionChoice::Latest).await.unwrap();
    assert_eq!(version.digest, bundle("demo", "First").digest());

    store.skill_delete(admin, &skill.id, Rules::Current).await.unwrap();
    assert_eq!(
        fixture.activities().await,
        [
            "claude_skill_created",
            "skill_scanned",
            "platform_skill_version_created",
            "claude_skill_deleted"
        ]
    );
    assert_eq!(fixture.stored_blobs().await, 0);
}

async fn other_workspaces_and_lesser_roles_are_kept_out(fixture: Fixture) {
    let store = &fixture.store;
    let stranger = fixture.stranger().await;
    let user = fixture.user().await;
    let skill = fixture.skill(&fixture.admin, "demo").await.unwrap();
    let file = fixture.file(NewFile::default(), "x").await.unwrap();
    let pinned = VersionChoice::Id(skill.latest.clone().unwrap().0);
    assert!(is_not_found(&store.skill_get(&stranger, &skill.id).await));
    assert!(is_not_found(&store.version_get_many(&stranger, &[(&skill.id, pinned)]).await));
    assert!(is_not_found(&store.skill_delete(&stranger, &skill.id, Rules::Current).await));
    assert!(is_not_found(&store.file_delete(&stranger, &file.id).await));
    assert!(is_not_found(&store.skill_get(&user, "skill_\0").await));

    assert_eq!(store.skill_get(&user, &skill.id).await.unwrap(), skill);
    assert!(matches!(fixture.skill(&user, "mine").await, Err(Error::Forbidden { .. })));
    assert!(matches!(store.key_list(&user).await, Err(Error::Forbidden { .. })));
}

async fn versions_made_at_once_all_land_and_the_newest_is_latest(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let skill = fixture.skill(admin, "demo").await.unwrap();
    join_all((0..12).map(|_| fixture.version(&skill, "Again"))).await;
    let versions = store
        .version_list(admin, &skill.id, &Page::first(99, Order::NewestFirst))
        .await
        .unwrap()
        .items;
    assert_eq!(versions.len(), 13);
    assert!(versions.is_sorted_by(|later, earlier| later.created_at > earlier.created_at));

    let wanted =
        [(&*skill.id, VersionChoice::Latest), (&*skill.id, versions[5].number().as_str().into())];
    assert_eq!(
        store.version_get_many(admin, &wanted).await.unwrap(),
        [versions[0].clone(), versions[5].clone()]
    );
    store.version_delete(admin, &skill.id, &VersionChoice::Latest, Rules::Current).await.unwrap();
    assert_eq!(store.skill_get(admin, &skill.id).await.unwrap().latest.unwrap().0, versions[1].id);
}

async fn pages_cover_own_skills_and_then_built_in_ones(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    for name in ["pdf", "xlsx"] {
        install_built_in(store, &bundle(name, "")).await;
    }
    for name in ["a", "b", "c", "d"] {
        fixture.skill(admin, name).await.unwrap();
    }
    for (source, expected) in [
        (None, "d c b a xlsx pdf"),
        (Some(SkillSource::Custom), "d c b a"),
        (Some(SkillSource::BuiltIn), "xlsx pdf"),
    ] {
        for limit in 1..8 {
            let mut page = Page::first(limit, Order::NewestFirst);
            let mut names = Vec::new();
            loop {
                let listed = store.skill_list(admin, source, &page, Rules::Current).await.unwrap();
                page.cursor = Some(Cursor::After(listed.items.last().unwrap().id.clone()));
                names.extend(listed.items.into_iter().map(|skill| skill.name));
                if !listed.has_more {
                    break;
                }
            }
            assert_eq!(names.join(" "), expected);
        }
    }
}

async fn built_in_skills_follow_the_release_and_are_read_only(fixture: Fixture) {
    let store = &fixture.store;
    let stranger = fixture.stranger().await;
    for body in ["One", "One", "Two"] {
        install_built_in(store, &bundle("pdf", body)).await;
    }
    assert_eq!(
        store
            .version_list(&stranger, "pdf", &Page::first(9, Order::NewestFirst))
            .await
            .unwrap()
            .items
            .len(),
        2
    );
    let dated = store.version_get(&stranger, "pdf", &"20251013".into()).await.unwrap();
    assert_eq!(dated.digest, bundle("pdf", "Two").digest());
    assert!(matches!(
        store.skill_delete(&stranger, "pdf", Rules::Current).await,
        Err(Error::Invalid(_))
    ));
    assert!(is_not_found(&store.operator("built-in").await));
    assert_eq!(store.workspace_list(&stranger).await.unwrap().len(), 2);
}

async fn files_expire_and_count_against_the_quota(mut fixture: Fixture) {
    const DAY: Duration = Duration::from_hours(24);
    fixture.store = fixture.store.with_quota(10);
    let Fixture { store, admin, .. } = &fixture;
    let file = fixture
        .file(NewFile { lifetime: Some(DAY), ..NewFile::default() }, "123456")
        .await
        .unwrap();
    assert!(matches!(
        fixture.file(NewFile::default(), "123456").await,
        Err(Error::QuotaExceeded(10))
    ));

    store.file_sweep(Time::now().plus(2 * DAY)).await.unwrap();
    assert!(matches!(
        store.file_get(admin, &file.id).await.unwrap().content(),
        Err(Error::FileExpired(_))
    ));
    let kept = fixture.file(NewFile::default(), "123456").await.unwrap();
    store.file_sweep(Time::now().plus(40 * DAY)).await.unwrap();
    assert!(is_not_found(&store.file_get(admin, &file.id).await));

    // What a crash between a blob and its row leaves.
    std::mem::forget(store.blob_stage("orphan".into()).await.unwrap());
    store.blob_sweep(DAY).await.unwrap();
    assert_eq!(fixture.stored_blobs().await, 2);
    store.blob_sweep(Duration::ZERO).await.unwrap();
    assert_eq!(fixture.stored_blobs().await, 1);
    assert_eq!(store.blob_bytes(kept.content().unwrap()).await.unwrap(), "123456");
}

async fn a_replaced_bootstrap_key_stays_dead(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    for key in ["first", "second", "second"] {
        store.key_set_bootstrap(admin, key).await.unwrap();
    }
    assert!(store.key_set_bootstrap(admin, "first").await.is_err());
    assert!(store.authenticate("first", Purpose::Api, Origin::default()).await.unwrap().is_none());
    assert!(store.authenticate("second", Purpose::Api, Origin::default()).await.unwrap().is_some());
}
