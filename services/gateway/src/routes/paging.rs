//! The query parameters of pages.

use actix_web::http::StatusCode;
use braid_accounts::{Kind, Record};
use braid_queries::{Error::BadCursor, MAX_LIMIT, Paging, shapes::Page};
use braid_replica::Sort;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::http::{Call, Problem, Reply};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    #[param(value_type = Option<u8>, minimum = 1, maximum = 100, default = 30)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Deserialize)]
struct SortQuery {
    sort: Option<Sort>,
}

/// Makes a page of items that were read one past the limit.
pub fn page<T: ToSchema>(
    items: impl Iterator<Item = T>,
    paging: &Paging,
    cursor: impl Fn(&T) -> String,
) -> Page<T> {
    let mut items: Vec<_> = items.collect();
    Page { next_cursor: paging.cut(&mut items).map(cursor), items }
}

impl<C> Call<C> {
    /// Sends a page of the open records of a kind.
    pub async fn send_records<T: ToSchema + serde::Serialize>(
        &self,
        kind: Kind,
        shape: impl Fn(Record) -> Option<T>,
    ) -> Reply {
        let paging = self.paging()?;
        if paging.cursor.as_ref().is_some_and(|id| hex::decode(id).is_err()) {
            return Err(BadCursor.into());
        }
        let mut records =
            self.commands().records(kind, paging.cursor.clone(), paging.limit + 1).await?;
        let next_cursor = paging.cut(&mut records).map(|last| last.id.clone());
        self.send_json(
            StatusCode::OK,
            &Page { items: records.into_iter().filter_map(shape).collect(), next_cursor },
        )
    }

    pub fn sort(&self, default: Sort, allowed: &[Sort]) -> Result<Sort, Problem> {
        match self.query::<SortQuery>()?.sort.unwrap_or(default) {
            sort if allowed.contains(&sort) => Ok(sort),
            _ => Err(Problem::malformed(
                "the query is wrong",
                format!("sort is one of {allowed:?}").to_lowercase(),
            )),
        }
    }

    pub fn paging(&self) -> Result<Paging, Problem> {
        let PageQuery { limit, cursor } = self.query()?;
        let limit = limit
            .as_ref()
            .map_or(Some(30), |limit| limit.parse().ok())
            .filter(|limit| (1..=MAX_LIMIT).contains(limit));
        let limit = limit.ok_or_else(|| {
            Problem::malformed("the query is wrong", "limit is a number from 1 to 100")
        })?;
        Ok(Paging { limit, cursor: cursor.filter(|cursor| !cursor.is_empty()) })
    }
}
