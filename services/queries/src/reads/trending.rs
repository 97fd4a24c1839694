//! Trends, which the streams rank, as a viewer may see them.

use std::sync::Arc;

use braid_domain::{CompactString, UserKey};
use itertools::Itertools;

use super::{shape::shaped, shown::find_posts};
use crate::{
    Page, Result, Source,
    answer::Output,
    shapes,
    viewer::{Place, Viewer},
};

pub struct Trend {
    /// A post's id, or a folded name.
    name: CompactString,
    score: f64,
    accounts: u64,
}

/// The first `limit` of a ranking.
#[derive(Clone)]
pub struct Trending {
    pub ranked: Arc<[Trend]>,
    pub limit: usize,
}

#[derive(Clone)]
pub struct TrendingCommunities(pub Trending);

#[derive(Clone)]
pub struct TrendingTags(pub Trending);

#[derive(Clone)]
pub struct TrendingPosts(pub Trending, pub Option<UserKey>);

impl Trend {
    pub fn new(name: CompactString, score: f64, accounts: u64) -> Self {
        Self { name, score: (score * 1000.0).round() / 1000.0, accounts }
    }

    fn shape(&self) -> shapes::Trend {
        shapes::Trend { score: self.score, accounts: self.accounts }
    }
}

impl Page for TrendingCommunities {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let (at, mut items) = (source.replica()?, Vec::new());
        for trend in self.0.ranked.iter() {
            let community = at.community_number(&trend.name)?.map(|number| at.community(number));
            let name = community.transpose()?.and_then(|it| it.name);
            items.extend(name.map(|name| shapes::TrendingName { name, trend: trend.shape() }));
        }
        items.truncate(self.0.limit);
        to.json(&shapes::Page { items, next_cursor: None })
    }
}

impl Page for TrendingTags {
    async fn write(&self, _: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let trends = self.0.ranked.iter().take(self.0.limit);
        let items = trends.map(|it| shapes::TrendingName { name: &it.name, trend: it.shape() });
        to.json(&shapes::Page { items: items.collect(), next_cursor: None })
    }
}

impl Page for TrendingPosts {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let Self(Trending { ranked, limit }, viewer) = self;
        let viewer = Viewer::find(source, viewer.as_ref(), Place::Feed).await?;
        let numbers: Vec<_> = ranked.iter().map(|it| source.post_number(&it.name)).try_collect()?;
        let found = find_posts(source, &viewer, numbers).await?.into_iter().zip(ranked.iter());
        let visible =
            found.filter_map(|(post, trend)| Some((post.filter(|it| it.is_visible())?, trend)));
        let visible = visible.take(*limit).collect_vec();
        let posts = shaped(source, &viewer, visible.iter().map(|(post, _)| post)).await?;
        let items = posts
            .zip(&visible)
            .map(|(post, (_, it))| shapes::TrendingPost { post, trend: it.shape() });
        to.json(&shapes::Page { items: items.collect(), next_cursor: None })
    }
}
