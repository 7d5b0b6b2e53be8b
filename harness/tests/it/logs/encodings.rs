//! From bytes to text.

use super::*;

const LATIN_2: &[u8] = b"submit,runtime,cores,estimate,site,note\n0,1,1,1,Plze\xf2,\xe8\n";
const TEXT: &str = "submit,runtime,cores,estimate,site\n0,1,1,1,Plzeň\n";

#[test]
fn a_label_names_the_encoding() {
    let log = try_read(LATIN_2, "encoding = 'latin2'").unwrap();
    assert_eq!((site_names(&log), log.warnings()), (vec!["Plzeň"], vec![]));
    assert!(refusal(LATIN_2, "encoding = 'czech'").contains("`czech` is not an encoding"));
}

#[test]
fn a_byte_order_mark_comes_before_the_label() {
    let marked = format!("\u{feff}{TEXT}");
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [gzip(gzip(&big)), big, marked.into_bytes()] {
        assert_eq!(site_names(&try_read(bytes, "encoding = 'latin2'").unwrap()), ["Plzeň"]);
    }
}

#[test]
fn only_a_name_that_does_not_decode_brings_a_warning() {
    let log = read(LATIN_2);
    assert_eq!(site_names(&log), ["Plze\u{fffd}"]);
    assert!(matches!(&log.warnings()[..], [only] if only.contains("--encoding")));
    assert_eq!(read(b"submit,runtime,cores,estimate,note\n0,1,1,1,\xe8\n").warnings(), [""; 0]);
}

#[test]
fn utf_16_without_a_mark_needs_its_label() {
    let bytes: Vec<u8> = TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(site_names(&try_read(&bytes, "encoding = 'utf-16le'").unwrap()), ["Plzeň"]);
    assert!(refusal(bytes, "").contains("--encoding"));
}

#[test]
fn a_gzip_cut_anywhere_is_refused() {
    let packed = gzip(TEXT);
    for length in 2..packed.len() {
        assert!(refusal(&packed[..length], "").contains("download it again"), "{length}");
    }
}
