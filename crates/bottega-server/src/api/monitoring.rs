//! What operators watch: health, readiness, metrics, and a line in the log for each request.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::App;
use super::error::request_id;
use crate::{Error, Server};

const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

pub(super) fn routes() -> Router<Arc<Server>> {
    let [health, readiness, metrics] = PROBES;
    Router::new()
        .route(health, get(async || Json(json!({"status": "ok"}))))
        .route(readiness, get(check_readiness))
        .route(metrics, get(show_metrics))
}

async fn check_readiness(State(server): App) -> Result<Json<Value>, Error> {
    server.check_ready().await?;
    Ok(Json(json!({"status": "ready"})))
}

async fn show_metrics(State(server): App) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, METRICS_TYPE)], server.render_metrics())
}

pub(super) async fn observe(State(server): App, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let method = ["GET", "POST", "DELETE"]
        .into_iter()
        .find(|known| request.method() == known)
        .unwrap_or("other");
    let response = next.run(request).await;
    // The route's pattern and not the path, since a link's path is a secret.
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let (status, time) = (response.status().as_u16(), started.elapsed());
    server.metrics.count_request(method, route, status, time);
    if !PROBES.contains(&route) {
        let workspace = response.headers().get("anthropic-workspace-id");
        tracing::info!(
            request.id = request_id(),
            http.method = method,
            http.route = route,
            http.status = status,
            workspace.id = workspace.and_then(|id| id.to_str().ok()),
            duration_seconds = time.as_secs_f64(),
            "request"
        );
    }
    response
}
