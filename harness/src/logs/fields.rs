//! Splitting rows of numbers, fast. Most of the time that an archive's log takes is spent here.

/// The most fields that a row may have.
const MAX_FIELDS: usize = 64;
const BLOCK: usize = u64::BITS as usize;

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
    pub(super) fn split_at_blanks(&mut self, line: &[u8]) {
        let (blocks, rest) = line.as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let (mut found, mut inside) = (0, 0);
        for (index, block) in blocks.iter().chain([&last]).enumerate() {
            if found > 2 * MAX_FIELDS {
                break;
            }
            let filled = filled_bytes(block);
            let mut edges = filled ^ (filled << 1 | inside);
            inside = filled >> (BLOCK - 1);
            while edges != 0 {
                self.edges[found] = (index * BLOCK) as u32 + edges.trailing_zeros();
                found += 1;
                edges &= edges - 1;
            }
        }
        self.count = found / 2;
    }

    /// Splits at each tab, so that a field may be empty or hold spaces.
    pub(super) fn split_at_tabs(&mut self, line: &[u8]) {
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
    pub(super) fn get<'a>(&self, line: &'a [u8], index: usize) -> &'a [u8] {
        &line[self.edges[2 * index] as usize..self.edges[2 * index + 1] as usize]
    }
}

/// One bit for each byte that is above the space.
#[inline]
fn filled_bytes(block: &[u8; BLOCK]) -> u64 {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let words = block.as_chunks::<8>().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    words.enumerate().fold(0, |bits, (index, word)| {
        // Adding 0x5f carries into a byte's top bit from 0x21 on. The product gathers the top bits.
        let tops = (((word & (0x7f * EACH)) + 0x5f * EACH) | word) & (0x80 * EACH);
        bits | (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * index)
    })
}

/// The value of up to ten decimal digits: few enough to be a valid number of seconds.
#[inline]
pub(super) fn digits(field: &[u8]) -> Option<u64> {
    if !(1..=10).contains(&field.len()) {
        return None;
    }
    field.iter().try_fold(0, |value, byte| {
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
        fn blocks_split_as_single_bytes_do(
            line in prop::collection::vec(prop_oneof![Just(b' '), Just(b'1'), any::<u8>()], 0..400)
        ) {
            let expected: Vec<_> = line.split(|&byte| byte <= b' ').filter(|f| !f.is_empty()).collect();
            let mut fields = Fields::new();
            fields.split_at_blanks(&line);
            let found: Vec<_> = (0..fields.len()).map(|index| fields.get(&line, index)).collect();
            prop_assert!(found == expected || (found.len() >= MAX_FIELDS && expected.starts_with(&found)));
        }
    }
}
