//! A bar chart as SVG, and a table as HTML.

use html_escape::encode_text;
use itertools::Itertools;

const LABEL_WIDTH: usize = 290;
const LONGEST_BAR: f64 = 370.0;
const BAR: usize = 18;
const GAP: usize = 12;
const LABEL_CHARACTERS: usize = 42;

/// A label, and for each series a value and how it is written.
pub type Bars = (String, Vec<(f64, String)>);

/// The bars start at zero.
pub fn chart(title: &str, series: &[&str], groups: &[Bars]) -> String {
    let most =
        groups.iter().flat_map(|(_, bars)| bars).map(|bar| bar.0).fold(f64::MIN_POSITIVE, f64::max);
    let step = BAR * series.len() + GAP;
    let drawn = groups.iter().enumerate().map(|(place, (label, bars))| {
        let cut = label.chars().nth(LABEL_CHARACTERS).map_or("", |_| "…");
        let label = encode_text(&format!("{label:.LABEL_CHARACTERS$}{cut}")).into_owned();
        let bars = bars.iter().enumerate().map(|(series, (value, text))| {
            let (y, width) = (place * step + series * BAR, LONGEST_BAR * value / most);
            let (x, middle, height) = (LABEL_WIDTH as f64 + width + 6.0, y + BAR / 2, BAR - 2);
            format!(
                r#"<rect class="s{series}" x="{LABEL_WIDTH}" y="{y}" width="{width:.1}" height="{height}"/><text x="{x:.1}" y="{middle}">{text}</text>"#
            )
        });
        let (x, y) = (LABEL_WIDTH - 8, place * step + (step - GAP) / 2);
        format!(r#"<text x="{x}" y="{y}" text-anchor="end">{label}</text>{}"#, bars.format(""))
    });
    let key = series
        .iter()
        .enumerate()
        .map(|(place, name)| format!(r#"<span class="key s{place}"></span>{name}"#));
    format!(
        "<figure><figcaption><b>{title}</b> {}</figcaption>\n\
         <svg role=\"img\" aria-label=\"{title}\" viewBox=\"0 0 760 {}\">\n{}\n</svg></figure>\n",
        key.format(" "),
        (groups.len() * step).max(1),
        drawn.format("\n"),
    )
}

pub fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = rows.map(|row| format!("<tr><td>{}\n", row.iter().map(encode_text).format("<td>")));
    format!("<table>\n<tr><th>{}\n{}</table>\n", head.join("<th>"), rows.format(""))
}
