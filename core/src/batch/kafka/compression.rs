//! The four codecs, framed as Java's client and librdkafka frame them.

use std::io::{self, BufRead, BufReader, Write};

use bytes::Buf;
use lz4_flex::frame::FrameDecoder;

use super::{Corruption, lz4};
use crate::config::Codec;

/// The most that one batch may decompress to; without it a few bytes could exhaust memory.
pub const MAX_BATCH_BYTES: usize = 128 << 20;

/// Java's snappy stream opens with this, then two version numbers. librdkafka writes bare blocks.
const SNAPPY_STREAM_MAGIC: &[u8] = b"\x82SNAPPY\0";
const SNAPPY_VERSIONS_BYTES: usize = 8;

/// Replaces `out` with the decompressed `payload`.
pub fn decompress(codec: Codec, payload: &[u8], out: &mut Vec<u8>) -> Result<(), Corruption> {
    if let (Codec::Lz4, Some(blocks)) = (codec, payload.strip_prefix(lz4::USUAL_HEADER)) {
        return lz4::read_blocks(blocks, out);
    }
    out.clear();
    match codec {
        Codec::None => read_bounded(payload, out),
        Codec::Gzip => {
            read_bounded(BufReader::new(flate2::bufread::MultiGzDecoder::new(payload)), out)
        }
        Codec::Snappy => read_snappy(payload, out),
        Codec::Lz4 => read_bounded(FrameDecoder::new(payload), out),
        Codec::Zstd => {
            let decoder = zstd::Decoder::with_buffer(payload).map_err(undecodable)?;
            read_bounded(BufReader::with_capacity(64 << 10, decoder), out)
        }
    }
}

fn read_bounded(mut reader: impl BufRead, out: &mut Vec<u8>) -> Result<(), Corruption> {
    loop {
        let block = reader.fill_buf().map_err(undecodable)?;
        let length = block.len();
        if length == 0 {
            return Ok(());
        }
        check_room(out.len(), length)?;
        out.extend_from_slice(block);
        reader.consume(length);
    }
}

fn read_snappy(payload: &[u8], out: &mut Vec<u8>) -> Result<(), Corruption> {
    let Some(mut stream) = payload.strip_prefix(SNAPPY_STREAM_MAGIC) else {
        return read_snappy_block(payload, out);
    };
    let cut_short = || undecodable("a snappy block is cut short");
    stream.split_off(..SNAPPY_VERSIONS_BYTES).ok_or_else(cut_short)?;
    while !stream.is_empty() {
        let length = stream.try_get_u32().map_err(undecodable)? as usize;
        read_snappy_block(stream.split_off(..length).ok_or_else(cut_short)?, out)?;
    }
    Ok(())
}

fn read_snappy_block(block: &[u8], out: &mut Vec<u8>) -> Result<(), Corruption> {
    let (start, length) = (out.len(), snap::raw::decompress_len(block).map_err(undecodable)?);
    check_room(out.len(), length)?;
    out.resize(start + length, 0);
    snap::raw::Decoder::new().decompress(block, &mut out[start..]).map_err(undecodable)?;
    Ok(())
}

pub(super) fn check_room(held: usize, more: usize) -> Result<(), Corruption> {
    if held.saturating_add(more) > MAX_BATCH_BYTES { Err(Corruption::TooLarge) } else { Ok(()) }
}

pub(super) fn undecodable(cause: impl ToString) -> Corruption {
    Corruption::Compression(cause.to_string())
}

pub fn compress(codec: Codec, payload: &[u8]) -> Vec<u8> {
    let compressed = || -> io::Result<Vec<u8>> {
        let out = Vec::with_capacity(payload.len() / 3);
        match codec {
            Codec::None => Ok(payload.to_vec()),
            Codec::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(out, Default::default());
                encoder.write_all(payload)?;
                encoder.finish()
            }
            Codec::Snappy => Ok(snap::raw::Encoder::new().compress_vec(payload)?),
            Codec::Lz4 => Ok(lz4::write_frame(payload, out)),
            Codec::Zstd => zstd::bulk::compress(payload, zstd::DEFAULT_COMPRESSION_LEVEL),
        }
    };
    compressed().expect("compressing less than 4 GiB into memory cannot fail")
}
