//! The first pass: where a line's strings are, and whether what is in them is valid.

use crate::simd::each_block;

/// The places of each string's quotes, and whether any escape may stand for a letter of a key.
pub fn find<'q>(bytes: &[u8], quotes: &'q mut Vec<u32>) -> Option<(&'q [[u32; 2]], bool)> {
    if quotes.len() < bytes.len() + 128 {
        quotes.resize(bytes.len() + 128, 0);
    }
    let (mut count, mut carry, mut has_control, mut has_escaped_ascii) = (0, 0, false, false);
    each_block(bytes, |start, block| {
        has_control |= block.has_control();
        let mut escaped = std::mem::take(&mut carry);
        let mut backslashes = block.find(b'\\') & !escaped;
        while backslashes != 0 {
            let at = backslashes.trailing_zeros();
            match bytes[start + at as usize + 1..] {
                [b'/' | b'"' | b'\\' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                [b'u', a, b, c, d, ..] if is_hex(a) & is_hex(b) & is_hex(c) & is_hex(d) => {
                    has_escaped_ascii |= ([a, b] == *b"00") & matches!(c, b'5'..=b'7');
                }
                _ => return None,
            }
            (escaped, carry) = (escaped | 2 << at, u64::from(at == 63));
            backslashes &= !(3 << at);
        }
        // Twelve are written whether or not there are so many, which spares a hard branch.
        let (mut found, room) = (block.find(b'"') & !escaped, &mut quotes[count..count + 72]);
        count += found.count_ones() as usize;
        for places in room.as_chunks_mut::<12>().0 {
            for place in places {
                *place = start as u32 + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
            if found == 0 {
                break;
            }
        }
        Some(())
    })?;
    let (strings, unclosed) = quotes[..count].as_chunks();
    let is_clean = |&[open, close]: &[u32; 2]| {
        bytes[open as usize..close as usize].iter().all(|&byte| byte >= b' ')
    };
    let is_valid = unclosed.is_empty() && (!has_control || strings.iter().all(is_clean));
    is_valid.then_some((strings, has_escaped_ascii))
}

fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}
