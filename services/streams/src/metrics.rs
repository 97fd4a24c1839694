//! What the streams add to `/metrics`.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use braid_dataflow::SECOND;
use braid_domain::now_micros;
use prometheus_client::metrics::counter::Counter;

#[derive(Default)]
pub struct Metrics {
    /// Those that this process was the first to store, so that they add up across processes.
    pub late_events: Counter,
    pub delivered: Counter,
    pub failed_tries: Counter,
    /// Of webhooks, and of late events.
    pub(crate) dead_letters: [AtomicI64; 2],
    /// 0 until the analysis has started.
    pub(crate) watermark: AtomicI64,
}

impl Metrics {
    /// How many seconds the watermark is behind the clock.
    pub fn watermark_lag(&self) -> i64 {
        let watermark = self.watermark.load(Relaxed);
        if watermark == 0 { 0 } else { (now_micros() - watermark) / SECOND }
    }

    pub fn dead_letters(&self) -> [(&'static str, i64); 2] {
        let [webhook, late] = self.dead_letters.each_ref().map(|count| count.load(Relaxed));
        [("webhook", webhook), ("late_event", late)]
    }
}
