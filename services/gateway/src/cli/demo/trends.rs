//! What the demo's people are talking about now, and a vote ring for a moderator to find.

use braid_commands::{NewPost, Result, limits::require};
use braid_domain::{UserKey, now};

use crate::service::Service;

pub const PEOPLE: usize = 15;
const RING: usize = 5;
/// A start within this long of the last adds no replies.
const REPLY_EVERY_SECONDS: i64 = 600;

/// The community, title, text and tag of each, and how many take part.
const NEWS: [(&str, &str, &str, &str, usize); 3] = [
    ("astronomy", "Aurora over the valley", "Look north, now!", "#aurora", 9),
    ("hiking", "The pass is open again", "The last snow is cleared.", "#trailreport", 7),
    ("chess", "A queen given up on move 12", "And it works.", "#gambit", 5),
];
const REPLIES: [&str; 5] = [
    "I had to see that for myself.",
    "Best news all week.",
    "Telling everyone I know.",
    "I have waited years for this.",
    "Does anyone have a picture?",
];
const ADVERTS: [&str; 5] = [
    "My lamps are the brightest in town.",
    "Ask me about wholesale bulbs.",
    "Why buy candles in this century?",
    "Visit our shop beside the station.",
    "Everything must go by Friday.",
];

/// A trend lasts an hour, so every start votes and replies again.
pub async fn add(service: &Service, people: &[UserKey], with_ring: bool) -> Result<()> {
    require(people.len() == PEOPLE, "the demo has too few users")?;
    let (commands, view) = (&service.commands, &service.reader.view(None));
    let (ring, crowd) = people.split_at(RING);
    let publish = async |author, new: NewPost, round: i64, voters: &[UserKey]| {
        let key = format!("{round} {}", new.content);
        let id = commands.post(view, author, new, Some(key.as_bytes())).await?.post.id;
        for voter in voters {
            commands.vote(view, voter, &id, 1).await?;
        }
        Result::Ok(id)
    };
    for (author, (community, title, text, tag, count)) in crowd.iter().rev().zip(NEWS) {
        let (community, title) = (Some(community.into()), Some(title.into()));
        let new =
            NewPost { community, title, content: format!("{text} {tag}"), ..NewPost::default() };
        let id = publish(author, new, 0, &crowd[..count]).await?;
        for (author, text) in crowd.iter().zip(REPLIES).take(count.div_ceil(2)) {
            let (parent, content) = (Some(id.to_string()), format!("{text} {tag}"));
            let reply = NewPost { parent, content, ..NewPost::default() };
            publish(author, reply, now() / REPLY_EVERY_SECONDS, &[]).await?;
        }
    }
    for content in ADVERTS.into_iter().filter(|_| with_ring) {
        let community = Some("lamps".into());
        let advert = NewPost { community, content: content.into(), ..NewPost::default() };
        publish(&ring[0], advert, 0, ring).await?;
    }
    Ok(())
}
