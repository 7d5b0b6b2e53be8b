//! End-to-end tests of coterie.
