//! Builds requests as JSON, with hashes and signatures that are worked out the plain way.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::keys::MODULUS;
use crate::{Bounds, Invalid, Miner, extend, packing};

pub const MINER: u64 = 1_097_844_002_039;
pub const EXPONENT: u64 = 343_710_770_439;
/// Signatures are powers, so the two exponents can change places.
pub const OTHER: u64 = EXPONENT;
pub const BOUNDS: Bounds = Bounds { bytes: 1 << 20, tries: 20_000 };

/// Three blocks, in which `OTHER` has 900 left and the miner all else, and two new transfers.
pub fn draft() -> Value {
    let reward = |time: &str, amt: i64| json!({"time": time, "recv": MINER, "amt": amt});
    let transfer = |time: &str, send, recv, amt: i64, fee: i64| json!({"time": time, "send": send, "recv": recv, "amt": amt, "fee": fee});
    let block =
        |id: u64, all_tx: Value| json!({"id": id, "all_tx": all_tx, "pow": "0", "target": "g"});
    json!({
        "chain": [
            block(0, json!([reward("10", 500_000_000)])),
            block(1, json!([
                transfer("20", MINER, OTHER, 1000, 5),
                transfer("30", OTHER, MINER, 90, 10),
                reward("40", 500_000_000),
            ])),
            block(2, json!([reward("100", 250_000_000)])),
        ],
        "new_tx": [transfer("110", OTHER, 7, 800, 100), {"time": "120", "recv": 7, "amt": 1}],
        "new_target": "007",
    })
}

/// Adds every hash and signature that the draft does not give, but leaves the miner's new transfers.
pub fn seal(mut request: Value) -> Value {
    let mut previous = "00000000".to_owned();
    for block in request["chain"].as_array_mut().unwrap() {
        block["all_tx"].as_array_mut().unwrap().iter_mut().for_each(sign);
        let hash = block_hash(block, &previous, &text(&block["pow"]));
        previous = text(block.as_object_mut().unwrap().entry("hash").or_insert(hash.into()));
    }
    let new = request["new_tx"].as_array_mut().unwrap();
    new.iter_mut().filter(|transfer| transfer.get("send").is_some()).for_each(sign);
    request
}

pub fn answer(request: &Value, bounds: Bounds) -> Result<Value, Invalid> {
    let packed = packing::pack(request.to_string().as_bytes());
    let answer = extend(packed.as_bytes(), Miner::new(MINER, EXPONENT), bounds)?;
    Ok(serde_json::from_slice(&packing::unpack(answer.as_bytes(), 1 << 30)?).unwrap())
}

pub fn block_hash(block: &Value, previous: &str, pow: &str) -> String {
    let hashes = block["all_tx"].as_array().unwrap().iter().map(|it| text(&it["hash"]));
    let contents: Vec<_> =
        [text(&block["id"]), previous.into()].into_iter().chain(hashes).collect();
    sha(&(sha(&contents.join("|")) + pow))[..8].into()
}

pub fn sign(transaction: &mut Value) {
    let fields = ["time", "send", "recv", "amt", "fee"].map(|name| text(&transaction[name]));
    let send = transaction["send"].as_u64();
    let transaction = transaction.as_object_mut().unwrap();
    let hash = text(transaction.entry("hash").or_insert(sha(&fields.join("|"))[..8].into()));
    if let Some(send) = send {
        let private = if send == MINER { EXPONENT } else { MINER };
        let signature = plain_power(u64::from_str_radix(&hash, 16).unwrap(), private);
        transaction.entry("sig").or_insert(signature.into());
    }
}

pub fn plain_power(base: u64, exponent: u64) -> u64 {
    let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(MODULUS)) as u64;
    let factor = |bit: u32| if exponent >> bit & 1 == 1 { base } else { 1 };
    (0..64).rev().fold(1, |result, bit| times(times(result, result), factor(bit)))
}

fn sha(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    }
}
