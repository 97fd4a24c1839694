//! No fraud rule's window crosses a multiple of six hours, so a flag that did would be two.

use std::time::Duration;

const PERIOD_SECONDS: u64 = 6 * 3600;

/// Waits, on the rare run that needs it, until the next two minutes are in one such period.
pub async fn within_one_period() {
    let left = PERIOD_SECONDS - braid_domain::now().unsigned_abs() % PERIOD_SECONDS;
    if left <= 120 {
        tokio::time::sleep(Duration::from_secs(left)).await;
    }
}
