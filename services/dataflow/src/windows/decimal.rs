//! JSON numbers in fixed point, so that a sum does not depend on the order of its terms.

use serde_json::Number;

use crate::engine::{SECOND, Time};

/// A value of 1.
pub const ONE: i64 = 1_000_000_000;
/// With the longest window and lateness added, a time still fits.
const LAST_TIME: Time = 4_000_000_000_000 * SECOND;

pub fn read_time(number: &Number) -> Option<Time> {
    Time::try_from(read(number, SECOND)?)
        .ok()
        .filter(|time| (-LAST_TIME..=LAST_TIME).contains(time))
}

pub fn read_value(number: &Number) -> Option<i128> {
    read(number, ONE)
}

/// The nearest whole number of parts, where `one` is a power of ten. Its whole part must fit 64 bits.
fn read(number: &Number, one: i64) -> Option<i128> {
    if let Some(whole) = number.as_i64() {
        return Some(i128::from(whole) * i128::from(one));
    }
    // The shortest text that gives this float is what its author wrote, and has no exponent.
    let float = number.as_f64()?;
    let text = float.abs().to_string();
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let fraction = (format!("0{fraction}").parse::<f64>().ok()? * one as f64).round() as i128;
    let size = i128::from(whole.parse::<i64>().ok()?) * i128::from(one) + fraction;
    Some(if float < 0.0 { -size } else { size })
}

/// Writes `parts` of `UNIT`, with a fraction only if there is one.
pub fn write<const UNIT: i64>(parts: i128, out: &mut Vec<u8>) {
    if parts < 0 {
        out.push(b'-');
    }
    let (size, unit, mut digits) = (parts.unsigned_abs(), UNIT as u64, itoa::Buffer::new());
    // Dividing 128 bits is several times slower.
    let (whole, fraction) = match u64::try_from(size) {
        Ok(size) => (digits.format(size / unit), size % unit),
        Err(_) => (digits.format(size / u128::from(unit)), (size % u128::from(unit)) as u64),
    };
    out.extend(whole.as_bytes());
    if fraction > 0 {
        out.push(b'.');
        out.extend(digits.format(unit + fraction)[1..].trim_end_matches('0').as_bytes());
    }
}
