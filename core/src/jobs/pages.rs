//! A map whose keys are given out in order, and whose entries leave in any.

use std::collections::VecDeque;

const PAGE: usize = 16;

/// Entries with neighboring keys are neighbors in memory, since they tend to be read together.
#[derive(Debug)]
pub(super) struct Pages<T> {
    /// The pages from the oldest that has an entry on. One whose entries have all left is given up.
    pages: VecDeque<Page<T>>,
    first_page: usize,
    spare: Vec<Page<T>>,
    keys: usize,
    len: usize,
}

#[derive(Debug)]
struct Page<T> {
    entries: Option<Box<[Option<T>; PAGE]>>,
    /// How many of its entries have yet to leave, with those that have yet to come.
    left: usize,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self { pages: VecDeque::new(), first_page: 0, spare: Vec::new(), keys: 0, len: 0 }
    }
}

impl<T> Pages<T> {
    /// The keys that have been given out and may still have an entry.
    #[inline]
    pub(super) fn keys(&self) -> std::ops::Range<usize> {
        self.first_page * PAGE..self.keys
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds an entry under the next key.
    #[inline(always)]
    pub(super) fn push(&mut self, entry: T) {
        let key = self.keys;
        if key.is_multiple_of(PAGE) {
            self.add_page();
        }
        *self.place(key).expect("the last page has room") = Some(entry);
        (self.keys, self.len) = (key + 1, self.len + 1);
    }

    fn add_page(&mut self) {
        let new = || Page { entries: Some(Box::new([const { None }; PAGE])), left: PAGE };
        self.pages.push_back(self.spare.pop().unwrap_or_else(new));
    }

    #[inline]
    pub(super) fn get(&self, key: usize) -> Option<&T> {
        let page = self.pages.get((key / PAGE).wrapping_sub(self.first_page))?;
        page.entries.as_ref()?[key % PAGE].as_ref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: usize) -> Option<&mut T> {
        self.place(key)?.as_mut()
    }

    #[inline]
    fn place(&mut self, key: usize) -> Option<&mut Option<T>> {
        let page = self.pages.get_mut((key / PAGE).wrapping_sub(self.first_page))?;
        Some(&mut page.entries.as_mut()?[key % PAGE])
    }

    /// Gives whether there was such an entry.
    #[inline]
    pub(super) fn remove(&mut self, key: usize) -> bool {
        let Some(place @ Some(_)) = self.place(key) else { return false };
        *place = None;
        let page = &mut self.pages[key / PAGE - self.first_page];
        (page.left, self.len) = (page.left - 1, self.len - 1);
        if page.left == 0 {
            self.spare.push(Page { entries: page.entries.take(), left: PAGE });
            while self.pages.pop_front_if(|page| page.left == 0).is_some() {
                self.first_page += 1;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_holds_what_a_set_holds(steps in prop::collection::vec(0..9usize, 0..400)) {
            let (mut pages, mut expected, mut next) = (Pages::default(), BTreeSet::new(), 0);
            for step in steps {
                if let Some(&key) = expected.iter().nth(step) {
                    prop_assert!(expected.remove(&key) && pages.remove(key) && !pages.remove(key));
                } else {
                    pages.push(next);
                    expected.insert(next);
                    next += 1;
                }
                prop_assert_eq!(pages.len(), expected.len());
                prop_assert!((0..=next + PAGE).all(|key| pages.get(key) == expected.get(&key)));
                prop_assert!(pages.keys().filter_map(|key| pages.get(key)).eq(&expected));
            }
        }
    }
}
