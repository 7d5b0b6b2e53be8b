//! Every link leads to a file and a heading, and every page can be found.

use std::path::{Path, PathBuf};

use crate::page::{Page, anchor, workspace};

/// The file that a link within the project leads to, if it exists, and the anchor that it names.
fn target<'l>(page: &Page, link: &'l str) -> (Option<PathBuf>, Option<&'l str>) {
    let (file, heading) = link.split_once('#').map_or((link, None), |(f, h)| (f, Some(h)));
    let here = workspace().join(&page.path);
    let file = if file.is_empty() { here } else { here.with_file_name(file) };
    (file.canonicalize().ok(), heading)
}

fn broken_links(page: &Page) -> Vec<String> {
    let is_broken = |link: &&String| match target(page, link) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(file), Some(name)) => !Page::read(file).headings.iter().any(|h| anchor(h) == name),
    };
    let own = page.links.iter().filter(|link| !link.contains("://"));
    own.filter(is_broken).map(|link| format!("{}: {link}", page.path.display())).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let broken = Vec::from_iter(Page::all().iter().flat_map(broken_links));
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_missing_file_and_a_missing_heading_are_both_seen() {
    let text = "[a](../README.md#limits) [b](../README.md#nothing) ![c](nothing.png)";
    let broken = broken_links(&Page::parse("docs/page.md".into(), text.into()));
    assert_eq!(broken, ["docs/page.md: ../README.md#nothing", "docs/page.md: nothing.png"]);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = Page::read("README.md");
    let listed = Vec::from_iter(readme.links.iter().filter_map(|link| target(&readme, link).0));
    for page in Page::all().iter().filter(|page| page.path.starts_with("docs")) {
        let file = workspace().join(&page.path).canonicalize().unwrap();
        assert!(listed.contains(&file), "{}", page.path.display());
    }
}

/// A crate's README is shown away from the repository, so it names a page and does not link to it.
#[test]
fn every_page_that_is_named_exists() {
    for page in Page::all() {
        for span in page.spans.iter().filter(|span| span.starts_with("docs/")) {
            assert!(workspace().join(Path::new(span)).exists(), "{}: {span}", page.path.display());
        }
    }
}
