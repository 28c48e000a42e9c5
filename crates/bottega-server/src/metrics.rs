//! What a node counts, for Prometheus. No label is a client's own text, so their number is bounded.

use std::fs;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Server;

type RequestLabels = [(&'static str, String); 3];

pub(crate) struct Metrics {
    requests: Family<RequestLabels, Histogram, fn() -> Histogram>,
    pub leases_lost: Counter,
    pub sessions_adopted: Counter,
    pub checkpoint_bytes: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 4.0, 10))
            }),
            leases_lost: Counter::default(),
            sessions_adopted: Counter::default(),
            checkpoint_bytes: Counter::default(),
        }
    }
}

impl Metrics {
    pub(crate) fn count_request(&self, method: &str, route: &str, status: u16, time: Duration) {
        let labels =
            [("method", method.into()), ("route", route.into()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).observe(time.as_secs_f64());
    }
}

impl Server {
    pub(crate) fn render_metrics(&self) -> String {
        let metrics = &self.metrics;
        let census = self.sessions.census();
        let mut all = Registry::default();
        let own = all.sub_registry_with_prefix("bottega");
        let help = "Time until the response began";
        own.register("http_request_duration_seconds", help, metrics.requests.clone());
        for (name, help, counter) in [
            ("leases_lost", "Times that this node had to join again", &metrics.leases_lost),
            ("sessions_adopted", "Sessions taken over in mid-turn", &metrics.sessions_adopted),
            ("checkpoint_bytes", "Written to the bucket for workspaces", &metrics.checkpoint_bytes),
        ] {
            own.register(name, help, counter.clone());
        }
        let descriptors = fs::read_dir("/proc/self/fd").map_or(0, Iterator::count);
        for (name, help, value) in [
            ("turns_running", "Turns at work", self.capacity.running()),
            ("turns_waiting", "Turns in line", self.capacity.waiting()),
            ("sessions_held", "Sessions whose sandbox is on this node", census.held),
            ("session_streams", "Open event streams", census.streams),
            (
                "draining",
                "1 once the node has been told to stop",
                self.draining.is_cancelled().into(),
            ),
            ("open_descriptors", "The server's own", descriptors),
            ("resident_memory_bytes", "The server's own, without sandboxes", resident_bytes()),
        ] {
            own.register(name, help, ConstGauge::new(i64::try_from(value).unwrap_or(i64::MAX)));
        }
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &all);
        text
    }
}

fn resident_bytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    field.and_then(|field| field.trim().parse::<usize>().ok()).unwrap_or(0) << 10
}
