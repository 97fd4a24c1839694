//! Makes requests for `/qrcode`, with their right answers.

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::Value;

use super::cases::{Case, QRCODE};

type Cells = Vec<Vec<bool>>;

/// A text of each length and `sample` more, each to encode and to decode, and some wrong requests.
pub fn cases(sample: usize, dice: &mut StdRng) -> Vec<Case> {
    let case = |label: String, kind: &str, data: String, body: Value| {
        let query = vec![("type", kind.into()), ("data", data)];
        Case { task: QRCODE, label, query, body, cache_hit: None }
    };
    let mut cases = Vec::new();
    for turn in 0..22 + sample {
        let text: String = (0..=turn % 22).map(|_| dice.random_range(' '..='~')).collect();
        let (symbol, _) = symbol(&text);
        cases.push(case(
            format!("encoding {text:?}"),
            "encode",
            text.clone(),
            code(&symbol).into(),
        ));
        let data = code(&picture(symbol, dice));
        cases.push(case(format!("decoding {data}"), "decode", data, text.into()));
    }
    let (mut damaged, order) = symbol("parity");
    let (row, column) = order[dice.random_range(8..104)];
    damaged[row][column] ^= true;
    let wrong = [
        ("23 characters", "encode", "x".repeat(23)),
        ("text that is not ASCII", "encode", "Zoë".into()),
        ("a picture with no symbol", "decode", code(&picture(Cells::new(), dice))),
        ("a symbol with a wrong parity", "decode", code(&picture(damaged, dice))),
    ];
    cases.extend(wrong.map(|(label, kind, data)| case(label.into(), kind, data, Value::Null)));
    cases
}

/// The cells, and where each bit went.
fn symbol(text: &str) -> (Cells, Vec<(usize, usize)>) {
    let side = if text.len() <= 13 { 21 } else { 25 };
    let mut cells = vec![vec![None; side]; side];
    let mut paint = |top: usize, left: usize, size: usize, dark: bool| {
        for row in &mut cells[top..top + size] {
            row[left..left + size].fill(Some(dark));
        }
    };
    for step in 0..side {
        paint(6, step, 1, step % 2 == 0);
        paint(step, 6, 1, step % 2 == 0);
    }
    for (top, left) in [(0, 0), (0, side - 7), (side - 7, 0)] {
        paint(top.saturating_sub(1), left.saturating_sub(1), 8, false);
        (0..3).for_each(|ring| paint(top + ring, left + ring, 7 - 2 * ring, ring != 1));
    }
    if side == 25 {
        (0..3).for_each(|ring| paint(16 + ring, 16 + ring, 5 - 2 * ring, ring != 1));
    }

    let columns: Vec<_> = (0..side).rev().filter(|&column| column != 6).collect();
    let (mut rows, mut order) = (Vec::from_iter(0..side), Vec::new());
    for pair in columns.chunks(2) {
        rows.reverse();
        let free =
            rows.iter().filter(|&&row| pair.iter().all(|&column| cells[row][column].is_none()));
        order.extend(free.flat_map(|&row| [(row, pair[0]), (row, pair[1])]));
    }
    let mut bits = format!("{:08b}", text.len());
    bits.extend(text.bytes().map(|byte| format!("{byte:08b}{:08b}", byte.count_ones() % 2)));
    for (&(row, column), bit) in
        order.iter().zip(bits.chars().chain("1110110000010001".chars().cycle()))
    {
        cells[row][column] = Some(bit == '1');
    }
    (cells.iter().map(|row| row.iter().map(|&cell| cell == Some(true)).collect()).collect(), order)
}

/// The symbol, turned and placed at random among random cells.
fn picture(mut symbol: Cells, dice: &mut StdRng) -> Cells {
    let side = symbol.len();
    for _ in 0..dice.random_range(0..4) {
        symbol =
            (0..side).map(|column| symbol.iter().rev().map(|row| row[column]).collect()).collect();
    }
    let mut cells: Cells = (0..32).map(|_| (0..32).map(|_| dice.random()).collect()).collect();
    let (top, left) = (dice.random_range(0..=32 - side), dice.random_range(0..=32 - side));
    for (row, part) in cells[top..].iter_mut().zip(&symbol) {
        row[left..left + side].copy_from_slice(part);
    }
    cells
}

fn code(cells: &Cells) -> String {
    let xs = std::iter::successors(Some(0.1_f64), |x| Some(4.0 * x * (1.0 - x)));
    let mask = xs.flat_map(|x| (0..8).map(move |bit| (255.0 * x) as u8 >> bit & 1 == 1));
    let masked: Vec<_> = cells.iter().flatten().zip(mask).map(|(cell, mask)| cell ^ mask).collect();
    let word = |bits: &[bool]| bits.iter().fold(0, |word, &bit| word << 1 | u32::from(bit));
    masked.chunks(32).map(|bits| format!("{:#x}", word(bits))).collect()
}
