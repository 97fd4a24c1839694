//! Users' reports. Each keeps the text as it was, so an edit or a deletion hides nothing.

use braid_accounts::{Body, Kind, Record, RecordQuery, Report};
use braid_domain::{PostId, Profile, UserKey, is_blank};
use braid_queries::{Error::NoPost, FindPost, FindStanding, Intent, View};

use crate::{Commands, Result, limits};

/// How many of a user's latest reports a new one is compared with.
const RECENT: usize = 20;

pub enum Reported {
    Post(PostId),
    User(UserKey),
}

impl Commands {
    /// Gives the report's id. A block does not stand in its way, and a repeat of an open report files nothing.
    pub async fn report(
        &self,
        view: &View,
        me: &UserKey,
        subject: Reported,
        reason: String,
    ) -> Result<String> {
        limits::require(!is_blank(&reason), "a report needs a reason")?;
        limits::reason(&reason)?;
        let (name, post, text) = match subject {
            Reported::Post(id) => {
                let intent = Intent::TakeBack;
                if view.get(FindPost { id: id.clone(), user: me.clone(), intent }).await?.gone {
                    return Err(NoPost.into());
                }
                let post = self.stored_post(&id).await?.post;
                let (title, url) = (post.title.unwrap_or_default(), post.url.unwrap_or_default());
                let text = [("title", title), ("url", url), ("content", post.content)];
                (self.author(post.author.as_ref()).await?.map(|it| it.name), Some(id), text)
            }
            Reported::User(user) => {
                let Profile { name, display_name, bio, avatar_url, .. } =
                    self.stored_profile(&user).await?;
                (
                    Some(name),
                    None,
                    [("display_name", display_name), ("bio", bio), ("avatar_url", avatar_url)],
                )
            }
        };
        let text = text.into_iter().map(|(field, text)| (field.into(), text)).collect();
        let reporter = view.get(FindStanding(me.clone())).await?.name;
        let record = Record::new(Some(reporter), Body::Report(Report { reason, name, post, text }));
        let query = RecordQuery {
            kind: Kind::Report,
            owner: Some(me.clone()),
            before: None,
            limit: RECENT,
        };
        let recent =
            self.stores.accounts.call(|store| async move { store.records(query).await }).await?;
        if let Some(same) = recent.into_iter().find(|it| it.open && it.body == record.body) {
            return Ok(same.id);
        }
        let id = record.id.clone();
        self.add(vec![record]).await.map(|()| id)
    }
}
