//! Appends the primitives of Avro's binary encoding.

pub fn long(number: i64, avro: &mut Vec<u8>) {
    let mut zigzag = (number << 1 ^ number >> 63) as u64;
    while zigzag >= 0x80 {
        avro.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    avro.push(zigzag as u8);
}

pub fn bytes(bytes: &[u8], avro: &mut Vec<u8>) {
    long(bytes.len() as i64, avro);
    avro.extend_from_slice(bytes);
}
