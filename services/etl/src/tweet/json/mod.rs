//! A reader for lines of JSON of which most is passed over. It accepts exactly what serde_json does.
//!
//! Nearly all of a tweet is short strings, and general parsers spend their time finding where each
//! ends. Here a first pass lists the line's quotes, 64 bytes at a time, so passing over a string is
//! a step along that list. Every function gives `None` for what is not JSON.

mod quotes;
#[cfg(test)]
mod tests;

use braid_pipeline::json_string;

pub struct Json<'a, 'q> {
    text: &'a str,
    at: usize,
    /// Where the strings that are yet to come open and close.
    strings: &'q [[u32; 2]],
    has_escaped_ascii: bool,
}

impl<'a> Json<'a, '_> {
    /// Reads a text that is one value. `quotes` is only room to work in.
    pub fn read<T>(
        text: &'a str,
        quotes: &mut Vec<u32>,
        value: impl FnOnce(&mut Json<'a, '_>) -> Option<T>,
    ) -> Option<T> {
        let (strings, has_escaped_ascii) = quotes::find(text.as_bytes(), quotes)?;
        let mut json = Json { text, at: 0, strings, has_escaped_ascii };
        value(&mut json).filter(|_| json.peek().is_none())
    }

    /// Gives each key to `member`, which must take its value. Passes over what is no object.
    #[inline(always)]
    pub fn members(&mut self, mut member: impl FnMut(&mut Self, &str) -> Option<()>) -> Option<()> {
        if !self.take(b'{') {
            return self.skip_nested();
        }
        let mut more = !self.take(b'}');
        while more {
            let (open, close) = self.key()?;
            let unescaped;
            let key = if self.has_escaped_ascii {
                unescaped = json_string(&self.text[open..=close])?;
                &unescaped
            } else {
                &self.text[open + 1..close]
            };
            member(self, key)?;
            more = self.has_more(b'}')?;
        }
        Some(())
    }

    /// Calls `item` to take each value of an array. Passes over what is no array.
    pub fn items(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if !self.take(b'[') {
            return self.skip();
        }
        let mut more = !self.take(b']');
        while more {
            item(self)?;
            more = self.has_more(b']')?;
        }
        Some(())
    }

    /// The next value's text.
    pub fn raw(&mut self) -> Option<&'a str> {
        let start = self.peek().map(|_| self.at)?;
        self.skip().map(|()| &self.text[start..self.at])
    }

    #[inline(always)]
    pub fn skip(&mut self) -> Option<()> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'n' => self.word(b"null"),
            b'f' => self.word(b"false"),
            b't' => self.word(b"true"),
            b'{' | b'[' => self.skip_nested(),
            _ => self.number(),
        }
    }

    /// Without recursion, so that any depth will do.
    #[inline(never)]
    fn skip_nested(&mut self) -> Option<()> {
        let mut ends = Vec::new();
        loop {
            let mut more = match self.peek()? {
                open @ (b'{' | b'[') => {
                    let end = if open == b'{' { b'}' } else { b']' };
                    self.at += 1;
                    let is_empty = self.take(end);
                    ends.extend((!is_empty).then_some(end));
                    !is_empty
                }
                _ => self.skip().map(|()| false)?,
            };
            while !more {
                let Some(&end) = ends.last() else { return Some(()) };
                more = self.has_more(end)?;
                ends.pop_if(|_| !more);
            }
            if ends.last() == Some(&b'}') {
                self.key()?;
            }
        }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                byte @ b'!'.. => return Some(byte),
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                control => return Some(control),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        (self.peek() == Some(byte)).then(|| self.at += 1).is_some()
    }

    /// Takes a comma, or else the `end`.
    #[inline(always)]
    fn has_more(&mut self, end: u8) -> Option<bool> {
        if self.take(b',') { Some(true) } else { self.take(end).then_some(false) }
    }

    #[inline(always)]
    fn key(&mut self) -> Option<(usize, usize)> {
        self.peek().filter(|&byte| byte == b'"')?;
        self.string().filter(|_| self.take(b':'))
    }

    /// Takes the string that opens here, and gives the places of its quotes.
    #[inline(always)]
    fn string(&mut self) -> Option<(usize, usize)> {
        let (&[open, close], rest) = self.strings.split_first()?;
        (self.at, self.strings) = (close as usize + 1, rest);
        Some((open as usize, close as usize))
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) -> Option<()> {
        self.text.as_bytes()[self.at..].starts_with(word).then(|| self.at += word.len())
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        let bytes = self.text.as_bytes();
        let is = |at: usize, byte: u8| bytes.get(at) == Some(&byte);
        let digits = |at: usize| {
            let count = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            (count > 0).then_some(at + count)
        };
        let mut at = self.at + usize::from(is(self.at, b'-'));
        at = if is(at, b'0') { at + 1 } else { digits(at)? };
        if is(at, b'.') {
            at = digits(at + 1)?;
        }
        if is(at, b'e') || is(at, b'E') {
            at = digits(at + 1 + usize::from(is(at + 1, b'+') || is(at + 1, b'-')))?;
        }
        self.at = at;
        Some(())
    }
}
