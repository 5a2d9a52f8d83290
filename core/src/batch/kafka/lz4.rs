//! The LZ4 frame that Java's client and librdkafka both write: independent blocks of up to 64 KiB,
//! with no checksums of its own. Taking it block by block is twice as fast as through
//! `lz4_flex`'s frame reader, which buffers each block.

use bytes::{Buf, BufMut};
use lz4_flex::block::{self, DecompressError};

use super::{
    Corruption,
    compression::{check_room, undecodable},
};

pub const USUAL_HEADER: &[u8] = b"\x04\x22\x4d\x18\x60\x40\x82";
const BLOCK_BYTES: usize = 64 << 10;
/// In a block's length: it is stored as it is.
const STORED: u32 = 1 << 31;
const END_MARK: u32 = 0;

/// Replaces `out` with what follows [`USUAL_HEADER`], decompressed.
pub fn read_blocks(mut blocks: &[u8], out: &mut Vec<u8>) -> Result<(), Corruption> {
    // `out` is written over, since emptying it first would mean zeroing all of it again.
    let mut filled = 0;
    loop {
        let length = blocks.try_get_u32_le().map_err(undecodable)?;
        if length == END_MARK {
            out.truncate(filled);
            return Ok(());
        }
        let block = blocks.split_off(..(length & !STORED) as usize);
        let block = block.ok_or_else(|| undecodable("an lz4 block is cut short"))?;
        filled += if length & STORED == 0 {
            // A whole block's room would cost a tiny batch more to zero than to read.
            let likely = BLOCK_BYTES.min(8 * block.len());
            match block::decompress_into(block, room(out, filled, likely)) {
                Err(DecompressError::OutputTooSmall { .. }) => {
                    block::decompress_into(block, room(out, filled, BLOCK_BYTES))
                }
                read => read,
            }
            .map_err(undecodable)?
        } else {
            check_room(filled, block.len())?;
            room(out, filled, block.len()).copy_from_slice(block);
            block.len()
        };
        check_room(filled, 0)?;
    }
}

fn room(out: &mut Vec<u8>, from: usize, length: usize) -> &mut [u8] {
    out.resize(out.len().max(from + length), 0);
    &mut out[from..from + length]
}

pub fn write_frame(payload: &[u8], mut out: Vec<u8>) -> Vec<u8> {
    out.put_slice(USUAL_HEADER);
    for plain in payload.chunks(BLOCK_BYTES) {
        let compressed = block::compress(plain);
        let (block, flag) =
            if compressed.len() < plain.len() { (&compressed[..], 0) } else { (plain, STORED) };
        out.put_u32_le(block.len() as u32 | flag);
        out.put_slice(block);
    }
    out.put_u32_le(END_MARK);
    out
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use lz4_flex::frame::{BlockMode, BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
    use proptest::prelude::*;

    use super::super::compression::{compress, decompress};
    use crate::config::Codec;

    /// Runs of one byte and of noise, so that blocks shrink a lot, a little or not at all.
    fn payloads() -> impl Strategy<Value = Vec<u8>> {
        let run = (any::<u64>(), any::<bool>(), prop_oneof![0..50_usize, 0..90_000_usize]);
        let bytes = |(seed, is_noise, length): (u64, bool, usize)| {
            let next = move |state: &u64| {
                Some(if is_noise { state.wrapping_mul(0x5851_f42d_4c95_7f2d) | 1 } else { *state })
            };
            std::iter::successors(Some(seed), next).take(length).map(|state| (state >> 56) as u8)
        };
        prop::collection::vec(run, 0..4)
            .prop_map(move |runs| runs.into_iter().flat_map(bytes).collect())
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn agrees_with_the_library(payload in payloads(), stale in 0..100_000_usize) {
            let mut read = Vec::new();
            FrameDecoder::new(&compress(Codec::Lz4, &payload)[..]).read_to_end(&mut read).unwrap();
            prop_assert!(read == payload);

            let frame = FrameInfo::new().block_size(BlockSize::Max64KB).block_mode(BlockMode::Linked);
            let mut encoder = FrameEncoder::with_frame_info(frame, Vec::new());
            encoder.write_all(&payload).unwrap();
            for written in [encoder.finish().unwrap(), compress(Codec::Lz4, &payload)] {
                let mut read = vec![7; stale];
                decompress(Codec::Lz4, &written, &mut read).unwrap();
                prop_assert!(read == payload);
            }
        }
    }
}
