//! A bar chart as SVG, and a table as HTML.

use html_escape::encode_text;
use itertools::Itertools;

const LONGEST_BAR: f64 = 660.0;
/// The height of a bar, and of a label.
const LINE: usize = 18;
const GAP: usize = 8;

/// A label, and for each series a value and how it is written.
pub type Bars = (String, Vec<(f64, String)>);

/// The bars start at zero, each group under its label.
pub fn chart(title: &str, series: &[&str], groups: &[Bars]) -> String {
    let most =
        groups.iter().flat_map(|(_, bars)| bars).map(|bar| bar.0).fold(f64::MIN_POSITIVE, f64::max);
    let step = LINE * (1 + series.len()) + GAP;
    let drawn = groups.iter().enumerate().map(|(place, (label, bars))| {
        let bars = bars.iter().enumerate().map(|(series, (value, text))| {
            let (y, width) = (place * step + (1 + series) * LINE, LONGEST_BAR * value / most);
            let (x, middle, height) = (width + 6.0, y + LINE / 2, LINE - 2);
            format!(
                r#"<rect class="s{series}" y="{y}" width="{width:.1}" height="{height}"/><text x="{x:.1}" y="{middle}">{text}</text>"#
            )
        });
        let (y, label) = (place * step + LINE / 2, encode_text(label));
        format!(r#"<text y="{y}">{label}</text>{}"#, bars.format(""))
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
