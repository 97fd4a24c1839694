//! Users and pages of users, as `/v1` shows them.

use braid_domain::{CompactString, Links, Profile, Revised, Role, UserKey, fold};
use braid_graph::{Degrees, Relation};
use braid_replica::{Number, Text, User};
use bumpalo::Bump;
use futures::try_join;

use super::{
    paging::user_cursor,
    shape::{Followed, listed_user},
};
use crate::{
    Error, Page, Paging, Result, Source,
    answer::Output,
    shapes,
    viewer::{Place, Viewer, Visibility},
};

#[derive(Clone, Hash)]
pub struct ShowUser {
    pub viewer: Option<UserKey>,
    pub user: UserKey,
}

/// A user who has just registered, and so has no edges to count.
#[derive(Clone)]
pub struct NewUser(pub Profile);

/// Users whose name starts with some text, in any case.
#[derive(Clone, Hash)]
pub struct SearchUsers {
    pub viewer: Option<UserKey>,
    pub start: CompactString,
    pub paging: Paging,
}

/// A page of one of a user's lists.
#[derive(Clone, Hash)]
pub struct Neighbours {
    pub viewer: Option<UserKey>,
    pub user: UserKey,
    pub relation: Relation,
    pub paging: Paging,
}

impl Page for ShowUser {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let number = user_number(source, &self.user)?;
        let links = async {
            let Some(viewer) = &self.viewer else { return Ok(None) };
            match source.user_number(viewer.as_str())?.filter(|&viewer| viewer != number) {
                Some(viewer) => source.pair(viewer, number).await.map(|(links, _)| Some(links)),
                None => Ok(Some(Default::default())),
            }
        };
        let (mut user, degrees, links) =
            try_join!(active(source, number), source.degrees(number), links)?;
        if Viewer::default().sees(Some((number, &user)), None) == Visibility::Removed
            && !Viewer::find(source, self.viewer.as_ref(), Place::Elsewhere)
                .await?
                .is_staff(source)
                .await?
        {
            [user.avatar_url, user.bio, user.display_name] = [Text::EMPTY; 3];
        }
        to.revision = user.revision;
        to.json(&whole(&user, degrees, links))
    }
}

impl Page for NewUser {
    async fn write(&self, _: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let (profile, arena) = (Revised { value: self.0.clone(), revision: 0 }, Bump::new());
        to.json(&whole(&User::new(&profile, &arena), Degrees::default(), None))
    }
}

impl Page for SearchUsers {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let (viewer, prefix) = (
            Viewer::find(source, self.viewer.as_ref(), Place::Elsewhere).await?,
            fold(&self.start),
        );
        let read = async |after: Option<&str>, count| match prefix.contains(char::is_control) {
            true => Ok(Vec::new()),
            false => source.search(&prefix, after, count).await,
        };
        to.json(&page(source, &viewer, &self.paging, read).await?)
    }
}

impl Page for Neighbours {
    async fn write(&self, source: &impl Source, to: &mut Output<'_>) -> Result<()> {
        let number = user_number(source, &self.user)?;
        let viewer = match self.relation {
            // These are how a user undoes what hides someone.
            Relation::Blocking | Relation::Muting => Viewer::unfiltered(number),
            _ => Viewer::find(source, self.viewer.as_ref(), Place::Elsewhere).await?,
        };
        let read = async |after: Option<&str>, count| {
            let numbers = source.neighbours_page(number, self.relation, after, count).await?;
            let users = source.users(&numbers).await?;
            Ok(numbers.into_iter().zip(users).collect())
        };
        let (_, page) =
            try_join!(active(source, number), page(source, &viewer, &self.paging, read))?;
        to.json(&page)
    }
}

pub fn user_number(source: &impl Source, user: &UserKey) -> Result<Number> {
    source.user_number(user.as_str())?.ok_or(Error::NoUser)
}

pub async fn find_active(source: &impl Source, number: Option<Number>) -> Result<Option<User<'_>>> {
    Ok(source.users(number.as_slice()).await?.pop().filter(User::is_active))
}

pub async fn active(source: &impl Source, number: Number) -> Result<User<'_>> {
    find_active(source, Some(number)).await?.ok_or(Error::NoUser)
}

fn whole<'a>(user: &User<'a>, degrees: Degrees, links: Option<[Links; 2]>) -> shapes::User<'a> {
    shapes::User {
        listed: listed_user(user, links.map(|[mine, _]| mine.follows)),
        follower_count: degrees.followers,
        following_count: degrees.following,
        role: user.role.map(|role| if role == Role::Admin { "admin" } else { "moderator" }),
        suspended: user.suspended_until.is_some(),
        follows_me: links.map(|[_, theirs]| theirs.follows),
        blocked_by_me: links.map(|[mine, _]| mine.blocks),
        muted_by_me: links.map(|[mine, _]| mine.mutes),
    }
}

/// `read` gives up to a number of users in key order, from the first above a key.
async fn page<'a>(
    source: &'a impl Source,
    viewer: &Viewer,
    paging: &Paging,
    read: impl AsyncFn(Option<&str>, usize) -> Result<Vec<(Number, User<'a>)>>,
) -> Result<shapes::Page<shapes::ListedUser<'a>>> {
    let (start, count, mut users) = (paging.after_user()?, paging.limit + 1, Vec::new());
    let mut after = start.as_ref().map(UserKey::as_str);
    while users.len() < count {
        let found = read(after, count).await?;
        users.extend(found.iter().filter(|(number, user)| viewer.lists(*number, user)));
        let Some((_, last)) = found.get(count - 1) else { break };
        after = Some(last.key);
    }
    let next_cursor = paging.cut(&mut users).map(|(_, last): &(_, User)| user_cursor(last.key));
    let followed = Followed::by(source, viewer).await?;
    let items = users.iter().map(|(number, user)| followed.shape(*number, user)).collect();
    Ok(shapes::Page { items, next_cursor })
}
