//! What every route shares: taking a request in, sending an answer out, and errors.

mod call;
mod callers;
pub mod limits;
mod observe;
mod problem;
mod reply;

use std::{cell::OnceCell, rc::Rc, sync::Arc, time::Duration};

use actix_web::HttpResponse;
use braid_queries::{Live, View};
use braid_replica::{CatchUp, Stage};
use braid_settings::ServeSettings;
pub use call::{Call, parameter};
pub use callers::{Admin, Anyone, Caller, InPerson, KeyOrAnyone, Moderator, bearer};
pub use observe::{Head, observe};
pub use problem::{Problem, ProblemBody};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};

use crate::{metrics::Metrics, service::Service};

pub type Reply = Result<HttpResponse, Problem>;

/// What all workers share.
pub struct Shared {
    pub service: Service,
    pub live: Arc<Live>,
    pub settings: ServeSettings,
    pub metrics: Metrics,
    /// One for each request that may be in progress.
    admissions: Arc<Semaphore>,
}

/// What one worker thread has.
pub struct Worker {
    pub shared: Arc<Shared>,
    /// With the cache off, it is started by the first read that needs the replica.
    catch_up: OnceCell<CatchUp>,
    log_budget: observe::LogBudget,
}

impl Shared {
    pub fn new(service: Service, live: Arc<Live>, settings: ServeSettings) -> Self {
        let admissions = Arc::new(Semaphore::new(settings.max_requests as usize));
        Self { metrics: Metrics::new(&service, live.clone()), service, live, settings, admissions }
    }
}

impl Worker {
    pub fn new(shared: Arc<Shared>) -> Rc<Self> {
        let worker =
            Self { shared, catch_up: OnceCell::new(), log_budget: observe::LogBudget::new() };
        if worker.shared.settings.cache {
            worker.catch_up();
        }
        Rc::new(worker)
    }

    /// A view that shows every write acknowledged before this call.
    async fn view(&self) -> View {
        let tables = if self.shared.settings.cache { self.catch_up().tables().await } else { None };
        self.shared.service.reader.view(tables)
    }

    /// The same on the replica, even with the cache off. Then it waits a while for one to be built.
    pub async fn replica_view(&self) -> View {
        let Shared { service: Service { replica, reader, .. }, settings, .. } = &*self.shared;
        replica.start();
        let until = Instant::now() + settings.deadline();
        while !settings.cache
            && replica.status().is_some_and(|it| it.stage != Stage::Ready)
            && Instant::now() < until
        {
            sleep(Duration::from_millis(20)).await;
        }
        reader.view(self.catch_up().tables().await)
    }

    fn catch_up(&self) -> &CatchUp {
        self.catch_up.get_or_init(|| CatchUp::start(self.shared.service.replica.clone()))
    }

    pub fn of(request: &actix_web::HttpRequest) -> &Rc<Self> {
        request.app_data().expect("every app is made with a worker")
    }
}
