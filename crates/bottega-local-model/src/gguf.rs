//! Writing GGUF, llama.cpp's file format:
//! <https://github.com/ggml-org/ggml/blob/master/docs/gguf.md>

use std::io::{self, Write};

use half::f16;

const ALIGNMENT: usize = 32;
/// The weights that share one scale in `Q8_0`.
const BLOCK: usize = 32;

pub(crate) enum Field<'a> {
    Count(u32),
    Real(f32),
    Flag(bool),
    Text(&'a str),
    Texts(Vec<&'a str>),
    Integers(Vec<i32>),
}

/// A vector is kept as it is, and a matrix is quantized to `Q8_0`.
pub(crate) struct Tensor {
    pub name: String,
    /// Rows first.
    pub shape: Vec<usize>,
}

impl Tensor {
    fn is_quantized(&self) -> bool {
        self.shape.len() > 1
    }

    fn padded_bytes(&self) -> usize {
        let count: usize = self.shape.iter().product();
        let bytes = if self.is_quantized() { count / BLOCK * (BLOCK + 2) } else { count * 4 };
        bytes.next_multiple_of(ALIGNMENT)
    }

    /// Writes the tensor's values, which follow the header in the order of the tensors.
    pub(crate) fn write(&self, values: &[f32], output: &mut impl Write) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(self.padded_bytes());
        if self.is_quantized() {
            values.chunks(BLOCK).for_each(|block| quantize(block, &mut bytes));
        } else {
            bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        }
        bytes.resize(self.padded_bytes(), 0);
        output.write_all(&bytes)
    }
}

#[expect(clippy::cast_possible_truncation, reason = "scaling keeps each value within an i8")]
fn quantize(block: &[f32], bytes: &mut Vec<u8>) {
    let scale = block.iter().fold(0.0, |largest: f32, value| largest.max(value.abs())) / 127.0;
    let inverse = if scale > 0.0 { scale.recip() } else { 0.0 };
    bytes.extend(f16::from_f32(scale).to_le_bytes());
    bytes.extend(block.iter().map(|value| ((value * inverse).round() as i8).cast_unsigned()));
}

pub(crate) fn header(fields: &[(&str, Field)], tensors: &[Tensor]) -> Vec<u8> {
    let mut header = Header(b"GGUF".to_vec());
    header.word(3).size(tensors.len()).size(fields.len());
    for (name, field) in fields {
        header.text(name).field(field);
    }
    let mut offset = 0;
    for tensor in tensors {
        header.text(&tensor.name).word(if tensor.is_quantized() { 2 } else { 1 });
        for length in tensor.shape.iter().rev() {
            header.size(*length);
        }
        header.word(if tensor.is_quantized() { 8 } else { 0 }).size(offset);
        offset += tensor.padded_bytes();
    }
    header.0.resize(header.0.len().next_multiple_of(ALIGNMENT), 0);
    header.0
}

struct Header(Vec<u8>);

impl Header {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn word(&mut self, word: u32) -> &mut Self {
        self.bytes(&word.to_le_bytes())
    }

    fn size(&mut self, size: usize) -> &mut Self {
        self.bytes(&(size as u64).to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len()).bytes(text.as_bytes())
    }

    /// Each value follows the number of its type.
    fn field(&mut self, field: &Field) -> &mut Self {
        match field {
            Field::Count(count) => self.word(4).word(*count),
            Field::Real(real) => self.word(6).word(real.to_bits()),
            Field::Flag(flag) => self.word(7).bytes(&[(*flag).into()]),
            Field::Text(text) => self.word(8).text(text),
            Field::Texts(texts) => texts
                .iter()
                .fold(self.word(9).word(8).size(texts.len()), |header, text| header.text(text)),
            Field::Integers(integers) => {
                let header = self.word(9).word(5).size(integers.len());
                integers.iter().fold(header, |header, integer| header.word(integer.cast_unsigned()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_a_scale_and_a_signed_byte_for_each_weight() {
        let mut values = [0.0; 64];
        values[..3].copy_from_slice(&[-254.0, 3.0, 100.0]);
        let mut bytes = Vec::new();
        Tensor { name: String::new(), shape: vec![2, 32] }.write(&values, &mut bytes).unwrap();
        assert_eq!(bytes[..6], [0x00, 0x40, 0x81, 2, 50, 0]);
        assert_eq!(bytes[34..], [0; 62]);
    }
}
