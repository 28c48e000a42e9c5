//! `/v1/models`

use axum::Json;
use axum::extract::State;
use bottega_store::{Cursor, Listed, Order};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Path, Query};
use super::paging::{Form, List};
use super::{App, Routes};
use crate::Error;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_models)).routes(routes!(find_model))
}

#[derive(Serialize, ToSchema)]
struct Model {
    id: String,
    r#type: &'static str,
    display_name: String,
    /// Always the start of 1970, which the API uses for an unknown date.
    created_at: &'static str,
    lifecycle: &'static str,
}

impl From<String> for Model {
    fn from(id: String) -> Self {
        Self {
            display_name: id.clone(),
            id,
            r#type: "model",
            created_at: "1970-01-01T00:00:00Z",
            lifecycle: "active",
        }
    }
}

/// List the models that a request can name.
#[utoipa::path(
    get, path = "/v1/models", tag = "Models",
    params(
        ("limit" = Option<u32>, Query),
        ("after_id" = Option<String>, Query),
        ("before_id" = Option<String>, Query),
    ),
    responses((status = OK, body = List<Model>)),
)]
async fn list_models(State(server): App, query: Query) -> Result<Json<List<Model>>, Error> {
    let page = query.page_in(Form::Ids, Order::NewestFirst, 1000)?;
    let mut names = server.models.names().await;
    if page.is_backwards() {
        names.reverse();
    }
    if let Some(Cursor::After(id) | Cursor::Before(id)) = &page.cursor {
        names = names.into_iter().skip_while(|name| name != id).skip(1).collect();
    }
    let has_more = names.len() > page.limit;
    names.truncate(page.limit);
    if page.is_backwards() {
        names.reverse();
    }
    Ok(Json(List::new(
        Listed { items: names, has_more },
        &page,
        Form::Ids,
        String::as_str,
        Model::from,
    )))
}

/// Get one of the listed models.
#[utoipa::path(
    get, path = "/v1/models/{model_id}", tag = "Models",
    params(("model_id" = String, Path)),
    responses((status = OK, body = Model)),
)]
async fn find_model(State(server): App, Path(id): Path<String>) -> Result<Json<Model>, Error> {
    if server.models.names().await.contains(&id) {
        Ok(Json(id.into()))
    } else {
        Err(bottega_store::Error::not_found("model", &id).into())
    }
}
