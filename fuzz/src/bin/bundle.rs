//! Any zip is refused, or gives a bundle that stays inside its folder and survives being zipped.
#![no_main]

use bottega_skill::{Bundle, MAX_BUNDLE_BYTES, Policy};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(zip) = bottega_fuzz::as_zip(input) else { return };
    let Ok(bundle) = Bundle::from_zip(&zip, Policy::Lenient) else { return };
    assert!(bundle.size() <= MAX_BUNDLE_BYTES);
    assert!(bundle.file("SKILL.md").is_some());
    assert!(bundle.files().is_sorted_by(|one, next| one.path() < next.path()));
    for file in bundle.files() {
        let path = file.path();
        assert!(!path.contains(['\\', '\0']), "{path:?}");
        assert!(path.split('/').all(|name| !matches!(name, "" | "." | "..")), "{path:?}");
        assert!(path.match_indices('/').all(|(end, _)| bundle.file(&path[..end]).is_none()));
    }
    // Only uploads are served as flat zips, which have no folder to stand in for a missing name.
    let is_upload = Bundle::from_zip(&zip, Policy::Strict).is_ok();
    for zip in [bundle.to_zip()].into_iter().chain(is_upload.then(|| bundle.to_flat_zip())) {
        let again = Bundle::from_zip(&zip.unwrap(), Policy::Lenient).unwrap();
        assert_eq!(again.files(), bundle.files());
        assert_eq!(again.digest(), bundle.digest());
    }
});
