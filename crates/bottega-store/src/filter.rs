//! What lists can be narrowed by.

use crate::Time;
use crate::database::{Query, query};

/// The moments from one to another, both included. Either end may be open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub from: Option<Time>,
    pub until: Option<Time>,
}

impl Period {
    pub(crate) fn apply(self, select: Query, column: &str) -> Query {
        select.and(&format!("{column} >= ?"), self.from).and(&format!("{column} <= ?"), self.until)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Filter {
    pub include_archived: bool,
    pub created: Period,
}

impl Filter {
    pub(crate) fn apply(self, select: Query, table: &str) -> Query {
        let select = self.created.apply(select, &format!("{table}.created_at"));
        if self.include_archived {
            select
        } else {
            select.then(query!(format!("AND {table}.archived_at IS NULL")))
        }
    }
}
