//! Splitting rows of numbers, fast. Most of the time that an archive's log takes is spent here.

/// The most fields that a row may have.
const MAX_FIELDS: usize = 64;
const BLOCK: usize = u64::BITS as usize;
/// A word with 1 in each byte.
const EACH: u64 = u64::from_le_bytes([1; 8]);

/// Where the fields of the last row are.
pub(super) struct Fields {
    /// The start and the end of each field in turn, with room for one block too many.
    edges: [u32; 2 * MAX_FIELDS + BLOCK],
    count: usize,
}

impl Fields {
    pub(super) fn new() -> Self {
        Self { edges: [0; _], count: 0 }
    }

    /// Splits at runs of blanks. It looks at 64 bytes at a time, without a branch for each.
    #[inline]
    pub(super) fn split_at_blanks(&mut self, line: &str) {
        let line = line.as_bytes();
        let (blocks, rest) = line.as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let (mut found, mut inside) = (0, 0);
        for index in 0..=blocks.len() {
            if found > 2 * MAX_FIELDS {
                break;
            }
            let filled = filled_bytes(blocks.get(index).unwrap_or(&last));
            let mut edges = filled ^ (filled << 1 | inside);
            inside = filled >> (BLOCK - 1);
            let (slots, count) =
                (&mut self.edges[found..found + BLOCK], edges.count_ones() as usize);
            // Four at a time, so that there are fewer tests. Those beyond the last mean nothing.
            for slots in &mut slots.as_chunks_mut::<4>().0[..count.div_ceil(4)] {
                for slot in slots {
                    *slot = (index * BLOCK) as u32 + edges.trailing_zeros();
                    edges &= edges.wrapping_sub(1);
                }
            }
            found += count;
        }
        self.count = found / 2;
    }

    /// Splits at each tab, so that a field may be empty or hold spaces.
    pub(super) fn split_at_tabs(&mut self, line: &str) {
        let line = line.as_bytes();
        let mut start = 0;
        self.count = 0;
        for end in memchr::memchr_iter(b'\t', line).chain([line.len()]).take(MAX_FIELDS + 1) {
            let padded = line[start..end].trim_ascii_end();
            self.edges[2 * self.count] = (start + padded.len() - padded.trim_ascii().len()) as u32;
            self.edges[2 * self.count + 1] = (start + padded.len()) as u32;
            self.count += 1;
            start = end + 1;
        }
    }

    /// How many fields there are; more than any format has if there are too many to tell.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.count
    }

    /// A field of the line that was split last.
    #[inline]
    pub(super) fn get<'a>(&self, line: &'a str, index: usize) -> &'a str {
        &line[self.edges[2 * index] as usize..self.edges[2 * index + 1] as usize]
    }

    /// The fields from `first` to `last`, with what is between them.
    #[inline]
    pub(super) fn stretch<'a>(&self, line: &'a str, first: usize, last: usize) -> &'a str {
        &line[self.edges[2 * first] as usize..self.edges[2 * last + 1] as usize]
    }

    /// The value of a field of one to eight digits, read all at once. It misses those that start
    /// in the last seven bytes of the line.
    #[inline]
    pub(super) fn short_number(&self, line: &str, index: usize) -> Option<u64> {
        let (start, end) = (self.edges[2 * index], self.edges[2 * index + 1]);
        let unused = 8_u32.checked_sub(end - start).filter(|&unused| unused < 8)?;
        let word = u64::from_le_bytes(*line.as_bytes().get(start as usize..)?.first_chunk()?);
        let digits = (word ^ (0x30 * EACH)) << (8 * unused);
        // Adding 0x76 carries into a byte's top bit from 10 on.
        if (digits.wrapping_add(0x76 * EACH) | digits) & (0x80 * EACH) != 0 {
            return None;
        }
        // Each product joins neighbors: digits into pairs, pairs into fours, and those into one.
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
    }
}

/// One bit for each byte that is above the space.
#[inline]
fn filled_bytes(block: &[u8; BLOCK]) -> u64 {
    let mut flags = [0; BLOCK];
    for at in 0..BLOCK {
        flags[at] = u8::from(block[at] > b' ');
    }
    // The product gathers the flags of a word in its top byte.
    let mut bits = 0;
    for (index, &word) in flags.as_chunks::<8>().0.iter().enumerate() {
        bits |= u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * index);
    }
    bits
}

/// The value of up to ten decimal digits: few enough to be a valid number of seconds.
#[inline]
pub(super) fn digits(field: &str) -> Option<u64> {
    if !(1..=10).contains(&field.len()) {
        return None;
    }
    field.bytes().try_fold(0, |value, byte| {
        let digit = byte.wrapping_sub(b'0');
        (digit < 10).then(|| 10 * value + u64::from(digit))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_word_of_digits_reads_as_single_digits_do(field in "[0-9]{0,9}[/:éa0]?[0-9]?") {
            let line = format!("x\t{field}\t12345678");
            let mut fields = Fields::new();
            fields.split_at_tabs(&line);
            let expected = digits(&field).filter(|_| field.len() <= 8);
            prop_assert_eq!(fields.short_number(&line, 1), expected);
        }

        #[test]
        fn blocks_split_as_single_bytes_do(
            line in "([ 1]|[ 1]|(?s).){0,400}"
        ) {
            let expected: Vec<_> = line.split(|c| c <= ' ').filter(|f| !f.is_empty()).collect();
            let mut fields = Fields::new();
            fields.split_at_blanks(&line);
            let found: Vec<_> = (0..fields.len()).map(|index| fields.get(&line, index)).collect();
            prop_assert!(found == expected || (found.len() >= MAX_FIELDS && expected.starts_with(&found)));
        }
    }
}
