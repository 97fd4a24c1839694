//! URL-safe base64 of zlib.

use std::cell::RefCell;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig, Simd};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::Invalid;

static BASE64: LazyLock<Simd> = LazyLock::new(|| {
    let config = GeneralPurposeConfig::new();
    Simd::url_safe(config.with_decode_padding_mode(DecodePaddingMode::Indifferent))
});

thread_local! {
    // Making one of these takes longer than using it on a chain.
    static DEFLATE: RefCell<Compress> = RefCell::new(Compress::new(Compression::fast(), true));
    static INFLATE: RefCell<Decompress> = RefCell::new(Decompress::new(true));
}

pub fn pack(bytes: &[u8]) -> String {
    // A byte takes at most nine bits.
    let mut zlib = Vec::with_capacity(bytes.len() + bytes.len() / 4 + 64);
    DEFLATE.with_borrow_mut(|deflate| {
        deflate.reset();
        let status = deflate.compress_vec(bytes, &mut zlib, FlushCompress::Finish);
        assert!(matches!(status, Ok(Status::StreamEnd)), "the buffer holds the worst case");
    });
    BASE64.encode(zlib)
}

/// Stops inflating once it has more than `most` bytes.
pub fn unpack(packed: &[u8], most: usize) -> Result<Vec<u8>, Invalid> {
    let zlib = BASE64.decode(packed).map_err(|_| Invalid::Packing)?;
    INFLATE.with_borrow_mut(|inflate| {
        inflate.reset(true);
        let mut bytes = Vec::new();
        loop {
            let room = (bytes.len() + 5 * zlib.len()).min(most + 1 - bytes.len());
            bytes.reserve_exact(room);
            let rest = &zlib[inflate.total_in() as usize..];
            let before = bytes.len();
            let status = inflate.decompress_vec(rest, &mut bytes, FlushDecompress::None);
            match status.map_err(|_| Invalid::Packing)? {
                _ if bytes.len() > most => return Err(Invalid::TooLarge),
                Status::StreamEnd => return Ok(bytes),
                _ if bytes.len() == before => return Err(Invalid::Packing),
                _ => {}
            }
        }
    })
}
