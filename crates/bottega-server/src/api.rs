//! The HTTP API. A route and its entry in the OpenAPI document are registered together.

mod agents;
mod auth;
mod catalog;
mod console;
mod distribution;
mod environments;
mod error;
mod extract;
mod files;
mod messages;
mod models;
mod monitoring;
mod oversight;
mod paging;
mod sessions;
mod skills;
mod sse;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{Method, Uri};
use axum::routing::get;
use axum::{Json, Router, middleware};

use utoipa::OpenApi;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;

pub use oversight::show_activity;

use crate::{Error, Server};

type App = axum::extract::State<Arc<Server>>;
type Routes = OpenApiRouter<Arc<Server>>;

const MAX_JSON_BYTES: usize = 32 << 20;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Bottega",
        description = "Anthropic's Skills, Files, Messages and Managed Agents APIs, self-hosted. Every \
             failure is an `Error` with a status of 400 or more."
    ),
    security(("api_key" = []), ("bearer" = [])),
    components(schemas(error::ErrorBody))
)]
struct Description;

pub(crate) fn router(server: Arc<Server>) -> Router {
    let (api, mut description) =
        Routes::with_openapi(Description::openapi())
            .merge(skills::routes())
            .merge(files::routes())
            .merge(messages::routes())
            .merge(agents::routes())
            .merge(environments::routes())
            .merge(sessions::routes())
            .merge(models::routes())
            .merge(catalog::routes())
            .merge(distribution::routes())
            .merge(oversight::routes())
            .route_layer(middleware::from_fn_with_state(server.clone(), auth::authenticate))
            .merge(distribution::linked_routes().route_layer(middleware::from_fn_with_state(
                server.clone(),
                auth::authenticate_link,
            )))
            .split_for_parts();
    let components = description.components.get_or_insert_default();
    components.add_security_scheme(
        "api_key",
        SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new("x-api-key"))),
    );
    components.add_security_scheme(
        "bearer",
        SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build()),
    );
    let description = Arc::new(description);

    api.merge(console::routes(&server))
        .merge(monitoring::routes())
        .route("/openapi.json", get(async move || Json(description)))
        .fallback(no_such_route)
        .method_not_allowed_fallback(error::wrong_method)
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
        .layer(middleware::from_fn_with_state(server.clone(), monitoring::observe))
        .layer(middleware::from_fn(error::close_after_refusal))
        .layer(middleware::from_fn(error::identify_request))
        .with_state(server)
}

/// The hosted API's routes that Bottega lacks, and what each is called.
const UNSUPPORTED_ROUTES: [(&str, &str); 8] = [
    ("/v1/messages/batches", "message batches"),
    ("/v1/vaults", "vaults"),
    ("/v1/memory_stores", "memory stores"),
    ("/v1/deployment", "deployments"),
    ("/v1/webhooks", "webhooks"),
    ("/v1/dreams", "dreams"),
    ("/v1/tunnels", "tunnels"),
    ("/v1/complete", "text completions"),
];

async fn no_such_route(method: Method, uri: Uri) -> Error {
    let path = uri.path();
    match UNSUPPORTED_ROUTES.iter().find(|(prefix, _)| path.starts_with(prefix)) {
        Some((_, feature)) => Error::Unsupported((*feature).to_owned()),
        None if path.starts_with("/v1/environments/") && path.contains("/work") => {
            Error::Unsupported("self-hosted work queues".into())
        }
        None if path.starts_with("/v1/v1/") => {
            Error::Invalid("the base URL must not end in /v1".into())
        }
        None => bottega_store::Error::not_found("route", &format!("{method} {path}")).into(),
    }
}
