use bottega_store::{
    Audience, Cursor, Error, Event, EventFilter, Filter, NewFile, NewSession, Order, Page, Period,
    Rules, SessionChange, SessionFilter, SkillVersion, Time, new_id,
};
use serde_json::{Value, json};

use crate::nodes::join;
use crate::support::{Fixture, is_not_found};

crate::on_both_databases!(
    agents_and_environments_refuse_an_update_from_a_stale_base,
    sessions_keep_their_skills_and_files_until_the_last_is_deleted,
    a_change_to_the_log_lands_whole_or_not_at_all,
);

fn all() -> Page {
    Page::first(99, Order::OldestFirst)
}

pub(crate) async fn start(
    fixture: &Fixture,
    skills: &[SkillVersion],
    first: SessionChange,
) -> String {
    let Fixture { store, admin, .. } = fixture;
    let agent = store.agent_create(admin, &json!({})).await.unwrap();
    let environment = store.environment_create(admin, &json!({})).await.unwrap();
    let id = new_id("sesn");
    let new = NewSession { id: &id, agent: &agent, environment_id: &environment.id, skills };
    store
        .session_create(
            admin,
            new,
            SessionChange { setup: Some("{}".into()), status: "idle", ..first },
        )
        .await
        .unwrap();
    id
}

async fn agents_and_environments_refuse_an_update_from_a_stale_base(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let first = store.agent_create(admin, &json!(1)).await.unwrap();
    let second = store.agent_update(admin, &first, &json!(2)).await.unwrap();
    assert!(matches!(store.agent_update(admin, &first, &json!(3)).await, Err(Error::Conflict(_))));
    assert_eq!(
        store.agent_list_versions(admin, &first.id, &all()).await.unwrap().items,
        [first.clone(), second]
    );
    let archived = store.agent_archive(admin, &first.id).await.unwrap();
    assert_eq!(store.agent_archive(admin, &first.id).await.unwrap(), archived);
    assert!(store.agent_list(admin, &Filter::default(), &all()).await.unwrap().items.is_empty());
    let since = Filter {
        include_archived: true,
        created: Period { from: Some(first.created_at), until: None },
    };
    assert_eq!(store.agent_list(admin, &since, &all()).await.unwrap().items, [archived]);
    assert!(is_not_found(&store.agent_get(&fixture.stranger().await, &first.id, Some(1)).await));

    let first = store.environment_create(admin, &json!(1)).await.unwrap();
    let second = store.environment_update(admin, &first, &json!(2)).await.unwrap();
    assert!(matches!(
        store.environment_update(admin, &first, &json!(3)).await,
        Err(Error::Conflict(_))
    ));
    assert_eq!(
        store.environment_list(admin, &Filter::default(), &all()).await.unwrap().items,
        [second]
    );
    assert!(matches!(
        store.environment_archive(&fixture.user().await, &first.id).await,
        Err(Error::Forbidden { .. })
    ));
}

async fn sessions_keep_their_skills_and_files_until_the_last_is_deleted(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let skill = fixture.skill(admin, "demo").await.unwrap();
    let versions = [fixture.version(&skill, "Second").await];
    let (file, copy) = (fixture.file(NewFile::default(), "data").await.unwrap(), new_id("file"));
    let one = start(&fixture, &versions, SessionChange::default()).await;
    let copied_files = vec![(file.id.clone(), copy.clone())];
    let other =
        start(&fixture, &versions, SessionChange { copied_files, ..SessionChange::default() })
            .await;

    store.skill_delete(admin, &skill.id, Rules::Current).await.unwrap();
    store.file_delete(admin, &file.id).await.unwrap();
    let node = join(store).await;
    let delete = async |id| store.session_lock(&node, admin, id).await?.delete().await;
    delete(&one).await.unwrap();
    let session = store.session_get(admin, &other).await.unwrap();
    assert_eq!(store.session_skills(&session).await.unwrap(), versions);
    assert!(store.blob_bytes(&versions[0].blob).await.is_ok());
    assert_eq!(
        store
            .blob_bytes(store.file_get(admin, &copy).await.unwrap().content().unwrap())
            .await
            .unwrap(),
        "data"
    );
    assert!(matches!(
        store.environment_delete(admin, &session.environment_id).await,
        Err(Error::Conflict(_))
    ));

    delete(&other).await.unwrap();
    store.environment_delete(admin, &session.environment_id).await.unwrap();
    assert_eq!(fixture.stored_blobs().await, 0);
    // What a reader meets that found the version just before it went.
    let blob = &versions[0].blob;
    assert!(matches!(store.blob_stream(blob).await, Err(Error::DeletedMeanwhile)));
    assert!(matches!(
        store.blob_bytes_many(&[blob]).await.unwrap()[..],
        [Err(Error::DeletedMeanwhile)]
    ));
}

async fn a_change_to_the_log_lands_whole_or_not_at_all(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let event = |place: u64| Event {
        place,
        id: format!("sevt_{place}"),
        thread_id: format!("sthr_{}", place % 2),
        audience: [Audience::Nobody, Audience::Thread, Audience::Session]
            [usize::try_from(place % 3).unwrap()],
        kind: "user.message".into(),
        processed_at: None,
        fields: json!({"text": "a NUL: \0"}),
        notes: Value::Null,
    };
    let log: Vec<_> = (0..12).map(event).collect();
    let id =
        start(&fixture, &[], SessionChange { events: log.clone(), ..SessionChange::default() })
            .await;
    let colliding = SessionChange {
        events: vec![event(12), event(11)],
        status: "running",
        ..SessionChange::default()
    };
    let node = join(store).await;
    let change = async |change| {
        store.session_lock(&node, admin, &id).await?.commit(Some(change), None).await
    };
    assert!(change(colliding).await.is_err());
    let news = store.session_news(admin, &id, 0).await.unwrap();
    assert_eq!((news.events, &*news.session.status), (log.clone(), "idle"));
    assert_eq!(store.session_news(admin, &id, 10).await.unwrap().events, log[10..]);

    let before = Time::now();
    change(SessionChange { processed: vec![5], status: "running", ..SessionChange::default() })
        .await
        .unwrap();
    let places = async |filter: EventFilter, page: Page| -> Vec<_> {
        store
            .event_list(admin, &id, &filter, &page)
            .await
            .unwrap()
            .items
            .iter()
            .map(|event| event.place)
            .collect()
    };
    assert_eq!(
        places(
            EventFilter::default(),
            Page { cursor: Some(Cursor::After(log[2].cursor())), ..all() }
        )
        .await,
        [5, 8, 11]
    );
    assert_eq!(
        places(EventFilter { thread_id: Some("sthr_0".into()), ..EventFilter::default() }, all())
            .await,
        [2, 4, 8, 10]
    );
    assert_eq!(
        places(
            EventFilter {
                processed: Period { from: Some(before), until: None },
                ..EventFilter::default()
            },
            all()
        )
        .await,
        [5]
    );
    let running = SessionFilter {
        statuses: vec!["running".into()],
        agent_version: Some(1),
        ..SessionFilter::default()
    };
    assert_eq!(store.session_list(admin, &running, &all()).await.unwrap().items.len(), 1);
    assert!(is_not_found(&store.session_news(&fixture.stranger().await, &id, 0).await));
}
