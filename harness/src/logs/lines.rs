//! Where the rows of a log are, for messages.

/// The files of a log and the lines of its jobs. Lines count on from one file to the next.
#[derive(Debug, Default)]
pub(super) struct Lines {
    /// Each file of a folder, with the number of lines before it.
    files: Vec<(u64, String)>,
    /// The position and the line of each job that is not on the line after the one before it.
    jumps: Vec<(usize, u64)>,
    next: u64,
}

impl Lines {
    pub(super) fn begin_file(&mut self, lines_before: u64, name: &str) {
        self.files.push((lines_before, name.to_owned()));
    }

    #[inline]
    pub(super) fn add_job(&mut self, position: usize, line: u64) {
        if line != self.next {
            self.jumps.push((position, line));
        }
        self.next = line + 1;
    }

    pub(super) fn of_job(&self, position: usize) -> u64 {
        let (first, line) = self.jumps[self.jumps.partition_point(|jump| jump.0 <= position) - 1];
        line + (position - first) as u64
    }

    /// The file that has `line`, if the log is a folder, and the line's number there.
    pub(super) fn locate(&self, line: u64) -> (Option<&str>, u64) {
        let file = self.files.iter().rfind(|(before, _)| *before < line);
        file.map_or((None, line), |(before, name)| (Some(name), line - before))
    }
}
