//! Who to follow: one ranking, as text for the harness and as pages of JSON for applications.

use actix_web::get;
use std::{borrow::Cow, time::Instant};
use utoipa_actix_web::service_config::ServiceConfig;

use actix_web::http::header::{CONTENT_TYPE, HeaderValue};
use braid_queries::{Answer, Error, Wait, shapes::Page};
use braid_recommend::{Kind, Query, Ranked, Score};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::paging::PageQuery;
use crate::http::{Anyone, Call, Problem, Reply};

/// A user with more bytes of contacts is ranked off the thread that serves requests.
const RANK_IN_PLACE: usize = 256 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Interest {
    /// Which of a pair's tweets are searched and shown.
    #[serde(default, rename = "type")]
    #[param(value_type = Option<String>, pattern = "^(reply|retweet|both)$", default = "both")]
    kind: Kind,
    /// Each occurrence in those tweets raises the score. Case counts.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    phrase: String,
    /// So does each use of this hashtag, given without `#`. Case does not count.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    hashtag: String,
}

#[derive(Serialize, ToSchema)]
pub struct Recommendation<'a> {
    /// A string, since JavaScript's numbers cannot hold every id.
    user_id: String,
    screen_name: Cow<'a, str>,
    description: Cow<'a, str>,
    /// The pair's newest tweet of the type asked for.
    text: Cow<'a, str>,
    /// The product of the other three, rounded to five places.
    score: f64,
    interaction_score: f64,
    hashtag_score: f64,
    keyword_score: f64,
}

pub fn add(routes: &mut ServiceConfig) {
    routes.service(twitter).service(recommendations);
}

/// A user's contacts on Twitter, best first, as text
///
/// The first line is `BRAID_TEAM`. Each other holds an id, a name, a description and a tweet, between
/// tabs. A missing or bad parameter, or a user with no such contacts, gives `INVALID` in their place.
#[utoipa::path(params(("user_id" = Option<String>, Query), ("type" = Option<String>, Query), ("phrase" = Option<String>, Query), ("hashtag" = Option<String>, Query)), responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/twitter")]
async fn twitter(call: Call<Anyone>) -> Reply {
    let team = call.shared().settings.team.clone();
    let answer = match harness_query(&call) {
        Some((user, query)) => rank(&call, user, query, move |all| lines(&team, all)).await?,
        None => call.view.answer_of(lines(&team, &[])),
    };
    let mut response = call.send(answer).await?;
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, plain);
    Ok(response)
}

/// A user's contacts on Twitter, best first, with their scores
#[utoipa::path(params(("id" = String, Path, pattern = "^[0-9]{1,19}$"), Interest, PageQuery), responses((status = 200, body = Page<Recommendation>)))]
#[get("/v1/twitter/users/{id}/recommendations")]
async fn recommendations(call: Call<Anyone>) -> Reply {
    let user = number(&call.path()?).ok_or_else(|| {
        Problem::malformed("the path is wrong", "an id is an unsigned 64-bit integer")
    })?;
    let (Interest { kind, phrase, hashtag }, paging) = (call.query()?, call.paging()?);
    let after = paging.cursor.map(|cursor| place(&cursor).ok_or(Error::BadCursor)).transpose()?;
    let limit = paging.limit;
    let write = move |all: &[Ranked<'_>]| page(all, after, limit);
    call.send(rank(&call, user, Query::new(kind, phrase, &hashtag), write).await?).await
}

async fn rank(
    call: &Call<Anyone>,
    user: u64,
    query: Query,
    write: impl FnOnce(&[Ranked<'_>]) -> Vec<u8> + Send + 'static,
) -> Result<Answer, Problem> {
    let recommender = &call.shared().service.recommender;
    let read = async {
        let started = Instant::now();
        let contacts = recommender.contacts(user).await?;
        call.view.add_wait(Wait::since(started, recommender.store.guard()));
        let bytes = contacts.bytes();
        Ok((contacts, bytes))
    };
    let contacts = call.view.contacts(user, read).await?;
    let bytes = if contacts.bytes() <= RANK_IN_PLACE {
        write(&contacts.rank(&query))
    } else {
        let _turn = recommender.turn().await;
        let task = tokio::task::spawn_blocking(move || write(&contacts.rank(&query)));
        task.await.map_err(Problem::internal)?
    };
    Ok(call.view.answer_of(bytes))
}

fn harness_query(call: &Call<Anyone>) -> Option<(u64, Query)> {
    let given = |name| Some(call.text(name)).filter(|text| !text.is_empty());
    let kind = match &*call.parameter("type") {
        b"reply" => Kind::Reply,
        b"retweet" => Kind::Retweet,
        b"both" => Kind::Both,
        _ => return None,
    };
    Some((number(&given("user_id")?)?, Query::new(kind, given("phrase")?, &given("hashtag")?)))
}

fn lines(team: &str, ranking: &[Ranked<'_>]) -> Vec<u8> {
    let length = |Ranked { contact, text, .. }: &Ranked<'_>| {
        24 + contact.screen_name.len() + contact.description.len() + text.len()
    };
    let mut out = Vec::with_capacity(team.len() + 8 + ranking.iter().map(length).sum::<usize>());
    out.extend_from_slice(team.as_bytes());
    if ranking.is_empty() {
        out.extend_from_slice(b"\nINVALID");
    }
    for Ranked { contact, text, .. } in ranking {
        out.push(b'\n');
        out.extend_from_slice(itoa::Buffer::new().format(contact.id).as_bytes());
        for field in [contact.screen_name, contact.description, text] {
            out.push(b'\t');
            out.extend_from_slice(field);
        }
    }
    out
}

fn page(ranking: &[Ranked<'_>], after: Option<(Score, u64)>, limit: usize) -> Vec<u8> {
    let seen = ranking.partition_point(|ranked| after.is_some_and(|after| ranked.place() >= after));
    let (shown, rest) = ranking[seen..].split_at(limit.min(ranking.len() - seen));
    let next_cursor = shown.last().filter(|_| !rest.is_empty()).map(|last| {
        let (Score(score), id) = last.place();
        format!("{score}-{id}")
    });
    let items = shown.iter().map(|Ranked { contact, text, keyword_score, score }| Recommendation {
        user_id: contact.id.to_string(),
        screen_name: String::from_utf8_lossy(contact.screen_name),
        description: String::from_utf8_lossy(contact.description),
        text: String::from_utf8_lossy(text),
        score: score.value(),
        interaction_score: contact.interaction_score,
        hashtag_score: contact.hashtag_score,
        keyword_score: *keyword_score,
    });
    serde_json::to_vec(&Page { items: items.collect(), next_cursor })
        .expect("strings and numbers can always be written")
}

fn place(cursor: &str) -> Option<(Score, u64)> {
    let (score, id) = cursor.split_once('-')?;
    Some((Score(number(score)?), number(id)?))
}

fn number(digits: &str) -> Option<u64> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}
