//! How the kernel schedules the threads that serve requests.

/// Has Linux run this thread, once woken, when a core comes free and not at once. Otherwise each request
/// interrupts the proxy, client or database that shares the core, and neither side gets to work in batches.
/// A policy that the operator chose is kept.
#[cfg_attr(
    target_os = "linux",
    expect(unsafe_code, reason = "the standard library has no call for it")
)]
pub fn schedule_as_batch() {
    #[cfg(target_os = "linux")]
    // SAFETY: the struct is all integers, and the calls only read it. If they fail, nothing changes.
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}
