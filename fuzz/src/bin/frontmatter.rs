//! Any bytes are read as a `SKILL.md` or refused, and every diagnostic can be shown in its place.
#![no_main]

use bottega_skill::{Manifest, Policy, decode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lenient = Manifest::parse(bytes, Some("demo"), Policy::Lenient);
    let diagnostics = match &lenient {
        Ok(manifest) => manifest.warnings(),
        Err(error) => error.diagnostics(),
    };
    if let Ok(text) = decode(bytes) {
        for diagnostic in diagnostics {
            assert!(diagnostic.span.clone().is_none_or(|span| text.get(span).is_some()));
            assert!(
                diagnostic.line.is_none_or(|line| (1..=text.split('\n').count()).contains(&line))
            );
            assert!(!diagnostic.message.contains(char::is_control), "{diagnostic:?}");
        }
    }
    if let Ok(manifest) = &lenient {
        assert!(!manifest.name().is_empty() && !manifest.description().is_empty());
        let folder = manifest.mount_name();
        assert!((1..=64).contains(&folder.len()));
        assert!(folder.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
    }
    // What an upload may hold must mean the same on an author's machine.
    if let Ok(strict) = Manifest::parse(bytes, Some("demo"), Policy::Strict) {
        let lenient = lenient.unwrap();
        assert_eq!((strict.name(), strict.description()), (lenient.name(), lenient.description()));
        assert!(!strict.name().contains('\0') && !strict.description().contains('\0'));
    }
});
