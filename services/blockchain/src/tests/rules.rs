//! Each test changes a valid draft before its hashes and signatures are made, so that it breaks
//! one rule and no other.

use serde_json::{Value, json};

use super::draft::*;
use crate::Invalid::{self, *};

/// Sets the fields at these JSON pointers, or removes those that are given null.
fn change(mut request: Value, changes: Value) -> Value {
    for (pointer, value) in changes.as_object().unwrap() {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let fields = request.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        fields.insert(name.into(), value.clone());
        fields.retain(|_, value| !value.is_null());
    }
    request
}

fn fault(changes: Value) -> Option<Invalid> {
    answer(&seal(change(draft(), changes)), BOUNDS).err()
}

macro_rules! rules {
    ($($name:ident: $($changes:tt => $fault:expr),+;)+) => {$(
        #[test]
        fn $name() {
            $(assert_eq!(fault(json!($changes)), Option::from($fault), "{}", json!($changes));)+
        }
    )+};
}

rules! {
    the_draft_is_valid: {} => None;
    a_chain_has_a_block: {"/chain": [], "/new_tx": []} => Empty;
    ids_count_from_zero: {"/chain/0/id": 1} => BlockId, {"/chain/2/id": 3} => BlockId;
    a_block_s_hash_is_of_its_contents: {"/chain/2/hash": "00000001"} => BlockHash;
    a_block_s_hash_is_below_its_target: {"/chain/1/target": "00000001"} => Target;
    a_block_ends_with_a_reward:
        {"/chain/2/all_tx": []} => NoReward,
        {"/chain/2/all_tx/0/send": MINER, "/chain/2/all_tx/0/fee": 0} => NoReward;
    a_reward_has_no_other_field:
        {"/chain/2/all_tx/0/fee": 0} => NoReward,
        {"/chain/2/all_tx/0/sig": 1} => NoReward,
        {"/chain/2/all_tx/0/note": 1} => Shape;
    a_block_has_one_reward:
        {"/chain/2/all_tx": [
            {"time": "90", "recv": 7, "amt": 250_000_000}, {"time": "100", "recv": MINER, "amt": 250_000_000},
        ]} => Incomplete;
    the_reward_halves_every_two_blocks:
        {"/chain/1/all_tx/2/amt": 250_000_000} => RewardAmount,
        {"/chain/2/all_tx/0/amt": 500_000_000} => RewardAmount;
    a_transaction_s_hash_is_of_its_fields:
        {"/chain/1/all_tx/0/hash": "0badc0de"} => Hash,
        {"/chain/1/all_tx/2/hash": "0badc0de"} => Hash,
        {"/new_tx/0/hash": "0badc0de"} => Hash;
    a_hash_is_eight_lower_case_digits:
        {"/new_tx/0/hash": "0BADC0DE"} => Shape, {"/new_tx/0/hash": "badc0de"} => Shape;
    a_transfer_is_signed_by_its_sender:
        {"/chain/1/all_tx/0/sig": 5} => Signature, {"/new_tx/0/sig": 5} => Signature;
    an_amount_is_not_negative:
        {"/chain/1/all_tx/1/amt": -1} => Negative, {"/new_tx/1/amt": -1} => Negative, {"/new_tx/1/amt": 0} => None;
    a_fee_is_not_negative: {"/chain/1/all_tx/1/fee": -1} => Negative, {"/new_tx/0/fee": -1} => Negative;
    a_balance_covers_the_amount_and_the_fee:
        {"/new_tx/0/amt": 801} => Overdrawn,
        {"/new_tx/0/fee": 101} => Overdrawn,
        {"/chain/1/all_tx/1/amt": 991, "/new_tx": []} => Overdrawn;
    paying_oneself_needs_the_money_too: {"/new_tx/0/recv": OTHER, "/new_tx/0/amt": 801} => Overdrawn;
    the_reward_s_receiver_gets_its_block_s_fees_and_none_sooner:
        {"/new_tx/1/amt": 1_249_999_100} => None, {"/new_tx/1/amt": 1_249_999_101} => Overdrawn;
    amounts_cannot_overflow:
        {"/new_tx/0/amt": i64::MAX, "/new_tx/0/fee": i64::MAX} => Overdrawn,
        {"/new_tx/0/amt": i64::MIN, "/new_tx/0/fee": i64::MIN} => Negative,
        {"/new_tx/0/amt": u64::MAX, "/new_tx/0/fee": 1} => Shape;
    amounts_are_whole_numbers: {"/new_tx/1/amt": 1.5} => Shape, {"/new_tx/1/amt": "1"} => Shape;
    times_rise_strictly:
        {"/chain/1/all_tx/0/time": "10"} => Time,
        {"/chain/1/all_tx/1/time": "20"} => Time,
        {"/chain/1/all_tx/2/time": "29"} => Time,
        {"/new_tx/0/time": "100"} => Time,
        {"/new_tx/1/time": "110"} => Time;
    a_time_is_digits_in_a_string:
        {"/chain/0/all_tx/0/time": "+1"} => Time,
        {"/chain/0/all_tx/0/time": "soon"} => Time,
        {"/chain/0/all_tx/0/time": 1} => Shape,
        {"/chain/0/all_tx/0/time": "0"} => None;
    times_cannot_overflow: {"/chain/2/all_tx/0/time": u64::MAX.to_string(), "/new_tx": []} => Time;
    a_new_transfer_is_whole_or_the_miner_s:
        {"/new_tx/0/fee": null} => Incomplete,
        {"/new_tx/1/fee": 0} => Incomplete,
        {"/new_tx/1/hash": "0badc0de"} => Incomplete;
    the_miner_signs_nothing_in_the_chain:
        {"/chain/1/all_tx/0/send": null, "/chain/1/all_tx/0/fee": null} => Incomplete;
    a_request_has_a_target: {"/new_target": null} => Shape;
    a_target_that_no_hash_is_below_is_not_searched_for:
        {"/new_target": ""} => Unreachable,
        {"/new_target": "000"} => Unreachable,
        {"/new_target": "00000000"} => Unreachable,
        {"/new_target": "0!"} => Unreachable,
        {"/new_target": "000000000"} => TooHard;
}

#[test]
fn a_hash_that_equals_its_target_is_not_below_it() {
    let hash = text(&seal(draft())["chain"][1]["hash"]);
    assert_eq!(fault(json!({"/chain/1/target": hash})), Some(Target));
    assert_eq!(fault(json!({"/chain/1/target": hash + "0"})), None);
}

#[test]
fn a_block_s_hash_covers_its_pow_and_the_block_before() {
    let sealed = seal(draft());
    let kept = |place: usize| sealed["chain"][place]["hash"].clone();
    assert_eq!(fault(json!({"/chain/2/hash": kept(2), "/chain/2/pow": "1"})), Some(BlockHash));
    assert_eq!(fault(json!({"/chain/2/hash": kept(2), "/chain/1/pow": "1"})), Some(BlockHash));
}
