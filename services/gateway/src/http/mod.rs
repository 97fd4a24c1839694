//! What every route shares: taking a request in, sending an answer out, and errors.

mod observe;
mod problem;
mod reply;
mod visit;

use std::{rc::Rc, sync::Arc};

use actix_web::HttpResponse;
use braid_cache::Follower;
use braid_settings::ServeSettings;
pub use observe::{RouteName, observe};
pub use problem::{Problem, ProblemBody};
use tokio::sync::Semaphore;
pub use visit::{Visit, bearer};

use crate::{metrics::Metrics, service::Service};

pub type Reply = Result<HttpResponse, Problem>;

/// What all workers share.
pub struct Shared {
    pub service: Service,
    pub settings: ServeSettings,
    pub metrics: Metrics,
    /// One for each request that may be in progress.
    admissions: Arc<Semaphore>,
}

/// What one worker thread has.
pub struct Worker {
    pub shared: Arc<Shared>,
    follower: Follower,
    log_budget: observe::LogBudget,
}

impl Shared {
    pub fn new(service: Service, settings: ServeSettings) -> Self {
        let admissions = Arc::new(Semaphore::new(settings.max_requests as usize));
        Self { metrics: Metrics::new(&service), service, settings, admissions }
    }
}

impl Worker {
    pub fn new(shared: Arc<Shared>, follower: Follower) -> Rc<Self> {
        Rc::new(Self { shared, follower, log_budget: observe::LogBudget::new() })
    }

    pub fn of(request: &actix_web::HttpRequest) -> &Rc<Self> {
        request.app_data().expect("every app is made with a worker")
    }
}
