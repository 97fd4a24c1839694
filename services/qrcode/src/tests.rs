use proptest::prelude::*;

use super::*;
use crate::layout::{LARGE, SMALL};

const CC_TEAM: &str = "0x66d92b800x5bc76d830x121a7fa60x51c111870x3a5f3ca30x8be36a130xedb223a0xfc8e98780x33bf50de0x2e8709700x545a2d0f0xecef7ae0x461175cd0xff132a";
const AWESOME: &str = "0x66ede8530xb3b981a10xed18e4040xa4a0026c0xd039db570x21976f0d0xed168440xfdce22bf0xd67e47ec0x2171a0600x2a1a95010x875f3f480x78347f130x886ccc430xc90f439a0x331f54900x7bbcbf030x20d731250xc555223e0x15858";
const BRAID: &str = "0x99092ebb0x8f2be6500x337d481c0x3702ee180xa8f232330x9c1b63520xcfc491e0x26678dce0x4fe030980x21f61dcc0x3c8406b00x331e40b30xa456fcce0x701cd05a0xc83494a00xf9acd3730xce1b83180xf4edbe530x7bfdef450x32fe69930x54c47b410xe65fe55d0x97a61df40xaec645a60xe4d249ce0x5eae11e70xc7f970aa0xdf8340f80x2d89e7b50xde246cb60x658205df0x23cd149e";

/// The code of a picture of `noise` with the symbol in it.
fn picture(symbol: &Grid, noise: [u32; 32], (top, left): (usize, usize), turns: usize) -> String {
    let (mut picture, side) = (Grid { side: 32, rows: noise }, symbol.side);
    for (row, column) in (0..side * side).map(|cell| (cell / side, cell % side)) {
        let (y, x) = (0..turns).fold((row, column), |(y, x), _| (x, side - 1 - y));
        picture.rows[top + y] &= !(1 << (31 - left - x));
        picture.fill(top + y, left + x, symbol.cell(row, column));
    }
    picture.code()
}

fn with_bits_flipped(text: &str, bits: &[usize]) -> Result<String, Error> {
    let mut symbol = Grid::symbol(text.as_bytes()).unwrap();
    for (row, column) in bits.iter().map(|&bit| SMALL.order[bit]) {
        symbol.rows[row] ^= 1 << (31 - column);
    }
    decode(picture(&symbol, [0; 32], (3, 5), 1).as_bytes())
}

#[test]
fn the_harness_s_examples_hold() {
    assert_eq!(encode(b"CC Team").unwrap(), CC_TEAM);
    assert_eq!(encode(b"CC Team is awesome!").unwrap(), AWESOME);
    assert_eq!(decode(BRAID.as_bytes()).unwrap(), "Braid");
    assert_eq!([SMALL.order.len(), LARGE.order.len()], [224, 370]);
}

#[test]
fn the_length_chooses_the_size() {
    let side = |length| Grid::symbol(&vec![b'a'; length]).map(|symbol| symbol.side);
    assert_eq!(
        [0, 13, 14, 22, 23].map(side),
        [Ok(21), Ok(21), Ok(25), Ok(25), Err(Error::TooLong(23))]
    );
    assert_eq!(encode("é".as_bytes()), Err(Error::NotAscii));
}

#[test]
fn what_is_no_picture_is_refused_with_its_cause() {
    for code in
        ["x", "0x", "1x1", "0xx1", "0xg", "0x+1", "0x123456789", "0x1 0x1", "0x1x1", "0x0x1"]
    {
        assert_eq!(decode(code.as_bytes()), Err(Error::NotWords), "{code}");
    }
    assert_eq!(decode(CC_TEAM.as_bytes()), Err(Error::WordCount(14)));
    for count in [0, 31, 33, 1000] {
        assert_eq!(decode("0x0".repeat(count).as_bytes()), Err(Error::WordCount(count)));
    }
    assert_eq!(decode("0x0".repeat(32).as_bytes()), Err(Error::NoSymbol));
}

#[test]
fn a_damaged_symbol_is_refused_with_its_cause() {
    assert_eq!(with_bits_flipped("abc", &[]).unwrap(), "abc");
    assert_eq!(with_bits_flipped("abc", &[3]), Err(Error::Length(19)));
    assert_eq!(with_bits_flipped("abc", &[8, 23]), Err(Error::NotAscii));
    for bit in 8..56 {
        assert_eq!(with_bits_flipped("abc", &[bit]), Err(Error::Parity((bit + 8) / 16)));
    }
}

#[test]
fn every_position_and_turn_is_found_even_among_dark_cells() {
    for text in ["Braid", "twenty-two characters."] {
        let symbol = Grid::symbol(text.as_bytes()).unwrap();
        let room = 33 - symbol.side;
        for (place, turns) in (0..room * room * 4).map(|case| (case / 4, case % 4)) {
            let code = picture(&symbol, [u32::MAX; 32], (place / room, place % room), turns);
            assert_eq!(decode(code.as_bytes()).unwrap(), text);
        }
    }
}

#[test]
fn the_drawing_shows_the_cells() {
    let drawing = Grid::symbol(b"a").unwrap().to_string();
    let rows: Vec<_> = drawing.lines().collect();
    assert_eq!(rows.len(), 21);
    assert_eq!(rows[6], "██████████████  ██  ██  ██  ██████████████");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_survives_any_position_and_turn_among_random_cells(
        text in "[\\x00-\\x7f]{0,22}", noise: [u32; 32], top: usize, left: usize, turns in 0..4_usize,
    ) {
        let symbol = Grid::from_code(encode(text.as_bytes())?.as_bytes())?;
        prop_assert_eq!(&symbol, &Grid::symbol(text.as_bytes())?);
        prop_assert_eq!(&symbol.text()?, &text);
        let room = 33 - symbol.side;
        prop_assert_eq!(decode(picture(&symbol, noise, (top % room, left % room), turns).as_bytes())?, text);
    }

    #[test]
    fn random_cells_hold_no_symbol(rows: [u32; 32]) {
        prop_assert_eq!(decode(Grid { side: 32, rows }.code().as_bytes()), Err(Error::NoSymbol));
    }
}
