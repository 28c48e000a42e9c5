use std::time::Duration;

use bottega_store::{Actor, KeyTerms, Origin, Purpose, Role, Store, Time, generate_key};
use serde_json::json;

use crate::support::Fixture;

crate::on_both_databases!(
    a_link_signs_in_once_though_two_race,
    a_cookie_ends_when_its_key_does,
    chats_use_only_what_the_server_made,
);

async fn sign_in(store: &Store, secret: &str, purpose: Purpose) -> Option<String> {
    store.console_sign_in(secret, purpose, Origin::default()).await.unwrap()
}

async fn holder(store: &Store, cookie: &str) -> Option<Actor> {
    let bearer = store.authenticate(cookie, Purpose::Console, Origin::default()).await.unwrap();
    bearer.map(|bearer| bearer.actor)
}

async fn a_link_signs_in_once_though_two_race(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    store.user_create(admin, "analyst", Role::Author).await.unwrap();
    let link = store.console_link(admin, Some("analyst")).await.unwrap();
    let token = link.rsplit('/').next().unwrap();
    assert_eq!(sign_in(store, token, Purpose::Api).await, None);

    let (one, other) = tokio::join!(
        sign_in(store, token, Purpose::SignIn),
        sign_in(store, token, Purpose::SignIn)
    );
    let cookie = one.xor(other).unwrap();
    let actor = holder(store, &cookie).await.unwrap();
    assert_eq!(actor.role(), Role::Author);
    assert_eq!(store.console_names(&actor).await.unwrap(), ("analyst".into(), "default".into()));

    store.console_sign_out(&actor, &cookie).await.unwrap();
    assert!(holder(store, &cookie).await.is_none());
}

async fn a_cookie_ends_when_its_key_does(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let key = generate_key();
    let id = store.key_create(admin, KeyTerms::new("desk", Role::User), &key).await.unwrap().id;
    let cookie = sign_in(store, &key, Purpose::Api).await.unwrap();
    assert_eq!(holder(store, &cookie).await.unwrap().id(), id);
    store.key_revoke(admin, &id).await.unwrap();
    assert!(holder(store, &cookie).await.is_none());

    let key = generate_key();
    let end = Time::now().plus(Duration::from_secs(5));
    let terms = KeyTerms { expires_at: Some(end), ..KeyTerms::new("brief", Role::User) };
    store.key_create(admin, terms, &key).await.unwrap();
    let cookie = sign_in(store, &key, Purpose::Api).await.unwrap();
    tokio::time::sleep(end.since(Time::now()) + Duration::from_millis(10)).await;
    assert!(holder(store, &cookie).await.is_none());
}

async fn chats_use_only_what_the_server_made(fixture: Fixture) {
    let Fixture { store, admin, .. } = &fixture;
    let key = generate_key();
    store.key_create(admin, KeyTerms::new("desk", Role::Author), &key).await.unwrap();
    let author = holder(store, &sign_in(store, &key, Purpose::Api).await.unwrap()).await.unwrap();
    store.agent_create(&author, &json!({})).await.unwrap();
    store.agent_create(&fixture.stranger().await, &json!({})).await.unwrap();
    assert_eq!(store.console_chat_parts(&author).await.unwrap(), [None, None]);

    let agent = store.agent_create(admin, &json!({})).await.unwrap();
    assert_eq!(store.console_chat_parts(&author).await.unwrap(), [Some(agent.id), None]);
}
