//! Packs records, which come in order of user, into the rows of a load.

use std::mem::take;

use braid_store::{StoreError, StoreResult};

use crate::{Piece, Record};

/// A piece, and a batch of pieces, ends with the record that takes it past this.
const FULL_BYTES: usize = 1 << 20;
const BATCH_PIECES: usize = 1024;

#[derive(Default)]
pub struct Packer {
    batch: Vec<Piece>,
    bytes: usize,
    users: u64,
}

impl Packer {
    /// Adds a record, and gives the batch before it if that is full.
    pub fn add(&mut self, user: u64, record: Record<'_>) -> StoreResult<Option<Vec<Piece>>> {
        let number = match self.batch.last() {
            Some(last) if last.user > user => {
                return Err(StoreError::Failed("records came out of order".into()));
            }
            Some(last) if last.user == user => {
                (last.records.len() >= FULL_BYTES).then_some(last.number + 1)
            }
            _ => Some(0),
        };
        let mut full = None;
        if let Some(number) = number {
            if self.bytes >= FULL_BYTES || self.batch.len() == BATCH_PIECES {
                (full, self.bytes) = (Some(take(&mut self.batch)), 0);
            }
            self.users += u64::from(number == 0);
            self.batch.push(Piece { user, number, records: Vec::new() });
        }
        if let Some(Piece { records, .. }) = self.batch.last_mut() {
            let before = records.len();
            postcard::to_io(&record, &mut *records)
                .map_err(|error| StoreError::Failed(error.to_string()))?;
            self.bytes += records.len() - before;
        }
        Ok(full)
    }

    /// The last batch, and how many users there were in all.
    pub fn finish(self) -> (Vec<Piece>, u64) {
        (self.batch, self.users)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Contacts, Tweet};

    #[test]
    fn a_large_user_is_cut_into_pieces_that_join_up_again() {
        let text = &[b'x'; 100_000];
        let record =
            Record::Tweet(Tweet { is_reply: true, is_retweet: false, text, hashtags: b"" });
        let (mut packer, mut pieces) = (Packer::default(), Vec::new());
        for user in [[1].as_slice(), &[2; 30], &[3]].concat() {
            pieces.extend(packer.add(user, record).unwrap().unwrap_or_default());
        }
        assert!(packer.add(2, record).is_err());
        let (last, users) = packer.finish();
        pieces.extend(last);
        let keys: Vec<_> = pieces.iter().map(|piece| (piece.user, piece.number)).collect();
        assert_eq!((keys, users), (vec![(1, 0), (2, 0), (2, 1), (2, 2), (3, 0)], 3));
        let joined = pieces[1..4].iter().flat_map(|piece| piece.records.clone()).collect();
        assert!(Contacts::new(joined).unwrap().records().eq([record; 30]));
    }
}
