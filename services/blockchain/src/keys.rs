//! Textbook RSA, with one modulus for every account.

use crate::hash::Hash;

pub const MODULUS: u64 = 1_561_906_343_821;

/// The account that signs unsigned transfers and takes the reward.
#[derive(Clone, Copy)]
pub struct Miner {
    account: u64,
    exponent: u64,
}

impl Miner {
    /// Trusts that the two belong together. If not, what it signs is invalid.
    pub fn new(account: u64, exponent: u64) -> Self {
        Self { account, exponent }
    }

    /// Whether the private exponent is the account's.
    pub fn can_sign(self) -> bool {
        (2..50).map(Hash).all(|hash| is_signed(hash, self.sign(hash), self.account))
    }

    pub(crate) fn account(self) -> u64 {
        self.account
    }

    pub(crate) fn sign(self, hash: Hash) -> u64 {
        power(hash.0.into(), self.exponent)
    }
}

pub fn is_signed(hash: Hash, signature: u64, account: u64) -> bool {
    power(signature, account) == u64::from(hash.0)
}

/// In Montgomery form, where x stands as x·2⁶⁴, so that no step divides.
pub fn power(base: u64, mut exponent: u64) -> u64 {
    const ONE: u64 = ((1 << 64) % MODULUS as u128) as u64;
    const ONE_SQUARED: u64 = (ONE as u128 * ONE as u128 % MODULUS as u128) as u64;
    let (mut square, mut result) = (multiply(base % MODULUS, ONE_SQUARED), ONE);
    while exponent > 0 {
        let factor = std::hint::select_unpredictable(exponent & 1 == 1, square, ONE);
        (result, square) = (multiply(result, factor), multiply(square, square));
        exponent >>= 1;
    }
    multiply(result, 1) % MODULUS
}

/// a·b/2⁶⁴, below twice the modulus if both are.
fn multiply(a: u64, b: u64) -> u64 {
    /// Of the modulus, modulo 2⁶⁴, where every odd number's 2⁶²-th power is 1.
    const INVERSE: u64 = {
        let (mut inverse, mut steps) = (1_u64, 0);
        while steps < 62 {
            (inverse, steps) = (inverse.wrapping_mul(inverse).wrapping_mul(MODULUS), steps + 1);
        }
        inverse
    };
    let product = u128::from(a) * u128::from(b);
    let multiple = u128::from((product as u64).wrapping_mul(INVERSE)) * u128::from(MODULUS);
    (product >> 64) as u64 + MODULUS - (multiple >> 64) as u64
}
