//! From posts' numbers to the posts as a viewer may see them, with their authors and ancestors.

use braid_domain::PostId;
use braid_replica::{Number, Post, Text, User};
use foldhash::HashSet;
use itertools::Itertools;

use crate::{
    Result, Source,
    viewer::{Viewer, Visibility},
};

/// A post that has been judged for a viewer. Only this module makes one.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub number: Number,
    pub post: Post<'a>,
    /// `None` for a post by nobody, or one that is not readable.
    pub author: Option<User<'a>>,
    visibility: Visibility,
    is_readable: bool,
}

/// For each of some posts in turn, its parent and its grandparent, where they exist.
pub struct Ancestors<'a>(pub [Vec<Option<Shown<'a>>>; 2]);

impl<'a> Shown<'a> {
    /// It counts as hidden until it is judged.
    fn unjudged(number: Number, post: Post<'a>) -> Self {
        Self { number, post, author: None, visibility: Visibility::Hidden, is_readable: false }
    }

    pub fn is(&self, visibility: Visibility) -> bool {
        self.visibility == visibility
    }

    pub fn is_visible(&self) -> bool {
        self.is(Visibility::Visible)
    }

    /// Whether its text may be shown: it is visible, or it is removed and the viewer is a moderator.
    pub fn is_readable(&self) -> bool {
        self.is_readable
    }

    pub fn content(&self) -> Text<'a> {
        if self.is_readable { self.post.content } else { Text::EMPTY }
    }
}

/// For each number in turn, the post if it is stored, visible or not.
pub async fn find_posts<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    numbers: impl IntoIterator<Item = Option<Number>, IntoIter: Clone>,
) -> Result<Vec<Option<Shown<'a>>>> {
    let mut found = read_posts(source, numbers).await?;
    judge(source, viewer, [&mut found]).await.map(|()| found)
}

pub async fn find_post<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    id: &str,
) -> Result<Option<Shown<'a>>> {
    Ok(find_posts(source, viewer, [source.post_number(id)?]).await?.pop().flatten())
}

/// The same for a post that the source may not have yet.
pub async fn show_post<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    number: Number,
    post: Post<'a>,
) -> Result<Option<Shown<'a>>> {
    let mut found = [Some(Shown::unjudged(number, post))];
    judge(source, viewer, [&mut found]).await.map(|()| found[0])
}

/// Reads one batch for each generation, and one for their authors.
pub async fn ancestors<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    posts: &[Shown<'a>],
) -> Result<Ancestors<'a>> {
    let mut parents = read_parents(source, viewer, posts.iter().map(Some)).await?;
    let mut grand_parents =
        read_parents(source, viewer, parents.iter().map(Option::as_ref)).await?;
    judge(source, viewer, [&mut parents, &mut grand_parents]).await?;
    Ok(Ancestors([parents, grand_parents]))
}

/// Up to `most` of a post's ancestors, nearest first. Imported parents can form a loop, which ends them.
pub async fn lineage<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    post: &Shown<'a>,
    most: usize,
) -> Result<Vec<Shown<'a>>> {
    let (mut found, mut seen, mut last) = (Vec::new(), HashSet::from_iter([post.number]), *post);
    while found.len() < most
        && let Some(parent) = read_parents(source, viewer, [Some(&last)].into_iter()).await?[0]
        && seen.insert(parent.number)
    {
        found.push(Some(parent));
        last = parent;
    }
    judge(source, viewer, [&mut found]).await?;
    Ok(found.into_iter().flatten().collect())
}

async fn read_parents<'a: 'b, 'b>(
    source: &'a impl Source,
    viewer: &Viewer,
    posts: impl Iterator<Item = Option<&'b Shown<'a>>>,
) -> Result<Vec<Option<Shown<'a>>>> {
    let is_wanted = |id: &&str| !(viewer.comments_only && PostId::is_submission(id));
    let reply =
        |shown: Option<&Shown<'a>>| Some((shown?.number, shown?.post.parent_id.filter(is_wanted)?));
    let replies = posts.map(reply).collect_vec();
    let mut found = source.parents(&gather(replies.iter().flatten().copied()))?.into_iter();
    let numbers = replies.iter().map(|reply| reply.and_then(|_| found.next()?));
    read_posts(source, numbers.collect_vec()).await
}

async fn read_posts(
    source: &impl Source,
    numbers: impl IntoIterator<Item = Option<Number>, IntoIter: Clone>,
) -> Result<Vec<Option<Shown<'_>>>> {
    let numbers = numbers.into_iter();
    let mut found = source.posts(&gather(numbers.clone().flatten())).await?.into_iter();
    Ok(numbers.map(|number| Some(Shown::unjudged(number?, found.next()??))).collect())
}

async fn judge<'a, const N: usize>(
    source: &'a impl Source,
    viewer: &Viewer,
    lists: [&mut [Option<Shown<'a>>]; N],
) -> Result<()> {
    let posts = gather(lists.into_iter().flatten().flatten());
    let author = |shown: &Shown| shown.post.author.filter(|_| !shown.post.deleted);
    let mut authors =
        source.users(&gather(posts.iter().filter_map(|it| author(it)))).await?.into_iter();
    let mut is_staff = None;
    for shown in posts {
        let (number, user) =
            author(shown).and_then(|number| Some((number, authors.next()?))).unzip();
        shown.visibility = viewer.sees(number.zip(user.as_ref()), Some(&shown.post));
        shown.is_readable = match (shown.visibility, is_staff) {
            (Visibility::Removed, Some(known)) => known,
            (Visibility::Removed, None) => {
                *is_staff.insert(Box::pin(viewer.is_staff(source)).await?)
            }
            _ => shown.is_visible(),
        };
        shown.author = user.filter(|_| shown.is_readable);
    }
    Ok(())
}

/// As `collect`, which for an unknown length would reallocate five times on the way to a page's posts.
pub fn gather<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::with_capacity(items.size_hint().1.unwrap_or(96));
    items.for_each(|item| all.push(item));
    all
}
