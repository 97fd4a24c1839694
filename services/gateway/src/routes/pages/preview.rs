//! The title and description that a shared link shows. They tell only what anyone may read.

use braid_queries::{Content, Error, Page, ShowPost, ShowUser};
use html_escape::{decode_html_entities, encode_double_quoted_attribute};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::http::{Anyone, Call};

const MOST_CHARACTERS: usize = 200;

/// An empty part stands for the site's own.
#[derive(Default)]
pub struct Preview {
    title: String,
    description: String,
}

impl Preview {
    pub fn of_screen(path: &str) -> Self {
        let (title, description) = match path.split('/').collect::<Vec<_>>()[1..] {
            ["communities", name] => {
                let name = percent_decode_str(name).decode_utf8_lossy();
                (name.to_string(), format!("Posts and conversations in the {name} community."))
            }
            ["communities"] => ("Communities".into(), "Find a community, or start one.".into()),
            ["trends"] => ("Trends".into(), "What people are talking about now.".into()),
            _ => Default::default(),
        };
        Self { title, description }
    }

    /// `None` if there is no such post.
    pub async fn of_post(call: &Call<Anyone>) -> Option<Self> {
        let post = read(call, ShowPost { viewer: None, id: call.path_post().ok()? }).await?;
        let title = match (post["title"].as_str(), post["author"]["name"].as_str()) {
            (Some(title), _) => title.into(),
            (None, Some(author)) => format!("Post by {author}"),
            (None, None) => String::new(),
        };
        let html = post["content_html"].as_str().unwrap_or_default();
        let text: String =
            html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
        Some(Self { title, description: decode_html_entities(&text).into() })
    }

    /// `None` if there is no such user.
    pub async fn of_user(call: &Call<Anyone>) -> Option<Self> {
        let user = read(call, ShowUser { viewer: None, user: call.path_user().ok()? }).await?;
        let field = |name: &str| user[name].as_str().unwrap_or_default().to_owned();
        let title = match field("display_name").as_str() {
            "" => field("name"),
            shown => format!("{shown} (@{})", field("name")),
        };
        Some(Self { title, description: field("bio") })
    }

    pub fn tags(&self) -> String {
        let title = one_line(&self.title);
        let tab = title.as_ref().map_or("Braid".into(), |title| format!("{title} · Braid"));
        let title = title.as_deref().unwrap_or("Braid");
        let description = one_line(&self.description);
        let description = description.as_deref().unwrap_or("Conversations, woven together.");
        format!(
            r#"<title>{tab}</title>
    <meta name="description" content="{description}" />
    <meta property="og:site_name" content="Braid" />
    <meta property="og:title" content="{title}" />
    <meta property="og:description" content="{description}" />"#
        )
    }
}

/// `None` if it does not exist. If it cannot be read just now it is null, and the page is still served.
async fn read(call: &Call<Anyone>, page: impl Page) -> Option<Value> {
    match call.view.uncached(page).await.map(|answer| answer.content) {
        Ok(Content::Bytes(json)) => Some(serde_json::from_slice(&json).unwrap_or_default()),
        Err(Error::NoPost | Error::NoUser) => None,
        _ => Some(Value::Null),
    }
}

/// The start of a text, escaped. `None` if it is blank.
fn one_line(text: &str) -> Option<String> {
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(MOST_CHARACTERS) {
        line.replace_range(end.., "…");
    }
    (!line.is_empty()).then(|| encode_double_quoted_attribute(&line).into())
}
