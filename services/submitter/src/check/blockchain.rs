//! Makes requests for `/blockchain`, with their right answers.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::{URL_SAFE, URL_SAFE_PAD_INDIFFERENT};
use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::cases::{BLOCKCHAIN, Case};

const MODULUS: u64 = 1_561_906_343_821;
/// Accounts, and their private exponents.
const KEYS: [(u64, u64); 4] = [
    (1_350_412_573_173, 85_027_901_853),
    (1_137_017_667_747, 542_439_047_435),
    (936_022_225_947, 448_757_235_411),
    (686_028_475_693, 530_669_518_373),
];
const LONGEST_ANSWER: u64 = 1 << 20;

/// The keys that the server mines with.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Miner {
    /// The account that /blockchain mines for
    #[arg(
        long,
        env = "BRAID_MINER_ACCOUNT",
        value_name = "N",
        default_value_t = 1_097_844_002_039
    )]
    pub miner_account: u64,
    /// Its private exponent
    #[arg(
        long,
        env = "BRAID_MINER_EXPONENT",
        hide_env_values = true,
        value_name = "N",
        default_value_t = 343_710_770_439
    )]
    pub miner_exponent: u64,
}

/// The one rule that a request breaks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    TransferHash,
    Signature,
    NegativeAmount,
    NegativeFee,
    Overdraft,
    RepeatedTime,
    RewardAmount,
    NoReward,
    SecondReward,
    BlockId,
    BlockHash,
    MissedTarget,
}

/// `sample` valid chains of 2 to 10 blocks with the target `007`, and one with each fault.
pub fn cases(miner: Miner, sample: usize, dice: &mut StdRng) -> Vec<Case> {
    use Fault::*;
    let faults = [
        TransferHash,
        Signature,
        NegativeAmount,
        NegativeFee,
        Overdraft,
        RepeatedTime,
        RewardAmount,
        NoReward,
        SecondReward,
        BlockId,
        BlockHash,
        MissedTarget,
    ];
    let mut cases = Vec::new();
    for fault in std::iter::repeat_n(None, sample.max(1)).chain(faults.map(Some)) {
        let time = 1_582_520_400_000_000_000;
        let chain = Chain {
            dice,
            miner,
            fault: None,
            time,
            balances: BTreeMap::new(),
            fees: 0,
            blocks: Vec::new(),
        };
        let (request, answer) = chain.request(fault);
        let (label, body) = match fault {
            Some(fault) => (format!("a chain whose fault is {fault:?}"), "INVALID".into()),
            None => (format!("valid chain {}", cases.len() + 1), answer),
        };
        let query = vec![("cc", pack(&request))];
        cases.push(Case { task: BLOCKCHAIN, label, query, body, cache_hit: None });
    }
    cases
}

struct Chain<'a> {
    dice: &'a mut StdRng,
    miner: Miner,
    /// It is made at the first chance.
    fault: Option<Fault>,
    time: u64,
    balances: BTreeMap<u64, i64>,
    fees: i64,
    blocks: Vec<Value>,
}

impl Chain<'_> {
    fn request(mut self, fault: Option<Fault>) -> (Value, Value) {
        let (length, miner) = (self.dice.random_range(2..=10), self.miner.miner_account);
        let faulty = self.dice.random_range(1..length);
        for id in 0..length {
            self.fault = fault.filter(|_| id == faulty);
            let count = if id == 0 { 0 } else { self.dice.random_range(1..=3) };
            let mut all: Vec<_> = (0..count).map(|_| self.transfer(None)).collect();
            let rewards = 1 + i32::from(self.makes(Fault::SecondReward))
                - i32::from(self.makes(Fault::NoReward));
            for _ in 0..rewards {
                let (time, receiver) = (self.next_time(), self.account());
                all.push(self.reward(time, receiver));
            }
            self.mine(all, "8");
        }
        let (chain, last_reward) = (self.blocks.clone(), self.time);
        let mut all = vec![self.transfer(None), self.transfer(Some(miner))];
        let unsigned =
            json!({"time": all[1]["time"], "recv": all[1]["recv"], "amt": all[1]["amt"]});
        let request = json!({"chain": chain, "new_tx": [all[0], unsigned], "new_target": "007"});
        all.push(self.reward(last_reward + 600_000_000_000, miner));
        self.mine(all, if fault.is_some() { "8" } else { "007" });
        (request, json!({"chain": self.blocks}))
    }

    fn makes(&mut self, fault: Fault) -> bool {
        self.fault.take_if(|due| *due == fault).is_some()
    }

    fn next_time(&mut self) -> u64 {
        self.time += if self.makes(Fault::RepeatedTime) {
            0
        } else {
            self.dice.random_range(1..100_000_000_000)
        };
        self.time
    }

    fn account(&mut self) -> u64 {
        KEYS.choose(self.dice)
            .filter(|_| self.dice.random_ratio(4, 5))
            .map_or(self.miner.miner_account, |key| key.0)
    }

    /// From someone who has had money, or with no fee from the `miner`.
    fn transfer(&mut self, miner: Option<u64>) -> Value {
        let send =
            miner.or_else(|| self.balances.keys().copied().choose(self.dice)).unwrap_or_default();
        let balance = self.balances.get(&send).map_or(0, |&balance| balance.max(0));
        let mut fee =
            if miner.is_some() { 0 } else { self.dice.random_range(0..=balance.min(5000)) };
        let mut amt = self.dice.random_range(0..=balance - fee);
        if self.makes(Fault::Overdraft) {
            amt = balance - fee + 1;
        } else if self.makes(Fault::NegativeAmount) {
            amt = -1;
        } else if self.makes(Fault::NegativeFee) {
            fee = -1;
        }
        let (time, recv) = (self.next_time(), self.account());
        *self.balances.entry(send).or_default() -= amt + fee;
        *self.balances.entry(recv).or_default() += amt;
        self.fees += fee;
        let hash = short_hash(&format!("{time}|{send}|{recv}|{amt}|{fee}"))
            ^ u32::from(self.makes(Fault::TransferHash));
        let exponent =
            KEYS.iter().find(|key| key.0 == send).map_or(self.miner.miner_exponent, |key| key.1);
        let sig = power(hash.into(), exponent) + u64::from(self.makes(Fault::Signature));
        let (time, hash) = (time.to_string(), format!("{hash:08x}"));
        json!({"time": time, "send": send, "recv": recv, "amt": amt, "fee": fee, "hash": hash, "sig": sig})
    }

    fn reward(&mut self, time: u64, recv: u64) -> Value {
        let amt =
            (500_000_000 >> (self.blocks.len() / 2)) + i64::from(self.makes(Fault::RewardAmount));
        *self.balances.entry(recv).or_default() += amt + std::mem::take(&mut self.fees);
        let hash = format!("{:08x}", short_hash(&format!("{time}||{recv}|{amt}|")));
        json!({"time": time.to_string(), "recv": recv, "amt": amt, "hash": hash})
    }

    fn mine(&mut self, all: Vec<Value>, target: &str) {
        let id = self.blocks.len() + usize::from(self.makes(Fault::BlockId));
        let first = json!({"hash": "00000000"});
        let hashed = [self.blocks.last().unwrap_or(&first)].into_iter().chain(&all);
        let hashes: Vec<_> = hashed.filter_map(|item| item["hash"].as_str()).collect();
        let contents = Sha256::digest(format!("{id}|{}", hashes.join("|")));
        let contents: String = contents.iter().map(|byte| format!("{byte:02x}")).collect();
        let (flip, misses) =
            (u32::from(self.makes(Fault::BlockHash)), self.makes(Fault::MissedTarget));
        let hash = |pow: u64| format!("{:08x}", short_hash(&format!("{contents}{pow}")) ^ flip);
        let pow =
            (0..u64::MAX).find(|&pow| (hash(pow).as_str() < target) != misses).unwrap_or_default();
        let block = json!({"all_tx": all, "id": id, "pow": pow.to_string(), "target": target, "hash": hash(pow)});
        self.blocks.push(block);
    }
}

fn short_hash(text: &str) -> u32 {
    Sha256::digest(text)[..4].iter().fold(0, |hash, &byte| hash << 8 | u32::from(byte))
}

fn power(base: u64, exponent: u64) -> u64 {
    let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(MODULUS)) as u64;
    match exponent {
        0 => 1,
        _ => {
            times(power(times(base, base), exponent / 2), if exponent % 2 == 1 { base } else { 1 })
        }
    }
}

fn pack(request: &Value) -> String {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    let bytes = zlib.write_all(request.to_string().as_bytes()).and_then(|()| zlib.finish());
    URL_SAFE.encode(bytes.expect("memory can be written to"))
}

/// The JSON in an answer's second line, if it holds any.
pub fn unpack(line: &str) -> Option<Value> {
    let zlib = URL_SAFE_PAD_INDIFFERENT.decode(line).ok()?;
    serde_json::from_reader(ZlibDecoder::new(&zlib[..]).take(LONGEST_ANSWER)).ok()
}
