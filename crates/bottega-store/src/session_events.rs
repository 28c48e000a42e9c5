//! A session's log.

use serde_json::Value;

use crate::database::{Query, Row, Source, Transaction, query};
use crate::{Actor, Error, Listed, Page, Period, Session, Store, Time};

/// Who is shown an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Only the server, which needs it to rebuild the session.
    Nobody = 0,
    /// Those who follow its thread.
    Thread = 1,
    /// Those who follow its thread, and those who follow the session.
    Session = 2,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Its number in the session's log.
    pub place: u64,
    pub id: String,
    pub thread_id: String,
    pub audience: Audience,
    pub kind: String,
    /// None while it is queued.
    pub processed_at: Option<Time>,
    /// What its audience sees besides the above.
    pub fields: Value,
    /// What only the server sees.
    pub notes: Value,
}

impl Event {
    /// What a page of events goes on from.
    pub fn cursor(&self) -> String {
        padded(self.place)
    }
}

#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// Without one, the events for those who follow the session.
    pub thread_id: Option<String>,
    pub kinds: Vec<String>,
    pub processed: Period,
}

/// What a reader of a session's log needs to be up to date.
pub struct News {
    pub session: Session,
    pub events: Vec<Event>,
}

impl News {
    /// The row is read first, so the events are at least as new as its `updated_at`.
    pub(crate) async fn read(
        source: &impl Source,
        actor: &Actor,
        id: &str,
        from: u64,
    ) -> Result<Self, Error> {
        let session = crate::sessions::get(source, actor, id).await?;
        let select = select(actor, id).then(query!("AND place >= ? ORDER BY place", padded(from)));
        Ok(Self { session, events: source.all(select, read).await? })
    }
}

impl Store {
    /// The session and its log from the place `from` on. From 0, that is all it takes to rebuild
    /// it.
    pub async fn session_news(&self, actor: &Actor, id: &str, from: u64) -> Result<News, Error> {
        News::read(&self.database, actor, id, from).await
    }

    pub async fn event_list(
        &self,
        actor: &Actor,
        session_id: &str,
        filter: &EventFilter,
        page: &Page,
    ) -> Result<Listed<Event>, Error> {
        let least = if filter.thread_id.is_some() { Audience::Thread } else { Audience::Session };
        let select = select(actor, session_id)
            .and("audience >= ?", Some(least as i64))
            .and("thread_id = ?", filter.thread_id.as_ref())
            .and_among("kind", &filter.kinds);
        page.fetch(&self.database, filter.processed.apply(select, "processed_at"), "place", read)
            .await
    }
}

impl Transaction {
    pub(crate) async fn insert_event(&self, session_id: &str, event: &Event) -> Result<(), Error> {
        self.run(query!(
            "INSERT INTO session_events (session_id, place, id, thread_id, audience, kind,
             processed_at, fields, notes)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            session_id,
            event.cursor(),
            event.id,
            event.thread_id,
            event.audience as i64,
            event.kind,
            event.processed_at,
            event.fields,
            event.notes,
        ))
        .await
    }

    pub(crate) async fn mark_processed(
        &self,
        session_id: &str,
        place: u64,
        time: Time,
    ) -> Result<(), Error> {
        self.run(query!(
            "UPDATE session_events SET processed_at = ? WHERE session_id = ? AND place = ?",
            time,
            session_id,
            padded(place)
        ))
        .await
    }
}

fn padded(place: u64) -> String {
    format!("{place:012}")
}

fn select(actor: &Actor, session_id: &str) -> Query {
    query!(
        "SELECT CAST(place AS BIGINT), id, thread_id, audience, kind, processed_at, fields,
         notes FROM session_events
         WHERE session_id = (SELECT id FROM sessions WHERE id = ? AND workspace_id = ?)",
        session_id,
        actor.workspace_id,
    )
}

fn read(row: &mut Row) -> Result<Event, Error> {
    Ok(Event {
        place: row.take()?,
        id: row.take()?,
        thread_id: row.take()?,
        audience: match row.take::<i64>()? {
            2 => Audience::Session,
            1 => Audience::Thread,
            _ => Audience::Nobody,
        },
        kind: row.take()?,
        processed_at: row.take()?,
        fields: row.json()?,
        notes: row.json()?,
    })
}
