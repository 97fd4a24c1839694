//! When two spellings name the same thing. Such a thing's id is a hash of its normalised name, so
//! rows can refer to it with no join, in which some could be lost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const LEGAL_FORMS: [[&str; 2]; 4] =
    [["INCORPORATED", "INC"], ["CORPORATION", "CORP"], ["COMPANY", "CO"], ["LIMITED", "LTD"]];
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

static STATE_CODES: LazyLock<BTreeMap<&[u8], &[u8]>> = LazyLock::new(|| {
    STATES.split(' ').map(str::as_bytes).map(|state| (&state[2..], &state[..2])).collect()
});

/// A hash of the values so far.
#[derive(Clone, Copy, Default)]
pub struct Key(u64);

impl From<i64> for Key {
    fn from(id: i64) -> Self {
        Self(id.cast_unsigned())
    }
}

impl Key {
    pub fn with(self, value: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(value.as_ref(), self.0))
    }

    /// `New York` is `NY`.
    fn with_state(self, state: &str) -> Self {
        with_letters(state, |state| {
            let code = (state.len() > 2).then(|| STATE_CODES.get(state).copied()).flatten();
            self.with(code.unwrap_or(state))
        })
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
        let name = with_letters(name, |name| {
            let mut forms = LEGAL_FORMS.iter().flat_map(|forms| forms.map(|form| (form, forms[1])));
            let parts =
                forms.find_map(|(form, short)| Some((name.strip_suffix(form.as_bytes())?, short)));
            let (stem, form) = parts.unwrap_or((name, ""));
            Key::default().with(stem).with(form)
        });
        let state = name.with_state(state);
        Self {
            name: name.id(),
            in_state: state.with("").id(),
            in_city: with_letters(city, |city| state.with(city).id()),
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
    with_letters(name, |name| {
        let bare = COUNTY_WORDS.iter().find_map(|word| name.strip_suffix(word.as_bytes()));
        let bare = bare.unwrap_or(name);
        let saint = bare.strip_prefix(b"SAINT").or(bare.strip_prefix(b"ST"));
        let key = Key::default().with([saint.is_some().into()]).with(saint.unwrap_or(bare));
        (!bare.is_empty()).then(|| key.with_state(state).id())
    })
}

/// `None` if nobody is named. It has 53 bits, since tools turn integers with gaps into floats.
pub fn attorney(name: &str) -> Option<i64> {
    with_letters(name, |name| (!name.is_empty()).then(|| Key::default().with(name).id() >> 10))
}

/// Whether these are a text's [`letters`].
pub fn is_word(text: &str, word: &str) -> bool {
    text == word || with_letters(text, |text| text == word.as_bytes())
}

/// A text's letters, as capitals with no accents, and its digits. `&` is `AND`.
pub fn letters(text: &str) -> String {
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
    kept
}

/// Gives [`letters`] to `take`. For a usual text it needs no heap, and no branch at each space.
pub fn with_letters<T>(text: &str, take: impl FnOnce(&[u8]) -> T) -> T {
    /// For each byte: its capital, 0 to drop it, or `ODD`.
    const CAPITALS: [u8; 256] = {
        let (mut capitals, mut byte) = ([ODD; 256], 0_u8);
        while byte < 128 {
            let capital = if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase() } else { 0 };
            capitals[byte as usize] = if byte == b'&' { ODD } else { capital };
            byte += 1;
        }
        capitals
    };
    const ODD: u8 = 0x80;

    let (mut kept, mut length, mut seen) = ([0; 64], 0, 0);
    for &byte in &text.as_bytes()[..text.len().min(64)] {
        let capital = CAPITALS[usize::from(byte)];
        kept[length % 64] = capital;
        (length, seen) = (length + usize::from(capital != 0), seen | capital);
    }
    if text.len() <= 64 && seen < ODD {
        take(&kept[..length])
    } else {
        take(letters(text).as_bytes())
    }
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

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_short_cut_gives_the_same_letters(text in "[ -%'-~]{0,70}[&é]?") {
            proptest::prop_assert_eq!(with_letters(&text, <[u8]>::to_vec), letters(&text).into_bytes());
        }
    }
}
