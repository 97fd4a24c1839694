//! Inputs, counters, rejects and progress for bulk jobs.
