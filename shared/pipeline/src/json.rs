//! JSON strings as archives hold them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::Visitor;
use serde_json::value::RawValue;

/// The text of a value that is a string. Half a surrogate pair becomes U+FFFD.
pub fn json_text(value: &RawValue) -> Option<Cow<'_, str>> {
    json_string(value.get())
}

/// The same for a value that is known to be valid JSON.
pub fn json_string(value: &str) -> Option<Cow<'_, str>> {
    let inner = value.strip_prefix('"')?.strip_suffix('"')?;
    if !inner.contains('\\') {
        return Some(inner.into());
    }
    let mut parser = serde_json::Deserializer::from_str(value);
    parser.deserialize_bytes(Unescaped).ok().map(Cow::Owned)
}

/// Reads a string whose escapes may hold half a surrogate pair, as text cut inside an emoji does.
struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // A half arrives as three invalid bytes, the first of which is 0xED.
        let mended = bytes.utf8_chunks().flat_map(|chunk| {
            [chunk.valid(), if chunk.invalid().starts_with(&[0xed]) { "\u{fffd}" } else { "" }]
        });
        Ok(simdutf8::basic::from_utf8(bytes).map_or_else(|_| mended.collect(), String::from))
    }
}
