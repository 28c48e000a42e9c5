//! Request counts and times, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;

pub(super) const MEDIA_TYPE: &str = "text/plain; version=0.0.4";
const NAME: &str = "bottega_http_request_duration_seconds";

/// A count and a total time for each set of labels.
#[derive(Default)]
pub(super) struct Metrics(Mutex<BTreeMap<String, (u64, Duration)>>);

impl Metrics {
    pub(super) fn render(&self) -> String {
        let mut text =
            format!("# HELP {NAME} Time until the response began.\n# TYPE {NAME} summary\n");
        for (labels, (count, time)) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter()
        {
            let _ = writeln!(
                text,
                "{NAME}_count{{{labels}}} {count}\n{NAME}_sum{{{labels}}} {}",
                time.as_secs_f64()
            );
        }
        text
    }
}

pub(super) async fn observe(
    State(metrics): State<Arc<Metrics>>,
    request: Request,
    next: Next,
) -> Response {
    let (started, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    // No label is the client's own text, so their number is bounded.
    let method = ["GET", "POST", "DELETE"]
        .into_iter()
        .find(|known| request.method() == known)
        .unwrap_or("other");
    let response = next.run(request).await;
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let labels =
        format!(r#"method="{method}",route="{route}",status="{}""#, response.status().as_u16());
    let mut series = metrics.0.lock().unwrap_or_else(PoisonError::into_inner);
    let (count, time) = series.entry(labels).or_default();
    *count += 1;
    *time += started.elapsed();
    response
}
