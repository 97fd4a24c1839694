//! Ballista's scheduler and executor. Its own programs will not do, because a plan carries only the
//! name of the function that reads the inputs.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::utils::default_session_builder;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::execution::FunctionRegistry;
use tracing_subscriber::EnvFilter;

use crate::address::{Address, CONNECT_SECONDS, address};
use crate::engine::functions;
use crate::memory::Memory;
use crate::work_folder::work_folder;

#[derive(clap::Args)]
pub struct SchedulerArgs {
    /// This machine's address, as executors reach it. Anyone who can reach it can run jobs
    #[arg(long = "listen", value_name = "IP:PORT", default_value = "127.0.0.1:50050", value_parser = own_address)]
    address: SocketAddr,
}

#[derive(clap::Args)]
pub struct ExecutorArgs {
    /// The scheduler to work for
    #[arg(long, value_name = "URL", default_value = "df://127.0.0.1:50050", value_parser = address)]
    scheduler: Address,
    /// This machine's address, as the others reach it. The next port is used too
    #[arg(long = "listen", value_name = "IP:PORT", default_value = "127.0.0.1:50051", value_parser = own_address)]
    address: SocketAddr,
    /// Where shuffled and spilled rows go; a local disk is best [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
    #[command(flatten)]
    memory: Memory,
}

pub async fn scheduler(SchedulerArgs { address }: SchedulerArgs) -> Result<()> {
    log();
    let config = SchedulerConfig {
        bind_host: host(address),
        external_host: host(address),
        bind_port: address.port(),
        override_session_builder: Some(Arc::new(|config| {
            let mut state = default_session_builder(config)?;
            for function in functions() {
                state.register_udf(Arc::new(function))?;
            }
            Ok(state)
        })),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let served = start_server(cluster, address, Arc::new(config)).await;
    served.with_context(|| format!("cannot serve on {address}"))
}

pub async fn executor(args: ExecutorArgs) -> Result<()> {
    log();
    let ours = functions().map(|function| (function.name().into(), Arc::new(function)));
    let mut functions = BallistaFunctionRegistry::default();
    functions.scalar_functions.extend(ours);
    let folder = work_folder(args.work_dir.as_deref())?;
    let runtime = args.memory.runtime(folder.path())?;
    let config = ExecutorProcessConfig {
        bind_host: host(args.address),
        external_host: Some(host(args.address)),
        port: args.address.port(),
        grpc_port: args.address.port() + 1,
        scheduler_host: args.scheduler.host,
        scheduler_port: args.scheduler.port,
        scheduler_connect_timeout_seconds: CONNECT_SECONDS,
        vcores: args.memory.partitions(),
        // With a size, Ballista would put a pool of its own in the place of this one.
        memory_pool_size: Some(0),
        override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
        work_dir: Some(folder.path().to_str().context("--work-dir must be UTF-8")?.into()),
        override_function_registry: Some(Arc::new(functions)),
        ..ExecutorProcessConfig::default()
    };
    let served = start_executor_process(Arc::new(config)).await;
    served.with_context(|| format!("cannot serve on {}", args.address))
}

fn own_address(text: &str) -> Result<SocketAddr> {
    let address: SocketAddr = text.parse()?;
    ensure!(
        !address.ip().is_unspecified(),
        "others are told this address, so it must be a real one"
    );
    ensure!((1..u16::MAX).contains(&address.port()), "give a port from 1 to 65534");
    Ok(address)
}

/// The address as the host of a URL.
fn host(address: SocketAddr) -> String {
    if address.is_ipv6() { format!("[{}]", address.ip()) } else { address.ip().to_string() }
}

fn log() {
    let levels = EnvFilter::try_from_default_env().unwrap_or_else(|_| "info".into());
    tracing_subscriber::fmt().json().with_env_filter(levels).with_writer(std::io::stderr).init();
}
