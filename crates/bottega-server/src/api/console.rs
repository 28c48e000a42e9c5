//! The web console: its files, and the routes that its pages need beyond the API.
//!
//! The pages call the API itself wherever it serves, with a cookie in place of a key. The routes
//! here are theirs alone, and so are not in the OpenAPI document.

mod assets;
mod chats;
pub(super) mod cookie;
mod markdown;
mod people;
mod remarks;
mod skills;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

use super::auth;
use crate::Server;

type Routes = Router<Arc<Server>>;

pub(super) fn routes(server: &Arc<Server>) -> Routes {
    let api = Routes::new()
        .route("/me", get(cookie::describe_caller))
        .route("/sign-out", post(cookie::sign_out))
        .route("/markdown", post(markdown::render_markdown))
        .merge(skills::routes())
        .merge(chats::routes())
        .merge(people::routes())
        .route_layer(middleware::from_fn_with_state(server.clone(), auth::authenticate))
        .route("/sign-in", post(cookie::sign_in));
    assets::routes().nest("/console/api", api)
}
