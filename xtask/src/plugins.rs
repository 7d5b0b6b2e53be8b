//! The workspace's own plugins. A crate is linked only if code names it; `new-plugin` adds a line.
