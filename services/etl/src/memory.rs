//! The memory limit, for the one process and for an executor alike.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use clap::builder::RangedU64ValueParser;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};

/// With one, DataFusion plans only hash joins, which cannot spill.
pub const FEWEST_PARTITIONS: usize = 2;
const MIB_PER_PARTITION: usize = 64;
/// This is what bounds a merge, since the pool does not.
const SPILLS_MERGED_AT_ONCE: usize = 8;
/// The starts of the names of consumers that cannot spill, and hold only a few batches.
const BUFFERS: [&str; 3] = ["ExternalSorterMerge", "SortPreservingMerge", "ParquetSink"];

#[derive(clap::Args)]
pub struct Memory {
    /// The memory for this process's sorts, joins and counts, past which they spill to disk
    #[arg(long, value_name = "MIB", default_value_t = 512, value_parser = at_least(FEWEST_PARTITIONS * MIB_PER_PARTITION))]
    memory_mib: usize,
}

impl Memory {
    /// One for each core, or as many as there is memory for.
    pub fn partitions(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        cores.clamp(FEWEST_PARTITIONS, self.memory_mib / MIB_PER_PARTITION)
    }

    pub fn runtime(&self, spill_folder: &Path) -> Result<Arc<RuntimeEnv>> {
        RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(Pool(FairSpillPool::new(self.memory_mib << 20))))
            .with_temp_file_path(spill_folder)
            .with_max_temp_directory_size(u64::MAX)
            .with_max_spill_merge_fan_in(SPILLS_MERGED_AT_ONCE)
            .build_arc()
    }
}

pub fn at_least(least: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least as u64..=u32::MAX.into())
}

/// In DataFusion's own pool, sorts can take everything, and the query then fails for want of a
/// buffer to merge them in. So this one leaves buffers out, and gives a sort its first batch.
#[derive(Debug)]
struct Pool(FairSpillPool);

fn is_counted(reservation: &MemoryReservation) -> bool {
    !BUFFERS.iter().any(|start| reservation.consumer().name().starts_with(start))
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.0.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.0.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        if is_counted(reservation) {
            self.0.grow(reservation, bytes);
        }
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        if is_counted(reservation) {
            self.0.shrink(reservation, bytes);
        }
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let is_first_batch =
            reservation.size() == 0 && reservation.consumer().name().starts_with("ExternalSorter[");
        if is_counted(reservation) && !is_first_batch {
            return self.0.try_grow(reservation, bytes);
        }
        self.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.0.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.0.memory_limit()
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_pool_refuses_joins_and_growing_sorts_but_no_merge() {
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool(FairSpillPool::new(100)));
        let consumer = |name: &str, spills| {
            MemoryConsumer::new(format!("{name}[0]")).with_can_spill(spills).register(&pool)
        };
        let (join, sort) = (consumer("HashJoinInput", false), consumer("ExternalSorter", true));
        let merge = consumer("SortPreservingMergeExec", false);
        let granted = [(&join, 100), (&join, 1), (&sort, 5), (&sort, 1), (&merge, 50)]
            .map(|(reservation, bytes)| reservation.try_grow(bytes).is_ok());
        assert_eq!(granted, [true, false, true, false, true]);
        drop((join, sort, merge));
        assert_eq!(pool.reserved(), 0);
    }
}
