//! Lists, a page at a time.

use crate::Error;
use crate::database::{Query, Row, Source, query};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// A place in a list, next to the item with this identifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cursor {
    After(String),
    Before(String),
}

#[derive(Clone, Debug)]
pub struct Page {
    pub limit: usize,
    pub order: Order,
    pub cursor: Option<Cursor>,
}

#[derive(Debug)]
pub struct Listed<T> {
    pub items: Vec<T>,
    /// Whether there is more in the cursor's direction.
    pub has_more: bool,
}

impl<T> Listed<T> {
    pub fn try_map<U, E>(self, convert: impl FnMut(T) -> Result<U, E>) -> Result<Listed<U>, E> {
        Ok(Listed {
            items: self.items.into_iter().map(convert).collect::<Result<_, _>>()?,
            has_more: self.has_more,
        })
    }
}

impl Page {
    pub fn first(limit: usize, order: Order) -> Self {
        Self { limit, order, cursor: None }
    }

    pub fn is_backwards(&self) -> bool {
        matches!(self.cursor, Some(Cursor::Before(_)))
    }

    /// Runs `select`, which ends in a `WHERE` clause, for this page of it as sorted by `column`.
    pub(crate) async fn fetch<T>(
        &self,
        source: &impl Source,
        select: Query,
        column: &str,
        read: fn(&mut Row) -> Result<T, Error>,
    ) -> Result<Listed<T>, Error> {
        let ascending = (self.order == Order::OldestFirst) != self.is_backwards();
        let (beyond, direction) = if ascending { ('>', "ASC") } else { ('<', "DESC") };
        let from = self.cursor.as_ref().map(|(Cursor::After(id) | Cursor::Before(id))| id);
        let select = select.and(&format!("{column} {beyond} ?"), from).then(query!(
            format!("ORDER BY {column} {direction} LIMIT ?"),
            (self.limit as u64).saturating_add(1)
        ));
        let mut items = source.all(select, read).await?;
        let has_more = items.len() > self.limit;
        items.truncate(self.limit);
        if self.is_backwards() {
            items.reverse();
        }
        Ok(Listed { items, has_more })
    }
}
