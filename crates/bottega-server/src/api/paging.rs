//! Lists in the API's two forms: by opaque cursor, and by identifier.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bottega_agent::conversation::text_of;
use bottega_store::{Cursor, Filter, Listed, Order, Page, Period, Time};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::extract::Query;
use crate::Error;
use crate::error::invalid;

const DEFAULT_LIMIT: usize = 20;

#[derive(Serialize, ToSchema)]
pub(super) struct List<T> {
    data: Vec<T>,
    /// In the dated shapes.
    #[serde(skip_serializing_if = "Option::is_none")]
    has_more: Option<bool>,
    #[serde(flatten)]
    cursor: Option<NextPage>,
    #[serde(flatten)]
    ends: Option<Ends>,
}

#[derive(Serialize, ToSchema)]
struct NextPage {
    /// The `page` that continues the list, or null at its end.
    next_page: Option<String>,
    /// In lists that can be paged backwards, the `page` before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    prev_page: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Ends {
    first_id: Option<String>,
    last_id: Option<String>,
}

/// Which fields say how a list goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Cursor,
    TwoWayCursor,
    CursorAndFlag,
    Ids,
    Both,
}

impl<T> List<T> {
    pub(super) fn new<I>(
        listed: Listed<I>,
        page: &Page,
        form: Form,
        id: impl Fn(&I) -> &str,
        show: impl Fn(I) -> T,
    ) -> Self {
        let [first_id, last_id] = [listed.items.first(), listed.items.last()]
            .map(|item| item.map(|item| id(item).to_owned()));
        let next =
            last_id.clone().filter(|_| listed.has_more || page.is_backwards()).map(Cursor::After);
        let has_previous =
            if page.is_backwards() { listed.has_more } else { page.cursor.is_some() };
        let previous = first_id
            .clone()
            .filter(|_| has_previous && form == Form::TwoWayCursor)
            .map(Cursor::Before);
        let [next_page, prev_page] =
            [next, previous].map(|cursor| Some(encode(page.order, &cursor?)));
        Self {
            has_more: (!matches!(form, Form::Cursor | Form::TwoWayCursor))
                .then_some(listed.has_more),
            cursor: (form != Form::Ids).then_some(NextPage { next_page, prev_page }),
            ends: matches!(form, Form::Ids | Form::Both).then_some(Ends { first_id, last_id }),
            data: listed.items.into_iter().map(show).collect(),
        }
    }
}

impl List<Value> {
    /// A page of items that are shown already, each beside its place in the list.
    pub(super) fn of(listed: Listed<(String, Value)>, page: &Page, form: Form) -> Self {
        Self::new(listed, page, form, |(place, _)| place, |(_, item)| item)
    }

    /// A page of a whole list, oldest first, whose items sort by their `id`.
    pub(super) fn cut(items: Vec<Value>, page: &Page) -> Self {
        let after = if let Some(Cursor::After(id)) = &page.cursor { id.as_str() } else { "" };
        let mut items: Vec<_> =
            items.into_iter().filter(|item| text_of(&item["id"]) > after).collect();
        let has_more = items.len() > page.limit;
        items.truncate(page.limit);
        Self::new(
            Listed { items, has_more },
            page,
            Form::Cursor,
            |item| text_of(&item["id"]),
            |item| item,
        )
    }
}

/// A cursor holds its list's order, so that it cannot be followed in another.
pub(super) fn encode(order: Order, cursor: &Cursor) -> String {
    let (side, id) = match cursor {
        Cursor::After(id) => ('a', id),
        Cursor::Before(id) => ('b', id),
    };
    format!("page_{}", BASE64_URL_SAFE_NO_PAD.encode(format!("{}{side}{id}", mark(order))))
}

fn decode(order: Order, text: &str) -> Option<Cursor> {
    let text =
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text.strip_prefix("page_")?).ok()?).ok()?;
    match text.strip_prefix(mark(order))?.split_at_checked(1)? {
        ("a", id) => Some(Cursor::After(id.to_owned())),
        ("b", id) => Some(Cursor::Before(id.to_owned())),
        _ => None,
    }
}

fn mark(order: Order) -> char {
    if order == Order::OldestFirst { 'o' } else { 'n' }
}

impl Query {
    /// The page that `limit` and `page` ask for.
    pub(super) fn page(&self, order: Order, max_limit: usize) -> Result<Page, Error> {
        self.page_of(DEFAULT_LIMIT, order, max_limit)
    }

    pub(super) fn page_of(
        &self,
        default_limit: usize,
        order: Order,
        max_limit: usize,
    ) -> Result<Page, Error> {
        let limit = match self.parsed("limit") {
            Ok(None) => default_limit,
            Ok(Some(limit)) if (1..=max_limit).contains(&limit) => limit,
            _ => return invalid(format!("limit: expected a whole number from 1 to {max_limit}")),
        };
        let refusal =
            || Error::Invalid("page: this is not a cursor of this list in this order".into());
        let cursor =
            self.get("page").map(|text| decode(order, text).ok_or_else(refusal)).transpose()?;
        Ok(Page { limit, order, cursor })
    }

    pub(super) fn order(&self, default: Order) -> Result<Order, Error> {
        match self.get("order") {
            None => Ok(default),
            Some("asc") => Ok(Order::OldestFirst),
            Some("desc") => Ok(Order::NewestFirst),
            Some(_) => invalid("order: expected `asc` or `desc`"),
        }
    }

    /// What `include_archived` and the bounds on `created_at` ask for.
    pub(super) fn filter(&self) -> Result<Filter, Error> {
        let created = self.period(|bound| format!("created_at[{bound}]"))?;
        Ok(Filter { include_archived: self.parsed("include_archived")?.unwrap_or(false), created })
    }

    /// `name` gives the parameter for each of `gt`, `gte`, `lt` and `lte`.
    pub(super) fn period(&self, name: fn(&str) -> String) -> Result<Period, Error> {
        let bound = |bound: &str| self.parsed::<Time>(&name(bound));
        let tick = Duration::from_micros(1);
        let from = bound("gt")?.map(|time| time.plus(tick)).max(bound("gte")?);
        let until =
            bound("lt")?.map(|time| time.minus(tick)).into_iter().chain(bound("lte")?).min();
        Ok(Period { from, until })
    }

    /// As [`Self::page`], with `after_id` and `before_id` where `form` has them.
    pub(super) fn page_in(
        &self,
        form: Form,
        order: Order,
        max_limit: usize,
    ) -> Result<Page, Error> {
        self.by_ids(form, self.page(order, max_limit)?)
    }

    pub(super) fn by_ids(&self, form: Form, page: Page) -> Result<Page, Error> {
        let cursor = match (self.get("after_id"), self.get("before_id"), &page.cursor) {
            (None, None, Some(_)) if form == Form::Ids => {
                return invalid("page: this list takes after_id and before_id");
            }
            (None, None, _) => return Ok(page),
            _ if form == Form::Cursor => {
                return invalid("after_id and before_id need the dated beta header; use page");
            }
            (Some(id), None, None) => Cursor::After(id.to_owned()),
            (None, Some(id), None) => Cursor::Before(id.to_owned()),
            _ => return invalid("give only one of page, after_id and before_id"),
        };
        Ok(Page { cursor: Some(cursor), ..page })
    }
}
