//! The answers of the five task routes. Each is complete before its status is sent.

use std::cmp::Reverse;

use braid_domain::{CompactString, PostId, UserKey};
use braid_graph::Relation;
use braid_replica::{Listing, Number, Post, Sort, Text, User};
use futures::try_join;
use itertools::{Itertools, izip};

use super::{
    feed::{Origin, listed},
    people::find_active,
    shown::{Ancestors, Shown, ancestors},
};
use crate::{
    Page, Result, Source,
    answer::Output,
    json::{self, Digits, ListBuilder},
    shapes,
    viewer::{Viewer, Visibility},
};

/// A user with more followers than this has a finished timeline kept.
pub const TOP_USER_FOLLOWERS: u64 = 300;
const TIMELINE_LENGTH: usize = 30;
const COMMENTS_AT_ONCE: usize = 1000;
const NO_AVATAR: Text = Text(br##""#""##);

/// Task 1, for a user who has logged in or for nobody.
#[derive(Clone, Hash)]
pub struct TaskProfile(pub Option<UserKey>);

/// Task 2.
#[derive(Clone, Hash)]
pub struct TaskFollowers {
    pub id: CompactString,
}

/// Task 3.
#[derive(Clone, Hash)]
pub struct TaskComments {
    pub id: CompactString,
}

/// Tasks 4 and 5.
#[derive(Clone, Hash)]
pub struct TaskTimeline {
    pub id: CompactString,
}

impl Page for TaskProfile {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let number = self.0.as_ref().map(|key| source.user_number(key.as_str())).transpose()?;
        let user = find_active(source, number.flatten()).await?;
        to.json(
            &user
                .as_ref()
                .map_or(shapes::TaskProfile { name: "Unauthorized", profile: NO_AVATAR }, profile),
        )
    }
}

impl Page for TaskFollowers {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let number = number_of(source, &self.id)?;
        let followers = match try_join!(find_active(source, number), followers(source, number))? {
            (Some(_), followers) => followers,
            (None, _) => ListBuilder::new().finish()?,
        };
        to.json(&shapes::TaskFollowers { followers })
    }
}

impl Page for TaskComments {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let (mut comments, mut count, mut after) =
            (ListBuilder::new(), 0, None::<(_, CompactString)>);
        let (viewer, number) = (Viewer::of_tasks(), number_of(source, &self.id)?);
        if let Some((number, author)) = number.zip(find_active(source, number).await?)
            && viewer.lists(number, &author)
        {
            loop {
                let source = source.for_chunk();
                let (owner, from) = (
                    source.user_number(author.key)?,
                    after.as_ref().map(|(entry, id)| (*entry, id.as_str())),
                );
                let entries = source
                    .listed(
                        &[(Listing::Author, Vec::from_iter(owner))],
                        Sort::Top,
                        from,
                        COMMENTS_AT_ONCE,
                    )
                    .await?;
                let posts =
                    source.posts(&entries.iter().map(|entry| entry.post()).collect_vec()).await?;
                let is_comment = |post: &&Post| {
                    viewer.sees(None, Some(post)) == Visibility::Visible
                        && !PostId::is_submission(post.id)
                };
                for post in posts.iter().flatten().filter(is_comment) {
                    comments.push(count, &comment(post, author.name, post.content))?;
                    count += 1;
                }
                let Some((&entry, Some(last))) =
                    entries.iter().zip(&posts).nth(COMMENTS_AT_ONCE - 1)
                else {
                    break;
                };
                after = Some((entry, last.id.into()));
            }
        }
        to.json(&shapes::TaskComments { comments: comments.finish()? })
    }
}

impl Page for TaskTimeline {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let number = number_of(source, &self.id)?;
        let (user, followers, comments) = try_join!(
            find_active(source, number),
            followers(source, number),
            threads(source, number)
        )?;
        let Some(user) = user else {
            let profile = shapes::TaskProfile { name: &self.id, profile: NO_AVATAR };
            return to.json(&shapes::TaskTimeline {
                profile,
                followers: ListBuilder::new().finish()?,
                comments: Vec::new(),
            });
        };
        to.top_user = followers.length() > TOP_USER_FOLLOWERS;
        to.json(&shapes::TaskTimeline { profile: profile(&user), followers, comments })
    }
}

fn number_of(source: &impl Source, id: &str) -> Result<Option<Number>> {
    UserKey::parse(id).map_or(Ok(None), |key| source.user_number(key.as_str()))
}

/// By code point.
async fn followers(
    source: &impl Source,
    user: Option<Number>,
) -> Result<json::List<CompactString>> {
    let mut followers = ListBuilder::new();
    if let Some(user) = user {
        let viewer = Viewer::of_tasks();
        let add = |follower: &User<'_>| {
            // The task routes' viewer blocks nobody, so the number does not matter.
            if viewer.lists(0, follower) {
                followers.push(follower.name.into(), &profile(follower))?;
            }
            Ok(())
        };
        source.each_follower(user, add).await?;
    }
    Ok(followers.finish()?)
}

async fn threads(
    source: &impl Source,
    user: Option<Number>,
) -> Result<Vec<shapes::TaskThread<'_>>> {
    let Some(user) = user else { return Ok(Vec::new()) };
    let (viewer, following) =
        (Viewer::of_tasks(), source.neighbours(&[user], Relation::Following).await?);
    let lists = Origin::of(Listing::Author, following, Sort::Top);
    let (_, mut posts) = listed(source, &viewer, lists, None, TIMELINE_LENGTH).await?;
    // On the fan-out, a vote that is in progress can make a list disagree with its posts.
    posts.sort_by_key(|Shown { post, .. }| Reverse((post.ups, post.created_at, post.id)));
    let Ancestors([parents, grand_parents]) = ancestors(source, &viewer, &posts).await?;
    let threads = izip!(&posts, &parents, &grand_parents).map(|(post, parent, grand_parent)| {
        shapes::TaskThread {
            comment: shown_comment(post),
            parent: parent.as_ref().map(shown_comment),
            grand_parent: grand_parent.as_ref().map(shown_comment),
        }
    });
    Ok(threads.collect())
}

fn profile<'a>(user: &User<'a>) -> shapes::TaskProfile<'a> {
    shapes::TaskProfile { name: user.name, profile: user.avatar_url }
}

fn shown_comment<'a>(shown: &Shown<'a>) -> shapes::TaskComment<'a> {
    let nobody = if shown.is_visible() { "[deleted]" } else { "" };
    comment(
        &shown.post,
        shown.author.as_ref().map_or(nobody, |author| author.name),
        shown.content(),
    )
}

fn comment<'a>(post: &Post<'a>, uid: &'a str, content: Text<'a>) -> shapes::TaskComment<'a> {
    shapes::TaskComment {
        uid,
        cid: post.id,
        parent_id: post.parent_id.unwrap_or_default(),
        subreddit: post.community,
        timestamp: Digits(post.created_at),
        ups: post.ups,
        downs: post.downs,
        content,
    }
}
