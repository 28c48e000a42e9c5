//! What can be wrong with a skill, and which policy refuses it.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// Decides which diagnostics refuse a skill. Both policies see the same diagnostics.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Policy {
    /// For uploads: the platform's rules are enforced.
    Strict,
    /// For local use: whatever has one clear reading loads.
    Lenient,
}

impl Policy {
    /// Whether a diagnostic with this code refuses a skill, rather than warns about it.
    pub fn refuses(self, code: Code) -> bool {
        match code.effect() {
            Effect::Warns => false,
            Effect::RefusesUpload => self == Self::Strict,
            Effect::Refuses | Effect::ExceedsLimit => true,
        }
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Effect {
    Warns,
    RefusesUpload,
    Refuses,
    ExceedsLimit,
}

macro_rules! codes {
    ($($effect:ident { $($variant:ident = $text:literal,)* })*) => {
        /// The kind of a diagnostic. Its text form is stable; messages are not.
        #[derive(Clone, Copy, Debug, Eq, Hash, PartialEq, Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[serde(rename = $text)] $variant,)*)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The stable text form, such as `name-too-long`.
            pub fn as_str(self) -> &'static str {
                match self { $($(Self::$variant => $text,)*)* }
            }

            pub(crate) fn effect(self) -> Effect {
                match self { $($(Self::$variant)|* => Effect::$effect,)* }
            }
        }
    };
}

codes! {
    Warns {
        YamlRepaired = "yaml-repaired",
        HashInDescription = "hash-in-description",
        KeyRepeated = "key-repeated",
        ControlCharacter = "control-character",
        NameHyphens = "name-hyphens",
        NameDiffersFromFolder = "name-differs-from-folder",
        NameTaken = "name-taken",
        ManifestSpelling = "manifest-spelling",
        LeftOut = "left-out",
        LinkBroken = "link-broken",
        ReferenceTooDeep = "reference-too-deep",
        BodyTooLong = "body-too-long",
        DescriptionLacksTrigger = "description-lacks-trigger",
        DescriptionCut = "description-cut",
        DescriptionsAlike = "descriptions-alike",
        BackslashPath = "backslash-path",
        ImportMissing = "import-missing",
        ScriptLineEnds = "script-line-ends",
        OneSurfaceOnly = "one-surface-only",
        KeyUnknown = "key-unknown",
        CompatibilityTooLong = "compatibility-too-long",
        FrontmatterNotFirst = "frontmatter-not-first",
        ArchiveLayout = "archive-layout",
    }
    RefusesUpload {
        NameMissing = "name-missing",
        NameCharacters = "name-characters",
        NameTooLong = "name-too-long",
        NameReserved = "name-reserved",
        DescriptionTooLong = "description-too-long",
        DescriptionTag = "description-tag",
        NulCharacter = "nul-character",
        ManifestLinksOutside = "manifest-links-outside",
    }
    Refuses {
        Encoding = "encoding",
        FrontmatterMissing = "frontmatter-missing",
        FrontmatterUnclosed = "frontmatter-unclosed",
        AmbiguousText = "ambiguous-text",
        KeyConflict = "key-conflict",
        NotText = "not-text",
        DescriptionMissing = "description-missing",
        ManifestMissing = "manifest-missing",
        SeveralSkills = "several-skills",
        PathInvalid = "path-invalid",
        PathConflict = "path-conflict",
        LinkOutside = "link-outside",
        LinkDangling = "link-dangling",
        ZipDamaged = "zip-damaged",
        ZipUnsupported = "zip-unsupported",
        Unreadable = "unreadable",
    }
    ExceedsLimit {
        FrontmatterTooLarge = "frontmatter-too-large",
        BundleTooLarge = "bundle-too-large",
        TooManyFiles = "too-many-files",
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// One fault in a skill: what it is, where it is and how to mend it.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
pub struct Diagnostic {
    pub code: Code,
    /// The file at fault, fit for printing. Files of a skill are relative to its root.
    pub file: String,
    /// The line in that file, counted from 1.
    pub line: Option<usize>,
    /// Byte offsets into the file's text as [`decode`](crate::decode) gives it.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub remedy: String,
}

impl Diagnostic {
    /// A diagnostic about a whole file.
    pub fn new(
        code: Code,
        file: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let (message, remedy) = (message.into(), remedy.into());
        Self { code, file: excerpt(file), line: None, span: None, message, remedy }
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Points at `span` of `text`, which is the whole file.
    pub(crate) fn over(self, text: &str, span: Range<usize>) -> Self {
        self.at(&Location {
            line: 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..span.start]).count(),
            span,
        })
    }

    pub(crate) fn at(self, location: &Location) -> Self {
        Self { span: Some(location.span.clone()), ..self.on_line(location.line) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.file, self.message),
            None => write!(formatter, "{}: {}", self.file, self.message),
        }
    }
}

/// A stretch of a decoded file, and the line on which it starts.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) line: usize,
    pub(crate) span: Range<usize>,
}

/// Makes a user's text fit for a message: bounded, and with nothing that a terminal would act on.
pub(crate) fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 300;
    let mut characters = text.chars();
    let mut shown = String::new();
    for character in characters.by_ref().take(MAX_CHARACTERS) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    if characters.next().is_some() {
        shown.push('…');
    }
    shown
}
