//! Server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use bottega_agent::conversation::text_of;
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};

use super::error::request_id;
use crate::Error;

/// Well within the patience of clients and of the proxies between.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Streams each event under the name of its type, without which Python clients drop it.
pub(super) fn respond(
    events: impl Stream<Item = Result<Value, Error>> + Send + 'static,
) -> Response {
    let frame = |event: &Value| {
        Event::default()
            .event(text_of(&event["type"]).replace(['\r', '\n'], ""))
            .data(event.to_string())
    };
    // The stream outlives the handler, and with that its knowledge of the request.
    let request_id = request_id();
    let frames = events.map(move |event| {
        let event = event.unwrap_or_else(|error| json!(error.body(request_id.clone())));
        Ok::<_, Infallible>(frame(&event))
    });
    let ping = KeepAlive::new().interval(KEEP_ALIVE).event(frame(&json!({"type": "ping"})));
    // The header keeps nginx from holding events back.
    ([("x-accel-buffering", "no")], Sse::new(frames).keep_alive(ping)).into_response()
}
