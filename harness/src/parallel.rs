//! Running independent work on several threads.
