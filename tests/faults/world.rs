//! What every scenario starts from and leaves behind: a healthy stack, two processes and their load.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use braid_tests::{Api, BackEnd, PASSWORD, Server, Site};
use serde_json::Value;
use tokio::{task::JoinSet, time::sleep};

use crate::{
    data,
    judge::Judge,
    load::Load,
    operations,
    stack::{Database, Stack},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Short,
    Full,
    Soak(u64),
}

pub struct World {
    pub form: Form,
    pub load: Arc<Load>,
    tasks: JoinSet<()>,
    pub servers: [Server; 2],
    /// The logs of the processes that were replaced.
    old_logs: Vec<String>,
    pub site: Site,
    pub stack: Stack,
}

impl Form {
    pub fn from_environment() -> Self {
        match (std::env::var("BRAID_SOAK_MINUTES"), std::env::var("BRAID_FAULTS").as_deref()) {
            (Ok(minutes), _) => Self::Soak(minutes.parse().expect("a whole number of minutes")),
            (_, Ok("full")) => Self::Full,
            (_, Ok("short") | Err(_)) => Self::Short,
            (_, Ok(other)) => panic!("BRAID_FAULTS is short or full, not {other}"),
        }
    }
}

impl World {
    pub async fn start(form: Form) -> Self {
        let started = Instant::now();
        rlimit::increase_nofile_limit(1 << 14).expect("room for many connections");
        let stack = Stack::start().await;
        // The stack is thrown away whole, so the site has no namespace to erase.
        let mut site = Site::new(BackEnd::Embedded).with("BRAID_CACHE_MIB", 64);
        site.env.extend(stack.settings.clone());
        let (users, pause, log) =
            if matches!(form, Form::Soak(_)) { (5000, 100, "info") } else { (200, 60, "debug") };
        let site = site.with("BRAID_LOG", log);
        let names = data::import(&site, users);
        let servers = [site.serve().await, site.serve().await];
        let targets = servers.each_ref().map(|server| Api::clone(server));
        let load = Load::new(targets, &names, Duration::from_millis(pause)).await;
        println!("set up in {:.1?}", started.elapsed());
        Self { form, tasks: load.start(), load, servers, old_logs: Vec::new(), site, stack }
    }

    pub fn judge(&self) -> &Judge {
        &self.load.judge
    }

    pub fn note_fault(&self) {
        self.judge().tally().faults += 1;
    }

    /// Prints a time and holds it to its bound. Only the full form may count on a quiet machine.
    #[track_caller]
    pub fn within(&self, what: &str, time: Duration, seconds: u64) {
        println!("  {what}: {time:.2?}");
        let slack = Duration::from_millis(if self.form == Form::Full { 500 } else { 10_000 });
        assert!(time <= Duration::from_secs(seconds) + slack, "{what}: over {seconds} s");
    }

    /// Waits until both processes are ready and every writer has got through.
    pub async fn healthy(&self) -> Duration {
        let (started, before) = (Instant::now(), self.load.acknowledged());
        for server in &self.servers {
            server.ready().await;
        }
        until("every writer gets through", async || {
            self.load.acknowledged().iter().zip(before).all(|(&now, before)| now > before)
        })
        .await;
        started.elapsed()
    }

    /// Kills a process, unless it has ended, and starts another in its place.
    pub async fn replace(&mut self, side: usize) {
        self.judge().tally().stopping = true;
        self.servers[side].process.kill().expect("the process is ours");
        let old = std::mem::replace(&mut self.servers[side], self.site.serve().await);
        self.old_logs.push(old.log());
        self.load.targets.lock().expect("the targets")[side] = Api::clone(&self.servers[side]);
    }

    /// Ends the time in which clients may go unanswered.
    pub async fn replaced(&self) {
        self.healthy().await;
        self.judge().tally().stopping = false;
    }

    /// Puts things right after a failed scenario, so that the rest can still be judged.
    pub async fn repair(&mut self) {
        for database in Database::ALL {
            self.stack.restore(database);
        }
        self.replace(0).await;
        self.replace(1).await;
        self.replaced().await;
    }

    /// Stops the load, audits the databases and the logs, and prints the totals.
    pub async fn finish(mut self) {
        self.load.stop();
        std::mem::take(&mut self.tasks).join_all().await;
        self.load.audit(&*self.site.with("BRAID_CACHE", "off").serve().await).await;
        let tally = std::mem::take(&mut *self.judge().tally());
        println!(
            "faults injected: {}, requests judged: {}, wrong answers: {}, writes acknowledged: {}, lost writes: {}",
            tally.faults,
            tally.judged,
            tally.wrong.len(),
            self.load.acknowledged().iter().sum::<usize>(),
            tally.lost_writes
        );
        self.old_logs.extend(self.servers.iter().map(Server::log));
        self.old_logs.iter().for_each(|log| operations::check_log(log, &self.secrets()));
        assert_eq!((tally.wrong.len(), tally.lost_writes), (0, 0), "wrong answers, lost writes");
    }

    /// What no log may hold.
    pub fn secrets(&self) -> Vec<String> {
        let tokens = self.load.writers.iter().filter_map(|writer| writer.user.token.clone());
        (Database::ALL.iter().map(|&database| self.stack.password(database)))
            .chain(tokens)
            .chain([self.stack.settings["BRAID_SECRET"].clone()])
            .chain([PASSWORD, "horse", "pwd=", "?id="].map(Into::into))
            .collect()
    }
}

/// Waits for something that must happen, and gives the time that it took.
pub async fn until(what: &str, mut happened: impl AsyncFnMut() -> bool) -> Duration {
    let started = Instant::now();
    while !happened().await {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        sleep(Duration::from_millis(50)).await;
    }
    started.elapsed()
}

/// The answer to a read, asked for again if a busy machine made a store miss its deadline.
pub async fn answer(server: &Api, path: &str) -> Value {
    let mut body = Value::Null;
    until(&format!("{path} is answered"), async || {
        let reply = server.get(path).await;
        reply.status != 503 && {
            body = reply.expect(200);
            true
        }
    })
    .await;
    body
}

/// A process's resident memory in MiB: `VmRSS` for now, `VmHWM` for its peak.
pub fn memory(server: &Server, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id()));
    let kib = status
        .expect("the process is alive")
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse::<u64>().ok());
    kib.expect("the field is there") >> 10
}
