//! Any zip is refused as an Office package, or can be read, checked and saved without loss.
#![no_main]

use bottega_docs_core::Source;
use bottega_docs_office::{Package, chart, properties, theme, xml};

fn open(bytes: Vec<u8>) -> bottega_docs_core::Result<Package> {
    Package::open(&Source::from_bytes("fuzzed.docx", bytes))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(zip) = bottega_fuzz::as_zip(input) else { return };
    let Ok(mut package) = open(zip.into_owned()) else { return };
    let _ = (package.check(), properties::read(&package));
    let theme =
        package.main_part().and_then(|main| theme::read(&package, &main)).unwrap_or_default();

    let saved = package.to_bytes().map(|bytes| open(bytes).unwrap());
    for name in package.names() {
        if let (Ok(saved), Ok(contents)) = (&saved, package.read(name)) {
            assert_eq!(saved.read(name).unwrap(), contents, "{name:?}");
        }
        let Ok(root) = package.read_xml(name) else { continue };
        // A part that is edited is written from its tree, so that must be XML which we can read.
        let written = root.to_document();
        xml::parse(&written).unwrap_or_else(|error| panic!("{error}: {written:?}"));
        if root.name == "c:chartSpace" {
            chart::read(&root, &theme);
        }
    }
    let _ = package.make_plain("docx").and_then(|()| package.to_bytes());
});
