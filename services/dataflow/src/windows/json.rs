//! Events and panes as lines of JSON.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::decimal::{self, ONE};
use crate::Name;
use crate::engine::{self, Aggregate, Pane, SECOND, Time};

pub type Event = engine::Event<Name, Totals>;

/// Packed, since a 128-bit field would pad every window and event.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(Rust, packed(8))]
pub struct Totals {
    pub count: u64,
    pub sum: i128,
}

impl Aggregate for Totals {
    fn merge(&mut self, other: &Self) {
        *self = Self { count: self.count + other.count, sum: self.sum + other.sum };
    }

    fn size(&self) -> usize {
        1
    }
}

pub fn read_event(line: &str, position: u64) -> Result<Event, String> {
    let (key, time, sum) = read_plain(line).map_or_else(|| read_any(line), Ok)?;
    Ok(Event { key, time, value: Totals { count: 1, sum }, watermark: Time::MIN, position })
}

/// Reads the usual form of a line, with no spaces, escapes or fractions, faster than `read_any`.
fn read_plain(line: &str) -> Option<(Name, Time, i128)> {
    let rest = line.strip_prefix(r#"{"key":""#)?;
    let length = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    let (key, rest) = rest.split_at(length);
    let (time, rest) = read_digits(rest.as_bytes().strip_prefix(br#"","time":"#)?)?;
    let (value, rest) = read_digits(rest.strip_prefix(br#","value":"#)?)?;
    (rest == b"}").then(|| (key.into(), time * SECOND, i128::from(value) * i128::from(ONE)))
}

/// Up to twelve digits, which no time or value overflows.
fn read_digits(text: &[u8]) -> Option<(i64, &[u8])> {
    let digits = text.iter().take(12).take_while(|byte| byte.is_ascii_digit());
    let (number, length) = digits.fold((0, 0), |(number, length), digit| {
        (number * 10 + i64::from(digit - b'0'), length + 1)
    });
    (length == 1 || length > 1 && text[0] != b'0').then(|| (number, &text[length..]))
}

fn read_any(line: &str) -> Result<(Name, Time, i128), String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with key, time and value")]
    struct Fields {
        key: Name,
        time: Number,
        value: Number,
    }
    let Fields { key, time, value } = serde_json::from_str(line)
        .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))?;
    let time = decimal::read_time(&time).ok_or("the time is beyond 4e12 seconds")?;
    Ok((key, time, decimal::read_value(&value).ok_or("the value does not fit 64 bits")?))
}

pub fn write_pane(Pane { key, span, timing, value }: Pane<Name, Totals>, out: &mut Vec<u8>) {
    out.extend(br#"{"key":"#);
    write_text(key, out);
    out.extend(br#","start":"#);
    decimal::write::<SECOND>(span.start.into(), out);
    out.extend(br#","end":"#);
    decimal::write::<SECOND>(span.end.into(), out);
    out.extend(br#","timing":""#);
    out.extend(timing.name().as_bytes());
    out.extend(br#"","count":"#);
    decimal::write::<1>(value.count.into(), out);
    out.extend(br#","sum":"#);
    decimal::write::<ONE>(value.sum, out);
    out.extend(b"}\n");
}

/// Writes an event's fields, without braces.
pub fn write_fields(event: &Event, out: &mut Vec<u8>) {
    out.extend(br#""key":"#);
    write_text(&event.key, out);
    out.extend(br#","time":"#);
    decimal::write::<SECOND>(event.time.into(), out);
    out.extend(br#","value":"#);
    decimal::write::<ONE>(event.value.sum, out);
}

pub fn write_text(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("writing a string to memory cannot fail");
}
