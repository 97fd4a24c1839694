mod draft;
mod rules;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use draft::*;

#[test]
fn the_harness_s_examples_hold() {
    let reward = json!({"time": "1582520400000000000", "recv": 895456882897_u64, "amt": 500000000, "hash": "4b277860"});
    let transfer = json!({
        "time": "1582520454597521976", "send": 895456882897_u64, "recv": 831361201829_u64,
        "amt": 126848946, "fee": 2408, "hash": "c0473abd", "sig": 1523500375459_u64,
    });
    let block = json!({"all_tx": [reward], "id": 0, "pow": "0", "target": "1", "hash": "07c98747"});
    let request = json!({"chain": [block], "new_tx": [transfer], "new_target": "007"});
    let chain = &answer(&request, BOUNDS).unwrap()["chain"];
    assert_eq!([&chain[0], &chain[1]["all_tx"][0]], [&block, &transfer]);
    assert_eq!(chain[1]["all_tx"][1]["time"], "1582521000000000000");
}

#[test]
fn the_new_block_has_the_transfers_then_the_reward() {
    let request = seal(draft());
    let mut chain = answer(&request, BOUNDS).unwrap()["chain"].take();
    let block = chain.as_array_mut().unwrap().pop().unwrap();
    assert_eq!(chain, request["chain"]);
    let mut own = json!({"time": "120", "send": MINER, "recv": 7, "amt": 1, "fee": 0});
    let mut reward = json!({"time": "600000000100", "recv": MINER, "amt": 250_000_000});
    sign(&mut own);
    sign(&mut reward);
    assert_eq!(block["all_tx"], json!([request["new_tx"][0], own, reward]));
    assert_eq!((&block["id"], &block["target"]), (&json!(3), &json!("007")));
}

#[test]
fn each_answer_is_a_valid_chain_until_the_reward_is_nothing_and_beyond() {
    let mut chain = seal(draft())["chain"].take();
    for id in 3..140 {
        let request = json!({"chain": chain, "new_tx": [], "new_target": "4"});
        chain = answer(&request, BOUNDS).unwrap()["chain"].take();
        let expected = (0..id / 2).fold(500_000_000, |reward, _| reward / 2);
        assert_eq!(chain[id]["all_tx"][0]["amt"], expected);
    }
}

#[test]
fn the_search_ends_exactly_at_its_bound() {
    let request = seal(draft());
    let pow: u32 = text(&answer(&request, BOUNDS).unwrap()["chain"][3]["pow"]).parse().unwrap();
    assert!(answer(&request, Bounds { tries: pow + 1, ..BOUNDS }).is_ok());
    assert_eq!(answer(&request, Bounds { tries: pow, ..BOUNDS }), Err(Invalid::TooHard));
}

#[test]
fn inflating_ends_exactly_at_its_bound() {
    let request = seal(draft());
    let bytes = request.to_string().len();
    assert!(answer(&request, Bounds { bytes, ..BOUNDS }).is_ok());
    assert_eq!(answer(&request, Bounds { bytes: bytes - 1, ..BOUNDS }), Err(Invalid::TooLarge));
    // Its end is cut off, which would be another fault if it were reached.
    let huge = packing::pack(&vec![b' '; 4 << 20]);
    let start = &huge.as_bytes()[..huge.len() / 8 * 4];
    assert_eq!(packing::unpack(start, 1 << 20), Err(Invalid::TooLarge));
}

#[test]
fn a_request_that_is_cut_short_or_not_a_request_is_invalid() {
    let outcome = |packed: &str| extend(packed.as_bytes(), Miner::new(MINER, EXPONENT), BOUNDS);
    let packed = packing::pack(seal(draft()).to_string().as_bytes());
    let unpadded = packed.trim_end_matches('=');
    assert_eq!(outcome(unpadded).unwrap(), outcome(&packed).unwrap());
    for length in 0..unpadded.len() {
        assert_eq!(outcome(&packed[..length]), Err(Invalid::Packing), "{length}");
    }
    let deep = format!("{{\"other\":{}", "[".repeat(100_000));
    for json in [&b""[..], b"{}", b"[]", b"\xff", deep.as_bytes()] {
        assert_eq!(outcome(&packing::pack(json)), Err(Invalid::Shape));
    }
}

#[test]
fn only_the_account_s_own_exponent_can_sign() {
    assert!(Miner::new(MINER, EXPONENT).can_sign());
    assert!(!Miner::new(MINER, EXPONENT + 2).can_sign() && !Miner::new(0, 0).can_sign());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn powers_are_those_of_plain_arithmetic(base: u64, exponent: u64) {
        for base in [base, 0, keys::MODULUS, keys::MODULUS - 1] {
            prop_assert_eq!(keys::power(base, exponent), plain_power(base, exponent));
        }
    }

    #[test]
    fn pow_is_the_first_that_meets_any_target(target in "0?[1-9:A-Za-zé][ -~]{0,9}", amt in 0..1000) {
        let mut request = draft();
        (request["new_target"], request["new_tx"][1]["amt"]) = (json!(target), json!(amt));
        let chain = &answer(&seal(request), BOUNDS)?["chain"];
        let hash = |pow: u32| block_hash(&chain[3], &text(&chain[2]["hash"]), &pow.to_string());
        let pow = (0..).find(|&pow| hash(pow) < target).unwrap();
        prop_assert_eq!([text(&chain[3]["pow"]), text(&chain[3]["hash"])], [pow.to_string(), hash(pow)]);
    }

    #[test]
    fn any_bytes_survive_packing(bytes in prop::collection::vec(144..=255_u8, 0..3000)) {
        prop_assert_eq!(packing::unpack(packing::pack(&bytes).as_bytes(), 3000)?, bytes);
    }
}
