//! A node's own connection to PostgreSQL, for renewing its lease and talking to the other nodes.
//!
//! It is apart from the pool, so that no crowd of requests can cost a node its lease.

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio_postgres::{AsyncMessage, Client};
use tokio_util::task::AbortOnDropHandle;

use crate::database::{Database, postgres};
use crate::{Error, Node, Store};

/// A notification holds less than 8,000 bytes.
const PIECE_BYTES: usize = 7900;
const LAST_PIECE: &str = "last";

/// Dropping it closes the connection.
pub struct Link {
    client: Client,

    _connection: AbortOnDropHandle<()>,
}

/// What the other nodes say, in the order in which they said it. It ends with the connection.
pub struct Inbox {
    notifications: mpsc::UnboundedReceiver<tokio_postgres::Notification>,
    /// PostgreSQL's name for the link's connection.
    own_process: i32,
}

impl Store {
    /// None where there can be no other node.
    pub async fn link(&self) -> Result<Option<(Link, Inbox)>, Error> {
        let Database::Postgres(pool) = &self.database else { return Ok(None) };
        let (client, mut connection) = Box::pin(pool.connect()).await?;
        let (heard, notifications) = mpsc::unbounded_channel();
        let connection = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut messages = stream::poll_fn(|context| connection.poll_message(context));
            while let Some(Ok(message)) = messages.next().await {
                if let AsyncMessage::Notification(notification) = message {
                    let _ = heard.send(notification);
                }
            }
        }));
        // A renewal that a crash undoes only ends a lease early, so none need wait for the disk.
        client.batch_execute("SET synchronous_commit = off; LISTEN bottega").await?;
        let own_process = client.query_one("SELECT pg_backend_pid()", &[]).await?.try_get(0)?;
        Ok(Some((Link { client, _connection: connection }, Inbox { notifications, own_process })))
    }
}

impl Link {
    /// Fails with [`Error::LeaseLost`] if the lease has passed.
    pub async fn renew(&self, node: &Node) -> Result<(), Error> {
        let renewed = postgres::once(&self.client, &node.renewal(postgres::NOW)).await?;
        if renewed.is_empty() { Err(Error::LeaseLost) } else { Ok(()) }
    }

    /// Tells every node that is listening now. The text may have any length.
    pub async fn say(&self, mut text: &str) -> Result<(), Error> {
        let mut pieces = Vec::new();
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            // Numbered, since PostgreSQL drops a repeated payload.
            let label = if text.is_empty() { LAST_PIECE.into() } else { pieces.len().to_string() };
            pieces.push(format!("{label} {piece}"));
        }
        // One transaction's notifications arrive together, with no other's between them.
        let notify = "SELECT pg_notify('bottega', piece) FROM unnest($1) piece";
        let parameter = (&pieces as _, tokio_postgres::types::Type::TEXT_ARRAY);
        self.client.query_typed(notify, &[parameter]).await?;
        Ok(())
    }
}

impl Inbox {
    pub async fn next(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            let notification = self.notifications.recv().await?;
            if notification.process_id() != self.own_process
                && let Some((label, piece)) = notification.payload().split_once(' ')
            {
                text.push_str(piece);
                if label == LAST_PIECE {
                    return Some(text);
                }
            }
        }
    }
}
