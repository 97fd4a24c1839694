//! When two spellings name the same thing. Such a thing's id is a hash of its normalised name, so
//! rows can refer to it with no join, in which some could be lost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const LEGAL_FORMS: [(&str, &str); 4] =
    [("INCORPORATED", "INC"), ("CORPORATION", "CORP"), ("COMPANY", "CO"), ("LIMITED", "LTD")];
const COUNTY_WORDS: [&str; 4] = ["COUNTY", "PARISH", "BOROUGH", "CENSUSAREA"];
/// Colorado writes a company's status after its name: `ACME LLC, Delinquent May 1, 2016`.
const STATUSES: [&str; 3] = ["Delinquent", "Dissolved", "Colorado Authority"];
/// Each postal code, then its name as [`letters`].
const STATES: &str = "ALALABAMA AKALASKA AZARIZONA ARARKANSAS CACALIFORNIA COCOLORADO CTCONNECTICUT \
    DEDELAWARE DCDISTRICTOFCOLUMBIA FLFLORIDA GAGEORGIA GUGUAM HIHAWAII IDIDAHO ILILLINOIS ININDIANA \
    IAIOWA KSKANSAS KYKENTUCKY LALOUISIANA MEMAINE MDMARYLAND MAMASSACHUSETTS MIMICHIGAN MNMINNESOTA \
    MSMISSISSIPPI MOMISSOURI MTMONTANA NENEBRASKA NVNEVADA NHNEWHAMPSHIRE NJNEWJERSEY NMNEWMEXICO \
    NYNEWYORK NCNORTHCAROLINA NDNORTHDAKOTA MPNORTHERNMARIANAISLANDS OHOHIO OKOKLAHOMA OROREGON \
    PAPENNSYLVANIA PRPUERTORICO RIRHODEISLAND SCSOUTHCAROLINA SDSOUTHDAKOTA TNTENNESSEE TXTEXAS UTUTAH \
    VTVERMONT VIVIRGINISLANDS VAVIRGINIA WAWASHINGTON WVWESTVIRGINIA WIWISCONSIN WYWYOMING";

static STATE_CODES: LazyLock<BTreeMap<&str, &str>> =
    LazyLock::new(|| STATES.split(' ').map(|state| (&state[2..], &state[..2])).collect());

/// A hash of the values so far.
#[derive(Clone, Copy, Default)]
pub struct Key(u64);

impl Key {
    pub fn with(self, value: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(value.as_ref(), self.0))
    }

    fn with_letters(self, text: &str) -> Self {
        self.with(letters(text))
    }

    /// `New York` is `NY`.
    fn with_state(self, state: &str) -> Self {
        let state = letters(state);
        let code = (state.len() > 2).then(|| STATE_CODES.get(&*state).copied()).flatten();
        self.with(code.unwrap_or(&state))
    }

    pub fn id(self) -> i64 {
        (self.0 >> 1).cast_signed()
    }
}

/// A company's keys. The one with its city is its id.
pub struct Company {
    pub name: i64,
    /// As if it had no city.
    pub in_state: i64,
    pub in_city: i64,
}

impl Company {
    pub fn new(name: &str, city: &str, state: &str) -> Self {
        let mut name = letters(name);
        if let Some((long, short)) = LEGAL_FORMS.iter().find(|(long, _)| name.ends_with(long)) {
            name.replace_range(name.len() - long.len().., short);
        }
        let name = Key::default().with(name);
        let state = name.with_state(state);
        Self {
            name: name.id(),
            in_state: state.with("").id(),
            in_city: state.with_letters(city).id(),
        }
    }
}

pub fn without_status(name: &str) -> &str {
    let mut commas = memchr::memchr_iter(b',', name.as_bytes());
    let is_status = |rest: &str| {
        let mut after = STATUSES.iter().filter_map(|status| rest.trim_start().strip_prefix(status));
        after.any(|date| date.starts_with(char::is_whitespace))
    };
    &name[..commas.find(|&at| is_status(&name[at + 1..])).unwrap_or(name.len())]
}

/// `None` if no county is named.
pub fn county(name: &str, state: &str) -> Option<i64> {
    let name = letters(name);
    let bare = COUNTY_WORDS.iter().find_map(|word| name.strip_suffix(word)).unwrap_or(&name);
    let bare = bare
        .strip_prefix("SAINT")
        .map_or(bare.into(), |rest| std::borrow::Cow::from(format!("ST{rest}")));
    (!bare.is_empty()).then(|| Key::default().with(&*bare).with_state(state).id())
}

/// Whether the two have the same [`letters`].
pub fn is_word(text: &str, word: &str) -> bool {
    text.eq_ignore_ascii_case(word) || letters(text) == letters(word)
}

/// A text's letters, as capitals with no accents, and its digits. `&` is `AND`.
pub fn letters(text: &str) -> String {
    if text.bytes().fold(false, |is_odd, byte| is_odd | !byte.is_ascii() | (byte == b'&')) {
        let mut kept = String::with_capacity(text.len() + 8);
        for letter in text.chars() {
            match letter {
                '&' => kept.push_str("AND"),
                'a'..='z' | 'A'..='Z' | '0'..='9' => kept.push(letter.to_ascii_uppercase()),
                _ if letter.is_ascii() => {}
                _ => decompose_compatible(letter, |part| {
                    kept.extend(part.to_uppercase().filter(|part| part.is_alphanumeric()));
                }),
            }
        }
        return kept;
    }
    let (mut kept, mut length) = (text.as_bytes().to_ascii_uppercase(), 0);
    // With no branch, which would be mispredicted at every space.
    for at in 0..kept.len() {
        let byte = kept[at];
        kept[length] = byte;
        length += usize::from(byte.is_ascii_uppercase() | byte.is_ascii_digit());
    }
    kept.truncate(length);
    String::from_utf8(kept).expect("it is ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_employer_have_one_id_and_other_employers_another() {
        let id = |name| Company::new(name, "St. Louis", "MO").in_city;
        for [one, other] in [
            ["ECLOUD LABS,INC.", "eCloud Labs Inc"],
            ["eCloud Labs Incorporated", "E-Cloud  Labs, Inc"],
            ["Nestlé & Co.", "NESTLE AND COMPANY"],
            ["A L.L.C.", without_status("A LLC, Delinquent May 1, 2016")],
            ["A LLC", without_status("A\u{a0}LLC,\u{a0}Dissolved\u{a0}May\u{a0}1,\u{a0}2016")],
        ] {
            assert_eq!(id(one), id(other), "{one}");
        }
        assert_eq!(id("A"), Company::new("A", "ST LOUIS", "mo").in_city);
        assert_eq!(id("A"), Company::new("A", "St Louis", "Missouri").in_city);
        let places = [("A", "St. Paul", "MO"), ("A", "St. Louis", "MI"), ("AS", "t. Louis", "MO")];
        let others = places.map(|(name, city, state)| Company::new(name, city, state).in_city);
        let ids = ["A", "A Inc", "A LLC", "東", "西", ""].map(id);
        assert!(itertools::Itertools::all_unique(&mut ids.iter().chain(&others)));
    }

    #[test]
    fn a_county_is_known_with_or_without_the_word() {
        assert_eq!(county("DUVAL", "FL"), county("Duval County", "fl"));
        assert_eq!(county("SAINT TAMMANY", "LA"), county("St. Tammany Parish", "LA"));
        assert_ne!(county("Baltimore city", "MD"), county("Baltimore County", "MD"));
        assert_ne!(county("King", "WA"), county("King", "TX"));
        assert_eq!(county("Kings", "NEW YORK"), county("Kings County", "N.Y."));
        assert_eq!(county(" ", "WA"), None);
    }
}
