//! Posts and users in the shapes of `/v1`.

use braid_graph::Relation;
use braid_replica::{Html, Number, Text, User};
use futures::try_join;
use itertools::{Itertools, izip};

use super::{
    feed::lead_to_replies,
    shown::{Ancestors, Shown, ancestors, gather},
};
use crate::{
    Result, Source,
    json::Time,
    shapes,
    viewer::{Viewer, Visibility},
};

/// Those whom the viewer follows, sorted, or `None` when signed out.
pub struct Followed(Option<Vec<Number>>);

impl Followed {
    pub async fn by(source: &impl Source, viewer: &Viewer) -> Result<Self> {
        let mut followed = source.neighbours(viewer.number.as_slice(), Relation::Following).await?;
        followed.sort();
        Ok(Self(viewer.number.map(|_| followed)))
    }

    pub fn shape<'a>(&self, number: Number, user: &User<'a>) -> shapes::ListedUser<'a> {
        listed_user(user, self.0.as_ref().map(|followed| followed.binary_search(&number).is_ok()))
    }
}

pub fn listed_user<'a>(user: &User<'a>, followed_by_me: Option<bool>) -> shapes::ListedUser<'a> {
    shapes::ListedUser { author: author(user), bio: user.bio, followed_by_me }
}

fn author<'a>(&User { id, name, display_name, avatar_url, .. }: &User<'a>) -> shapes::Author<'a> {
    shapes::Author { id, name, display_name, avatar_url }
}

/// Adds what a post does not hold itself: its number of replies, and the viewer's vote.
pub async fn shaped<'a: 'b, 'b>(
    source: &impl Source,
    viewer: &Viewer,
    posts: impl Iterator<Item = &'b Shown<'a>>,
) -> Result<impl Iterator<Item = shapes::Post<'a>>> {
    let posts = gather(posts);
    let numbers = posts.iter().map(|shown| shown.number).collect_vec();
    let votes = async {
        match viewer.number {
            Some(viewer) => source.votes(viewer, &numbers).await,
            None => Ok(Vec::new()),
        }
    };
    let (counts, votes) = try_join!(reply_counts(source, &numbers), votes)?;
    let mut votes = votes.into_iter();
    Ok(posts.into_iter().zip(counts).map(move |(shown @ Shown { post, .. }, reply_count)| {
        let visible = shown.is_readable().then_some(post);
        let extras = visible.map(|post| post.extras()).unwrap_or_default();
        shapes::Post {
            author: shown.author.as_ref().map(author),
            id: post.id,
            parent_id: post.parent_id,
            community: Some(post.community).filter(|name| !name.is_empty()),
            created_at: Time(post.created_at),
            edited_at: visible.and_then(|post| post.edited_at).filter(|&time| time != 0).map(Time),
            ups: post.ups,
            downs: post.downs,
            content: shown.content(),
            content_html: visible.map_or(Html::Rendered(Text::EMPTY), |post| post.html()),
            title: extras.title,
            url: extras.url,
            reply_count,
            deleted: shown.is(Visibility::Deleted),
            hidden: shown.is(Visibility::Hidden),
            removed: shown.is(Visibility::Removed),
            locked: if visible.is_some() { extras.locked } else { post.extras().locked },
            my_vote: votes.next(),
        }
    }))
}

/// The same, each with its parent and grandparent.
pub async fn with_ancestors<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    posts: &[Shown<'a>],
) -> Result<Vec<shapes::TimelinePost<'a>>> {
    let Ancestors([parents, grand_parents]) = ancestors(source, viewer, posts).await?;
    let threads = izip!(posts, &parents, &grand_parents);
    let all = threads.clone().flat_map(|(post, parent, grand_parent)| {
        [Some(post), parent.as_ref(), grand_parent.as_ref()]
    });
    let mut shaped = shaped(source, viewer, all.flatten()).await?;
    Ok(gather(threads.map_while(|(_, parent, grand_parent)| {
        Some(shapes::TimelinePost {
            post: shaped.next()?,
            parent: parent.as_ref().and_then(|_| shaped.next()),
            grand_parent: grand_parent.as_ref().and_then(|_| shaped.next()),
        })
    })))
}

/// Counts the replies that each post's list shows: the live ones, and deleted ones with replies.
async fn reply_counts(source: &impl Source, posts: &[Number]) -> Result<Vec<u64>> {
    let tallies = source.tallies(posts).await?;
    let deleted = tallies.iter().flat_map(|tally| tally.deleted.iter().copied());
    let mut needed = lead_to_replies(source, deleted).await?.into_iter();
    let mut count_needed = |deleted| needed.by_ref().take(deleted).map(u64::from).sum::<u64>();
    Ok(tallies.iter().map(|tally| tally.live + count_needed(tally.deleted.len())).collect())
}
