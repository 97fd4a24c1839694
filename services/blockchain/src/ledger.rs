//! The rules of a chain, applied one transaction at a time.

use crate::hash::{self, Hash};
use crate::model::{Block, Transaction};
use crate::{Invalid, keys};

const FIRST_REWARD: i64 = 500_000_000;

/// The state after some blocks. No sum here can overflow: money comes only from rewards, and all
/// that there will ever be add up to less than four first ones.
#[derive(Default)]
pub struct Ledger {
    pub blocks: u64,
    /// The last block's.
    pub hash: Hash,
    /// The last transaction's.
    pub time: Option<u64>,
    balances: foldhash::HashMap<u64, i64>,
    /// Paid since the last reward.
    fees: i64,
}

impl Ledger {
    /// The next block's.
    pub fn reward(&self) -> i64 {
        FIRST_REWARD >> (self.blocks / 2).min(63)
    }

    pub fn add_block(&mut self, block: &Block<'_>) -> Result<(), Invalid> {
        require(block.id == self.blocks, Invalid::BlockId)?;
        let (reward, transfers) = block.all_tx.split_last().ok_or(Invalid::NoReward)?;
        transfers.iter().try_for_each(|transfer| self.add_transfer(transfer))?;
        self.add_reward(reward)?;
        let contents = hash::of_contents(block.id, self.hash, &block.all_tx);
        require(hash::of_block(&contents, &block.pow) == block.hash, Invalid::BlockHash)?;
        require(block.hash.is_below(&block.target), Invalid::Target)?;
        (self.blocks, self.hash) = (self.blocks + 1, block.hash);
        Ok(())
    }

    pub fn add_transfer(&mut self, transfer: &Transaction<'_>) -> Result<(), Invalid> {
        let &Transaction {
            send: Some(send),
            fee: Some(fee),
            hash: Some(hash),
            sig: Some(sig),
            recv,
            amt,
            ..
        } = transfer
        else {
            return Err(Invalid::Incomplete);
        };
        self.check_time_and_hash(transfer)?;
        require(keys::is_signed(hash, sig, send), Invalid::Signature)?;
        require(amt >= 0 && fee >= 0, Invalid::Negative)?;
        let balance = self.balances.entry(send).or_default();
        *balance -=
            amt.checked_add(fee).filter(|cost| cost <= balance).ok_or(Invalid::Overdrawn)?;
        *self.balances.entry(recv).or_default() += amt;
        self.fees += fee;
        Ok(())
    }

    fn add_reward(&mut self, reward: &Transaction<'_>) -> Result<(), Invalid> {
        let is_reward = matches!(reward, Transaction { send: None, fee: None, sig: None, .. });
        require(is_reward, Invalid::NoReward)?;
        self.check_time_and_hash(reward)?;
        require(reward.amt == self.reward(), Invalid::RewardAmount)?;
        *self.balances.entry(reward.recv).or_default() +=
            reward.amt + std::mem::take(&mut self.fees);
        Ok(())
    }

    fn check_time_and_hash(&mut self, transaction: &Transaction<'_>) -> Result<(), Invalid> {
        let time = transaction.time.parse().ok().filter(|_| !transaction.time.starts_with('+'));
        require(time > self.time, Invalid::Time)?;
        self.time = time;
        require(transaction.hash == Some(hash::of_transaction(transaction)), Invalid::Hash)
    }
}

fn require(holds: bool, otherwise: Invalid) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(otherwise) }
}
