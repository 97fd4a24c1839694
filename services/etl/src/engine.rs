//! Runs queries, here or on a cluster, over tables that are Parquet files in a work folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ballista::prelude::{SessionConfigExt, SessionContextExt};
use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::UInt64Type;
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::error::DataFusionError::{self, ResourcesExhausted};
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::ScalarUDF;
use datafusion::prelude::{DataFrame, ParquetReadOptions, SessionConfig, SessionContext};
use tempfile::TempDir;
use url::Url;

use crate::address::{Address, address};
use crate::memory::{FEWEST_PARTITIONS, Memory, at_least};
use crate::work_folder::work_folder;
use crate::{part, tables::GROUP_ROWS, tweet};

const CLUSTER_PARTITIONS: usize = 16;

/// Where and in how much room the job runs.
#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    /// Run on the cluster with this scheduler, such as df://10.0.0.5:50050 [default: in this process]
    #[arg(long, value_name = "URL", value_parser = address)]
    pub scheduler: Option<Address>,
    /// Where the tables between steps go. A cluster's machines must all see it at this path
    /// [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
    #[command(flatten)]
    memory: Memory,
    /// How many pieces each step is cut into [default: one for each core, or 16 on a cluster]
    #[arg(long, value_name = "N", value_parser = at_least(FEWEST_PARTITIONS))]
    partitions: Option<usize>,
    /// Plain files are read side by side, in parts of about this size
    #[arg(long, value_name = "KIB", default_value_t = 32 << 10, value_parser = at_least(1))]
    pub part_kib: usize,
}

pub struct Engine {
    session: SessionContext,
    folder: TempDir,
    is_local: bool,
}

impl Engine {
    pub async fn start(args: &EngineArgs) -> Result<Self> {
        let folder = work_folder(args.work_dir.as_deref())?;
        let (config, partitions) = match args.scheduler {
            Some(_) => (cluster_config(), CLUSTER_PARTITIONS),
            None => (SessionConfig::new(), args.memory.partitions()),
        };
        let state = SessionStateBuilder::new_with_default_features()
            .with_config(configure(config, args.partitions.unwrap_or(partitions)))
            .with_runtime_env(args.memory.runtime(folder.path())?)
            .build();
        let session = match &args.scheduler {
            Some(scheduler) => {
                scheduler.reach().await?;
                SessionContext::remote_with_state(&format!("df://{scheduler}"), state).await?
            }
            None => SessionContext::new_with_state(state),
        };
        functions().into_iter().for_each(|function| session.register_udf(function));
        Ok(Self { session, folder, is_local: args.scheduler.is_none() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The one file of a table.
    pub fn file(&self, table: &str) -> PathBuf {
        self.path(&format!("{table}.parquet"))
    }

    /// Names a file, or a folder of them, for queries.
    pub async fn register(&self, table: &str, path: &Path) -> Result<()> {
        self.session.deregister_table(table)?;
        Ok(self.session.register_parquet(table, url(path)?, ParquetReadOptions::new()).await?)
    }

    /// Names a query, which is then worked out anew for each use.
    pub async fn view(&self, name: &str, sql: &str) -> Result<()> {
        self.session.register_table(name, self.query(sql).await?.into_view())?;
        Ok(())
    }

    pub async fn query(&self, sql: &str) -> Result<DataFrame> {
        Ok(self.session.sql(sql).await?)
    }

    /// Keeps a query's result as a table, and gives its number of rows.
    pub async fn make(&self, table: &str, sql: &str) -> Result<u64> {
        let file = self.file(table);
        // Hash joins are faster, but cannot spill.
        let mut counts = self.write(sql, &url(&file)?, self.is_local).await;
        let is_full = |error: &DataFusionError| matches!(error.find_root(), ResourcesExhausted(_));
        if counts.as_ref().is_err_and(is_full) {
            counts = self.write(sql, &url(&file)?, false).await;
        }
        let counts = counts?;
        self.register(table, &file).await?;
        Ok(counts
            .iter()
            .flat_map(|batch| batch.column(0).as_primitive::<UInt64Type>())
            .flatten()
            .sum())
    }

    async fn write(
        &self,
        sql: &str,
        url: &str,
        hash_joins: bool,
    ) -> Result<Vec<RecordBatch>, DataFusionError> {
        let (mut state, plan) = self.session.sql(sql).await?.into_parts();
        state.config_mut().options_mut().optimizer.prefer_hash_join = hash_joins;
        let one_file = DataFrameWriteOptions::new().with_single_file_output(true);
        let parquet = self.session.copied_table_options().parquet;
        DataFrame::new(state, plan).write_parquet(url, one_file, Some(parquet)).await
    }
}

/// Those that the queries call, beside DataFusion's own.
pub fn functions() -> [ScalarUDF; 2] {
    [part::function(), tweet::json_text()]
}

/// Only sorted joins. Ballista would choose hash joins by sizes that ignore the executors' memory.
fn cluster_config() -> SessionConfig {
    SessionConfig::new_with_ballista()
        // The adaptive planner can add stages for ever when one side of a join is empty.
        .with_ballista_adaptive_query_planner(false)
        .with_ballista_broadcast_join_threshold_bytes(0)
        // Zero would mean no limit.
        .with_ballista_hash_join_max_build_partition_bytes(1)
}

fn configure(mut config: SessionConfig, partitions: usize) -> SessionConfig {
    let options = config.options_mut();
    // The tables have no statistics for such filters to use.
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    // It would gather the few rows of `parts` into one batch, for one task.
    options.optimizer.enable_round_robin_repartition = false;
    // A slice of string views keeps all their text alive, and is spilled with all of it.
    options.sql_parser.map_string_types_to_utf8view = false;
    let parquet = &mut options.execution.parquet;
    parquet.schema_force_view_types = false;
    // These files are read once or twice, and whole.
    parquet.compression = Some("uncompressed".into());
    parquet.dictionary_enabled = Some(false);
    parquet.statistics_enabled = Some("none".into());
    parquet.max_row_group_size = GROUP_ROWS;
    config.with_target_partitions(partitions).with_batch_size(8192)
}

/// As a URL, a path's `*` or `[` is not taken for a pattern.
fn url(path: &Path) -> Result<String> {
    let url =
        if path.is_dir() { Url::from_directory_path(path) } else { Url::from_file_path(path) };
    Ok(url.ok().context("the work folder has no absolute path")?.into())
}
