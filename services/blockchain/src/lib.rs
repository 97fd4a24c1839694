//! Validates the harness's chain, and mines one more block. It is a toy currency: its keys have 41
//! bits and its hashes 32.

mod hash;
mod keys;
mod ledger;
mod mine;
mod model;
mod packing;
#[cfg(test)]
mod tests;

pub use keys::Miner;

use ledger::Ledger;
use model::{Answer, Block, Request, Transaction};

/// The nanoseconds from one reward to the next.
const BLOCK_TIME: u64 = 600_000_000_000;

/// How much work a request may cause.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Of the request's JSON.
    pub bytes: usize,
    /// Values of `pow` to try.
    pub tries: u32,
}

/// The first rule that a request breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("it is not URL-safe base64 of zlib")]
    Packing,
    #[error("it is not JSON with the fields of a request")]
    Shape,
    #[error("it inflates past the bound")]
    TooLarge,
    #[error("the chain has no block")]
    Empty,
    #[error("a block's id is not its place")]
    BlockId,
    #[error("a block's hash is wrong")]
    BlockHash,
    #[error("a block's hash is not below its target")]
    Target,
    #[error("a block does not end with a reward")]
    NoReward,
    #[error("a reward's amount is wrong")]
    RewardAmount,
    #[error("a transfer lacks a field")]
    Incomplete,
    #[error("a transaction's hash is wrong")]
    Hash,
    #[error("a signature is wrong")]
    Signature,
    #[error("an amount or a fee is negative")]
    Negative,
    #[error("a balance does not cover a transfer")]
    Overdrawn,
    #[error("a time is not a number, or does not rise")]
    Time,
    #[error("no hash is below the new target")]
    Unreachable,
    #[error("no pow within the bound meets the new target")]
    TooHard,
}

/// Takes a packed request, and gives the packed chain with one new block.
pub fn extend(packed: &[u8], miner: Miner, bounds: Bounds) -> Result<String, Invalid> {
    let json = packing::unpack(packed, bounds.bytes)?;
    let text = str::from_utf8(&json).map_err(|_| Invalid::Shape)?;
    let request = serde_json::from_str(text).map_err(|_| Invalid::Shape)?;
    let chain = add_block(request, miner, bounds.tries)?;
    let mut answer = Vec::with_capacity(json.len() + 1024);
    serde_json::to_writer(&mut answer, &Answer { chain }).expect("these types can be written");
    Ok(packing::pack(&answer))
}

fn add_block(request: Request<'_>, miner: Miner, tries: u32) -> Result<Vec<Block<'_>>, Invalid> {
    let Request { mut chain, new_tx: mut all_tx, new_target: target } = request;
    let mut ledger = Ledger::default();
    for block in &chain {
        ledger.add_block(block)?;
    }
    let last_reward = ledger.time.ok_or(Invalid::Empty)?;
    for transfer in &mut all_tx {
        if let Transaction { send: None, fee: None, hash: None, sig: None, .. } = transfer {
            (transfer.send, transfer.fee) = (Some(miner.account()), Some(0));
            let hash = hash::of_transaction(transfer);
            (transfer.hash, transfer.sig) = (Some(hash), Some(miner.sign(hash)));
        }
        ledger.add_transfer(transfer)?;
    }
    let time = last_reward.checked_add(BLOCK_TIME).ok_or(Invalid::Time)?;
    let mut reward = Transaction {
        time: time.to_string().into(),
        recv: miner.account(),
        amt: ledger.reward(),
        ..Transaction::default()
    };
    reward.hash = Some(hash::of_transaction(&reward));
    all_tx.push(reward);
    let id = ledger.blocks;
    let (pow, hash) = mine::search(&hash::of_contents(id, ledger.hash, &all_tx), &target, tries)?;
    chain.push(Block { all_tx, id, pow: pow.to_string().into(), target, hash });
    Ok(chain)
}
