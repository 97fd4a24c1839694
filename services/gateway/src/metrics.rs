//! What `/metrics` reports.

use std::{fmt, sync::Arc, time::Duration};

use braid_commands::Commands;
use braid_queries::{Live, Reader};
use braid_replica::{Replica, Stage};
use braid_streams::Streams;
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeLabelSet, EncodeMetric},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::service::Service;

pub struct Metrics {
    registry: Registry,
    requests: Family<Outcome, Counter>,
    seconds: Family<Route, Histogram>,
}

/// Both labels come from the route table, never from a request's own text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct Route {
    pub method: &'static str,
    pub route: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    method: &'static str,
    route: &'static str,
    status: u16,
}

impl Metrics {
    pub fn new(service: &Service, live: Arc<Live>) -> Self {
        let mut registry = Registry::with_prefix("braid");
        let requests = Family::<Outcome, Counter>::default();
        let seconds = Family::<Route, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_125, 4.0, 9))
        });
        registry.register("http_requests", "Requests answered", requests.clone());
        registry.register(
            "http_request_duration_seconds",
            "Time until an answer was ready",
            seconds.clone(),
        );
        registry.register_collector(Box::new(Readings {
            reader: service.reader.clone(),
            replica: service.replica.clone(),
            live,
            commands: service.commands.clone(),
            streams: service.streams.clone(),
            guards: service.guards.clone(),
        }));
        Self { registry, requests, seconds }
    }

    pub fn observe(&self, route: Route, status: u16, time: Duration) {
        self.requests
            .get_or_create(&Outcome { method: route.method, route: route.route, status })
            .inc();
        self.seconds.get_or_create(&route).observe(time.as_secs_f64());
    }

    pub fn text(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }
}

/// Figures that their owners keep, read when they are asked for.
struct Readings {
    reader: Arc<Reader>,
    replica: Arc<Replica>,
    live: Arc<Live>,
    commands: Arc<Commands>,
    streams: Arc<Streams>,
    guards: Vec<Arc<braid_store::Guard>>,
}

impl Readings {
    fn by_store<M: EncodeMetric>(
        &self,
        encoder: &mut DescriptorEncoder,
        [name, help]: [&str; 2],
        metric: impl Fn(&braid_store::Guard) -> M,
    ) -> fmt::Result {
        let mut family =
            encoder.encode_descriptor(name, help, None, metric(&self.guards[0]).metric_type())?;
        self.guards.iter().try_for_each(|guard| {
            metric(guard)
                .encode(family.encode_family(&[("store", guard.engine), ("role", guard.role)])?)
        })
    }
}

impl Collector for Readings {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let (stats, status) = (self.reader.cache_stats(), self.replica.status());
        let (position, bytes) = self.replica.position_and_bytes().unwrap_or_default();
        let streams = &self.streams.metrics;
        let gauge = |value: u64| ConstGauge::new(value.cast_signed());
        let single: [(&str, &str, &dyn EncodeMetric); _] = [
            ("cache_hits", "Pages found fresh.", &ConstCounter::new(stats.hits)),
            ("cache_misses", "Pages that had to be made.", &ConstCounter::new(stats.misses)),
            ("cache_evictions", "Pages dropped for room.", &ConstCounter::new(stats.evictions)),
            ("cache_bytes", "Memory held against the cache's budget.", &gauge(stats.bytes)),
            ("cache_entries", "Pages held.", &gauge(stats.entries)),
            (
                "replica_builds",
                "Builds begun.",
                &ConstCounter::new(status.map_or(0, |status| status.builds)),
            ),
            (
                "replica_stage_rows",
                "Rows that the present stage of a build has done.",
                &gauge(status.map_or(0, |status| status.rows)),
            ),
            ("replica_position", "The replica's place in the journal.", &gauge(position)),
            ("replica_bytes", "The replica's size on disk.", &gauge(bytes)),
            ("streams", "Open streams of live events.", &gauge(self.live.open_streams() as u64)),
            (
                "passwords_unwrapped",
                "Imported passwords still to be wrapped in Argon2id.",
                &gauge(self.commands.unwrapped_passwords()),
            ),
            (
                "watermark_lag_seconds",
                "How far the streams' watermark is behind the clock.",
                &ConstGauge::new(streams.watermark_lag()),
            ),
            ("late_events", "Events that came too late for their windows.", &streams.late_events),
            ("webhook_deliveries", "Messages that an endpoint took.", &streams.delivered),
            ("webhook_failures", "Tries that failed.", &streams.failed_tries),
        ];
        for (name, help, metric) in single {
            metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)?;
        }
        let help = "1 for the stage that the replica is at.";
        let mut stages =
            encoder.encode_descriptor("replica_stage", help, None, gauge(0).metric_type())?;
        for stage in Stage::ALL {
            let is_at = status.is_some_and(|status| status.stage == stage);
            gauge(is_at.into()).encode(stages.encode_family(&[("stage", stage.name())])?)?;
        }
        let help = "Dead letters that are stored, counted up to 100,000.";
        let mut letters =
            encoder.encode_descriptor("dead_letters", help, None, gauge(0).metric_type())?;
        for (kind, count) in streams.dead_letters() {
            ConstGauge::new(count).encode(letters.encode_family(&[("kind", kind)])?)?;
        }
        self.by_store(
            &mut encoder,
            ["store_up", "Whether the last ping was answered."],
            |guard| gauge(guard.is_up().into()),
        )?;
        self.by_store(
            &mut encoder,
            ["store_errors", "Calls that failed or were turned away."],
            |guard| guard.metrics.errors.clone(),
        )?;
        self.by_store(
            &mut encoder,
            ["store_call_duration_seconds", "Time taken by calls."],
            |guard| guard.metrics.seconds.clone(),
        )
    }
}

impl fmt::Debug for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Readings")
    }
}
