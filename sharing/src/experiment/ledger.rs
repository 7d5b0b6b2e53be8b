//! Who lends to whom, and how much of it is not yet booked.

/// A copy of every neighbor set, in rows of one flat table.
///
/// Each step reads every set, and booking a loan visits the borrower, far away in memory. With this
/// table a step reads memory in order, and booking waits until somebody will look. Otherwise cache
/// misses make the time grow faster than the number of organizations.
pub(super) struct Ledger {
    row_length: usize,
    lengths: Vec<u32>,
    borrowers: Vec<u32>,
    unbooked: Vec<f64>,
}

impl Ledger {
    pub(super) fn new(lenders: usize, row_length: usize) -> Self {
        Self {
            row_length,
            lengths: vec![0; lenders],
            borrowers: vec![0; lenders * row_length],
            unbooked: vec![0.0; lenders * row_length],
        }
    }

    /// The neighbors of `lender`, and what each has been lent since it was last booked.
    pub(super) fn row(&mut self, lender: usize) -> (&[u32], &mut [f64]) {
        let start = lender * self.row_length;
        let row = start..start + self.lengths[lender] as usize;
        (&self.borrowers[row.clone()], &mut self.unbooked[row])
    }

    /// Adds `borrower` to the row of `lender`, unless it is there.
    pub(super) fn open(&mut self, lender: usize, borrower: u32) {
        if !self.row(lender).0.contains(&borrower) {
            self.borrowers[lender * self.row_length + self.lengths[lender] as usize] = borrower;
            self.lengths[lender] += 1;
        }
    }

    /// Takes out what `lender` has lent to `borrower` and not yet booked.
    pub(super) fn take(&mut self, lender: usize, borrower: u32) -> f64 {
        let (borrowers, unbooked) = self.row(lender);
        let place = borrowers.iter().position(|&other| other == borrower);
        place.map_or(0.0, |place| std::mem::take(&mut unbooked[place]))
    }

    /// Removes `borrower`, whose loan has been taken out, from the row of `lender`.
    pub(super) fn close(&mut self, lender: usize, borrower: u32) {
        let place = self.row(lender).0.iter().position(|&other| other == borrower);
        let start = lender * self.row_length;
        let place = start + place.expect("only a neighbor is dropped");
        self.lengths[lender] -= 1;
        let last = start + self.lengths[lender] as usize;
        self.borrowers.swap(place, last);
        self.unbooked.swap(place, last);
    }
}
