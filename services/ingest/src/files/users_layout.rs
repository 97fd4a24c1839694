//! Which column of a users file is which. A mistake could publish passwords as names or avatars, so
//! a file with no header must look the part.

use anyhow::{Result, bail, ensure};
use braid_domain::{CompactString, fold};
use braid_pipeline::Reason;
use foldhash::HashSet;

use super::table::{Cells, Layout, Shape, WRONG_WIDTH};

pub const SHAPE: Shape = Shape {
    expected: "A users file has rows of name,password,avatar_url, or a header that names its columns so.",
    is_header: |labels| {
        name_column(labels).is_some() && password_column(labels).or(avatar_column(labels)).is_some()
    },
    fits: |cells| cells.len() >= 3 && is_blank(&cells[3..]),
    // An imported name may start with `#`, so a comment needs the space too.
    is_comment: |text| text.starts_with("# ") || text == "#",
};

/// The best label comes first.
const NAME_LABELS: [&str; 10] =
    ["username", "screenname", "login", "handle", "name", "user", "account", "userid", "uid", "id"];
const PASSWORD_LABELS: [&str; 5] = ["password", "pwd", "passwd", "pass", "pw"];
const AVATAR_WORDS: [&str; 7] = ["avatar", "image", "picture", "photo", "img", "profile", "url"];

pub struct Columns {
    name: usize,
    password: Option<usize>,
    avatar: Option<usize>,
    /// The columns that have a meaning, and those with the empty ones that rows usually end in.
    widths: (usize, usize),
}

/// A users row as written.
pub struct Fields<'a> {
    pub name: &'a str,
    pub password: &'a str,
    pub avatar_url: &'a str,
}

impl Columns {
    pub fn find(layout: &Layout) -> Result<Self> {
        let Some(header) = &layout.header else {
            if let Some(doubt) = doubt(&layout.sample) {
                bail!(
                    "{doubt}. If it is a users file, give it a header that names its columns: name, password and avatar_url"
                );
            }
            return Ok(Self {
                name: 0,
                password: Some(1),
                avatar: Some(2),
                widths: (3, layout.width()),
            });
        };
        let labels = &header.labels;
        let (password, avatar) = (password_column(labels), avatar_column(labels));
        // One of the other columns may be the passwords, under a name that is not known here.
        ensure!(
            password.is_some() || labels.len() == 2,
            "the header at line {} has no column called password. Name it so, or add an empty one",
            header.line
        );
        let name = name_column(labels).unwrap_or_default();
        Ok(Self { name, password, avatar, widths: (labels.len(), layout.width()) })
    }

    /// A row of another width is refused even if it ends in empty cells: `ann,pa,ss,` may well be a
    /// password with a comma.
    pub fn pick<'a>(&self, cells: &'a [CompactString]) -> Result<Fields<'a>, Reason> {
        let (used, usual) = self.widths;
        if ![used, usual].contains(&cells.len()) || !cells.get(used..).is_some_and(is_blank) {
            return Err(WRONG_WIDTH);
        }
        let cell = |column: Option<usize>| column.map_or("", |column| cells[column].as_str());
        Ok(Fields {
            name: &cells[self.name],
            password: cell(self.password),
            avatar_url: cell(self.avatar),
        })
    }
}

/// Why these rows do not look like name, password and avatar.
fn doubt(rows: &[Cells]) -> Option<&'static str> {
    let most = |test: &dyn Fn(&Cells) -> bool| {
        rows.iter().filter(|row| test(row)).count() * 2 > rows.len()
    };
    let names: HashSet<_> = rows.iter().map(|row| fold(row[0].trim())).collect();
    let names_another = |row: &&Cells| {
        let second = fold(row[1].trim());
        names.contains(&second) && second != fold(row[0].trim())
    };
    let is_word = |cell: &str| {
        !cell.is_empty() && cell.chars().all(|c| c.is_alphabetic() || "_ ".contains(c))
    };
    if most(&|row| is_url(&row[0]) || (is_url(&row[1]) && !is_url(&row[2]))) {
        Some("its URLs are not in the third column")
    } else if most(&|row| row[2].trim().parse::<f64>().is_ok()) {
        Some("its third column holds numbers, as in a links file with weights")
    } else if most(&|row| is_blank(&row[2..]))
        && (rows.iter().filter(names_another).count() * 2 >= rows.len()
            || names.len() * 2 < rows.len())
    {
        Some("its rows are pairs of names, as in a links file")
    } else if let [first, rest @ ..] = rows
        && rest.len() > 1
        && rest.iter().all(|row| is_url(&row[2]) && !row[1].is_empty())
        && is_word(&first[0])
        && (is_word(&first[2]) || is_blank(&first[1..]))
    {
        Some("its first row looks like a title, or a header whose names Braid does not know")
    } else {
        None
    }
}

pub fn is_url(cell: &str) -> bool {
    let scheme = cell.trim_start().split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}

fn is_blank(cells: &[CompactString]) -> bool {
    cells.iter().all(|cell| cell.trim().is_empty())
}

fn name_column(labels: &[String]) -> Option<usize> {
    NAME_LABELS.iter().find_map(|name| labels.iter().position(|label| label == name))
}

fn password_column(labels: &[String]) -> Option<usize> {
    PASSWORD_LABELS.iter().find_map(|name| labels.iter().position(|label| label == name))
}

fn avatar_column(labels: &[String]) -> Option<usize> {
    AVATAR_WORDS.iter().find_map(|word| labels.iter().position(|label| label.contains(word)))
}
