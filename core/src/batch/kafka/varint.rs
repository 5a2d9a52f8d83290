//! Zigzag varints, as records use them.

#[inline(always)]
pub fn read(bytes: &mut &[u8]) -> Option<i64> {
    let zigzag = match **bytes {
        [first @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            u64::from(first)
        }
        [first, second @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            u64::from(first & 0x7f) | u64::from(second) << 7
        }
        _ => read_long(bytes)?,
    };
    Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

fn read_long(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[inline(always)]
pub fn write(out: &mut Vec<u8>, value: i64) {
    let mut rest = zigzag(value);
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline(always)]
pub fn len(value: i64) -> usize {
    ((zigzag(value) | 1).ilog2() / 7 + 1) as usize
}

#[inline(always)]
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}
