//! Webhooks: what admins do with them.

mod address;
mod deliver;
mod lease;
mod send;

use std::{cmp::Reverse, time::Duration};

use braid_commands::{Actor, limits::require};
use braid_domain::{Invalid, is_web_address, now_micros};
use braid_queries::{Paging, cursor, shapes::Page};
use itertools::Itertools;
pub use send::Sender;
use tokio::{net::lookup_host, time::timeout};
use url::Url;

use crate::{
    Endpoint, Error, Letters, Progress, Result, Streams, Webhook, call, entries::KINDS, shapes,
    stable_id,
};

const MOST_WEBHOOKS: usize = 100;
const MOST_URL_BYTES: usize = 2048;
const RESOLVE_WITHIN: Duration = Duration::from_secs(2);

impl Streams {
    /// It gets every write of those kinds that begins after this returns.
    pub async fn add_webhook(
        &self,
        actor: &Actor,
        url: &str,
        kinds: Vec<String>,
    ) -> Result<shapes::Webhook> {
        let is_known = |wanted: &String| KINDS.iter().any(|kind| covers(wanted, kind));
        require(
            !kinds.is_empty() && kinds.iter().all(is_known),
            "kinds are some of account, post, vote and follow, or of their types, such as post.created",
        )?;
        self.check_url(url).await?;
        require(
            call!(self.store, endpoints())?.len() < MOST_WEBHOOKS,
            "a site has at most 100 webhooks",
        )?;
        let (id, kinds) = (stable_id("w", &rand::random::<[u64; 2]>()), kinds.into_iter().unique());
        let webhook =
            Webhook { id, created_at: now_micros(), url: url.into(), kinds: kinds.collect() };
        self.commands.log(actor, "create_webhook", &webhook.id, "").await?;
        let progress = Some(Progress::starting_at(call!(self.stores.journal.store, head())?));
        call!(self.store, add_webhook(new = webhook.clone(), progress))?;
        Ok(shapes::Webhook {
            secret: Some(self.sender.secret(&webhook)),
            ..shape(webhook, None, 0)
        })
    }

    pub async fn webhooks(&self, paging: Paging) -> Result<Page<shapes::Webhook>> {
        let after = paging.after::<(i64, String)>('w')?.map(Reverse);
        let key = |it: &Endpoint| Reverse((it.webhook.created_at, it.webhook.id.clone()));
        let all = call!(self.store, endpoints())?.into_iter().filter(|it| Some(key(it)) > after);
        let mut found = all.sorted_by_key(key).collect_vec();
        let next_cursor = paging.cut(&mut found).map(|last| cursor('w', &key(last).0));
        let head = call!(self.stores.journal.store, head())?.number;
        let items = found.into_iter().map(|it| shape(it.webhook, it.progress, head)).collect();
        Ok(Page { items, next_cursor })
    }

    pub async fn delete_webhook(&self, actor: &Actor, id: String) -> Result<()> {
        self.log_about_webhook(actor, "delete_webhook", &id).await?;
        call!(self.store, delete_webhook(id = id.clone()))?;
        Ok(self.delete_letters(Letters::Webhook(id)).await?)
    }

    /// Marks all of a webhook's dead letters for a retry.
    pub async fn retry_webhook(&self, actor: &Actor, id: String) -> Result<()> {
        self.log_about_webhook(actor, "retry_dead_letter", &id).await?;
        while call!(self.store, mark_letters(which = Letters::Webhook(id.clone())))? > 0 {}
        Ok(())
    }

    async fn log_about_webhook(&self, actor: &Actor, action: &'static str, id: &str) -> Result<()> {
        let all = call!(self.store, endpoints())?;
        all.iter().find(|it| it.webhook.id == id).ok_or(Error::NoWebhook)?;
        Ok(self.commands.log(actor, action, id, "").await?)
    }

    /// This only tells the admin early, since every try checks again. So a name need not resolve yet.
    async fn check_url(&self, text: &str) -> Result<()> {
        let url =
            Url::parse(text).ok().filter(|_| text.len() <= MOST_URL_BYTES && is_web_address(text));
        let url = url.ok_or(Invalid("a url is an http or https address of at most 2,048 bytes"))?;
        self.sender.reach.check_literal(&url)?;
        if let Some(name) = url.domain()
            && let Ok(Ok(found)) = timeout(RESOLVE_WITHIN, lookup_host((name, 0))).await
        {
            self.sender.reach.keep(found)?;
        }
        Ok(())
    }
}

/// Whether what was asked for is a type, or its family.
fn covers(wanted: &str, kind: &str) -> bool {
    wanted == kind || kind.split('.').next() == Some(wanted)
}

fn shape(webhook: Webhook, progress: Option<Progress>, head: u64) -> shapes::Webhook {
    let (Webhook { id, url, kinds, .. }, created_at) =
        (webhook.clone(), shapes::time(webhook.created_at));
    let backlog = progress.as_ref().map_or(0, |it| head.saturating_sub(it.done));
    let last_error = progress.and_then(|it| it.last_error);
    shapes::Webhook { id, url, kinds, created_at, backlog, last_error, secret: None }
}
