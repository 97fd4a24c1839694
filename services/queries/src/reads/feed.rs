//! From lists to full pages of the posts that a viewer may see.

use braid_domain::PostId;
use braid_replica::{Entry, Listing, Number, Search, Sort};
use itertools::Itertools;

use super::shown::{Shown, find_posts};
use crate::{Result, Source, viewer::Viewer};

/// Each level of deleted replies costs a round trip. A deeper chain is counted, in case it leads somewhere.
const DELETED_LEVELS: usize = 16;
const REPLIES_AT_ONCE: usize = 32;
const MOST_AT_ONCE: usize = 1024;

/// The place of the last post that was seen: its entry and its id.
pub type After<'a> = Option<(Entry, &'a str)>;

/// Where the entries of a page come from.
pub enum Origin<'q> {
    /// The lists of these owners, merged.
    Lists(Vec<(Listing, Vec<Number>)>, Sort),
    Search(&'q Search<'q>),
}

impl Origin<'_> {
    pub fn of(listing: Listing, owners: impl IntoIterator<Item = Number>, sort: Sort) -> Self {
        Self::Lists(vec![(listing, Vec::from_iter(owners))], sort)
    }

    /// Spares reading the lists of authors who have nothing to show.
    fn drop_authors(&mut self, is_dropped: impl Fn(Number) -> bool) {
        let Self::Lists(lists, _) = self else { return };
        for (_, authors) in lists.iter_mut().filter(|(listing, _)| *listing == Listing::Author) {
            authors.retain(|&author| !is_dropped(author));
        }
    }

    /// Up to `count` entries, their posts, and whether there are no more.
    async fn read<'a>(
        &self,
        source: &'a impl Source,
        viewer: &Viewer,
        after: After<'_>,
        count: usize,
    ) -> Result<(Vec<Entry>, Vec<Option<Shown<'a>>>, bool)> {
        let entries = match self {
            Self::Lists(owners, sort) => source.listed(owners, *sort, after, count).await?,
            Self::Search(search) => search.hits(after, count)?,
        };
        let found =
            find_posts(source, viewer, entries.iter().map(|entry| Some(entry.post()))).await?;
        let ended = entries.len() < count || found.last().is_none_or(Option::is_none);
        Ok((entries, found, ended))
    }
}

/// The first `count` posts that are to be shown, and their entries.
pub async fn listed<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    mut origin: Origin<'_>,
    mut after: After<'a>,
    count: usize,
) -> Result<(Vec<Entry>, Vec<Shown<'a>>)> {
    let (mut kept, mut shown) = (Vec::<Entry>::with_capacity(count), Vec::with_capacity(count));
    let of_replies = matches!(&origin, Origin::Lists(lists, _) if lists[0].0 == Listing::Replies);
    let (mut wanted, mut read) = (count, 0);
    origin.drop_authors(|author| viewer.hidden().binary_search(&author).is_ok());
    loop {
        let (entries, found, ended) = origin.read(source, viewer, after, wanted).await?;
        // A reply that is not visible keeps its place only as the way to replies that are.
        let unseen = found.iter().flatten().filter(|post| of_replies && !post.is_visible());
        let mut needed = match &*unseen.collect_vec() {
            [] => Vec::new().into_iter(),
            unseen => Box::pin(lead_to_visible(source, viewer, unseen)).await?.into_iter(),
        };
        for (&entry, post) in
            entries.iter().zip(&found).filter_map(|(it, post)| Some((it, post.as_ref()?)))
        {
            after = Some((entry, post.post.id));
            if post.is_visible() || needed.next() == Some(true) {
                let is_barred = viewer.comments_only && PostId::is_submission(post.post.id);
                // On the fan-out, a vote that is in progress can put a post in two places.
                if kept.len() < count
                    && !is_barred
                    && kept.iter().all(|it| it.post() != post.number)
                {
                    kept.push(entry);
                    shown.push(*post);
                }
            } else if !post.post.deleted && !post.post.removed {
                origin.drop_authors(|author| Some(author) == post.post.author);
            }
        }
        if ended || kept.len() == count {
            return Ok((kept, shown));
        }
        read += entries.len();
        let (missing, skipped) = (count - kept.len(), read - kept.len());
        wanted = match origin {
            Origin::Lists(..) => (missing + skipped).min(MOST_AT_ONCE),
            // A search starts from the beginning each time.
            Origin::Search(_) => missing + 4 * skipped,
        };
    }
}

/// For each post, whether a reply that the viewer sees is somewhere below it.
async fn lead_to_visible(
    source: &impl Source,
    viewer: &Viewer,
    posts: &[&Shown<'_>],
) -> Result<Vec<bool>> {
    let (mut found, numbers) = (Vec::new(), posts.iter().map(|post| post.number).collect_vec());
    for (post, tally) in posts.iter().zip(source.tallies(&numbers).await?) {
        found.push(match (tally.live, tally.deleted.len()) {
            (0, 0) => false,
            // Its parent counts it, whatever became of those replies.
            (1.., _) if post.post.deleted && viewer.hidden().is_empty() => true,
            _ => search_below(source, viewer, post.number).await?,
        });
    }
    Ok(found)
}

/// Depth first. What it learns is kept for the rest of the query, so that a long chain is walked once.
async fn search_below(source: &impl Source, viewer: &Viewer, top: Number) -> Result<bool> {
    struct Step<'a> {
        post: Number,
        after: After<'a>,
        ended: bool,
    }
    let (known, mut path, mut waiting) =
        (&viewer.leads_to_replies, Vec::<Step>::new(), vec![(0, top)]);
    loop {
        // Each post that waits has the length of the path to its parent.
        if let Some((_, post)) = waiting.pop_if(|(depth, _)| *depth == path.len()) {
            let mut known = known.borrow_mut();
            match known.get(&post) {
                Some(true) => break,
                Some(false) => continue,
                None => known.insert(post, false),
            };
            path.push(Step { post, after: None, ended: false });
        }
        let depth = path.len();
        let Some(step) = path.last_mut() else { return Ok(false) };
        if step.ended {
            path.pop();
            continue;
        }
        let replies = Origin::of(Listing::Replies, [step.post], Sort::New);
        let (entries, found, ended) =
            replies.read(source, viewer, step.after, REPLIES_AT_ONCE).await?;
        if found.iter().flatten().any(Shown::is_visible) {
            break;
        }
        step.ended = ended;
        step.after =
            entries.last().copied().zip(found.last().and_then(|it| Some(it.as_ref()?.post.id)));
        waiting.extend(entries.iter().map(|entry| (depth, entry.post())));
    }
    known.borrow_mut().extend(path.iter().map(|step| (step.post, true)));
    Ok(true)
}

/// For each deleted post, whether a live reply is somewhere below it. It is the same for every viewer.
pub async fn lead_to_replies(
    source: &impl Source,
    posts: impl IntoIterator<Item = Number>,
) -> Result<Vec<bool>> {
    let (mut tops, mut level): (Vec<_>, Vec<_>) = posts.into_iter().enumerate().unzip();
    let mut found = vec![false; level.len()];
    for _ in 0..DELETED_LEVELS {
        if level.is_empty() {
            break;
        }
        let tallies = source.tallies(&level).await?;
        tops.iter().zip(&tallies).for_each(|(&top, tally)| found[top] |= tally.live > 0);
        (tops, level) = (tops.into_iter().zip(tallies).filter(|&(top, _)| !found[top]))
            .flat_map(|(top, tally)| tally.deleted.into_iter().map(move |reply| (top, reply)))
            .unzip();
    }
    tops.into_iter().for_each(|top| found[top] = true);
    Ok(found)
}
