//! One suite for each store trait, run against both SQLite and the real database.
#![allow(clippy::unwrap_used)]

mod accounts;
mod contacts;
mod graph;
mod journal;
mod look_alikes;
mod posts;
mod streams;

/// Declares each named test twice, as `sqlite::NAME` and `real::NAME`.
///
/// The calling module has `async fn sqlite(&Path, &Namespace)` and `async fn real(&Namespace)`, which
/// each give an `Arc` of the store, and an `async fn NAME(store)` for each name. A test gets a prepared
/// store of its own, which is erased afterwards, pass or fail.
#[macro_export]
macro_rules! on_both_back_ends {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                let folder = tempfile::tempdir().unwrap();
                let store = super::sqlite(folder.path(), &braid_tests::namespace()).await;
                $crate::run(&*store, super::$test(store.clone())).await;
            })+
        }
        mod real {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                let store = super::real(&braid_tests::namespace()).await;
                $crate::run(&*store, super::$test(store.clone())).await;
            })+
        }
    };
}

pub async fn run(store: &(impl braid_store::Store + ?Sized), test: impl Future<Output = ()>) {
    use futures::FutureExt;
    store.prepare().await.expect("the store is prepared");
    let outcome = std::panic::AssertUnwindSafe(test).catch_unwind().await;
    store.erase().await.expect("the store is erased");
    if let Err(panic) = outcome {
        std::panic::resume_unwind(panic);
    }
}
