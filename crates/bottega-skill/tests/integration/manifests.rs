use bottega_skill::{Code, Manifest, Policy, split_frontmatter};

use crate::support::{MANIFEST, codes, parse, refusal};

/// What follows `description:`, and what it must be read as.
const DESCRIPTIONS: &[(&str, &str)] = &[
    (" 1.10", "1.10"),
    (" yes", "yes"),
    (" \"  padded\\u00e9 \"", "paddedé"),
    (" 'It''s'", "It's"),
    (" >-\n  One\n  two: #three", "One two: #three"),
    (" |\n  One # kept\n  ---x", "One # kept\n---x"),
    (" !!str 12", "12"),
    (" &anchor Text #word", "Text #word"),
    (" Text # comment #word", "Text"),
    (" Text #", "Text"),
    (" Text\n#comment", "Text"),
    (" Text\n  # comment", "Text"),
    (" C# and F#", "C# and F#"),
    (" \"Text\" #comment", "Text"),
    (" #lunch poll", "#lunch poll"),
    (" Fixes #12 # comment", "Fixes #12"),
    (" Posts to\n  the #lunch channel", "Posts to the #lunch channel"),
    (" Posts to\n  #lunch", "Posts to #lunch"),
    (" Posts to\n  #lunch at\n  noon", "Posts to #lunch at noon"),
    (" Posts to #lunch\n  at noon", "Posts to #lunch at noon"),
    ("\n  Posts to #lunch\n  at noon", "Posts to #lunch at noon"),
    (" Use when: in #lunch # comment", "Use when: in #lunch"),
    (" Use when:", "Use when:"),
    (" Wraps here.\n  Use when: asked", "Wraps here. Use when: asked"),
    (" Use when: one,\n\ttwo", "Use when: one, two"),
    ("\n\tIndented\n\twith tabs", "Indented with tabs"),
    ("\tAfter a tab", "After a tab"),
    (" |\n\tOne\n\tTwo", "One\nTwo"),
    (
        " Wraps at the\nmargin, see\nhttps://example.com",
        "Wraps at the margin, see https://example.com",
    ),
    (" >\nNot indented", "Not indented"),
    (" > On the same line", "> On the same line"),
    ("No space", "No space"),
    ("No space: here", "No space: here"),
    ("\u{a0}Use when: asked", "Use when: asked"),
    (" >\n\u{a0}\u{a0}Use when: asked\n\u{a0}\u{a0}twice", "Use when: asked twice"),
    (" [draft] text", "[draft] text"),
    (" {a} and {b}", "{a} and {b}"),
    (" [unclosed", "[unclosed"),
    (" @mention it", "@mention it"),
    (" %age finder", "%age finder"),
    (" *Bold* start", "*Bold* start"),
    (" **Bold**", "**Bold**"),
    (" !important notice", "!important notice"),
    (" - dash first", "- dash first"),
    (" ? marks", "? marks"),
    (" 'It's fine'", "It's fine"),
    (" \"Says \"hi\" # here\"", "Says \"hi\" # here"),
    (" \"Says \"hi\".\" # comment", "Says \"hi\"."),
    (" \"Says \"hi\".\"\n# a \"comment\"", "Says \"hi\"."),
    (" \"Says \"hi\"\n  and \"bye\"\"", "Says \"hi\" and \"bye\""),
    (" \"Opens C:\\Users\\me\"", "Opens C:\\Users\\me"),
    (" \"Quoted\" then plain", "\"Quoted\" then plain"),
    (" 'Tis the season", "'Tis the season"),
    (" \"Never closed", "\"Never closed"),
    (" \"Wraps.\nUse when: asked\"", "Wraps. Use when: asked"),
];

/// Other keys, which must change nothing whether they come before the description or after it.
const NEIGHBOURS: &[&str] = &[
    "",
    "# comment",
    "argument-hint: [a] [b]",
    "metadata:\n\tname: other\n\tdescription: other",
    "metadata:\n  description: a: b\n name: c",
    "tags:\n- a\n- b: c: d",
    "when: use: this\nglobs: *.rs\ntools: [Read",
    "version: 1\nversion: 2",
    "custom: !tag value",
    "metadata:\n\u{a0}\u{a0}name: other",
    "hooks: {\n  a: 1\n}",
];

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(to_bytes).collect()
}

#[test]
fn descriptions_read_the_same_in_any_company_and_encoding() {
    let mut wrong = Vec::new();
    for (source, expected) in DESCRIPTIONS {
        for neighbour in NEIGHBOURS {
            for yaml in [
                format!("name: demo\ndescription:{source}\n{neighbour}"),
                format!("{neighbour}\ndescription:{source}\nname: demo"),
            ] {
                let text = format!("---\n{yaml}\n---\nOne\ntwo\n");
                let windows = text.replace('\n', "\r\n");
                for bytes in [
                    text.clone().into_bytes(),
                    text.replace('\n', "\r").into_bytes(),
                    format!("\u{feff}\r\n<!-- a\r\n---\r\nb -->\r\n{windows}").into_bytes(),
                    utf16(&windows, u16::to_be_bytes),
                    utf16(&text, u16::to_le_bytes),
                ] {
                    match Manifest::parse(&bytes, None, Policy::Strict) {
                        Ok(read)
                            if (read.name(), read.description(), read.body())
                                == ("demo", expected, "One\ntwo") => {}
                        Ok(read) => wrong.push(format!("{yaml:?}: {:?}", read.description())),
                        Err(error) => wrong.push(format!("{yaml:?}: {error}")),
                    }
                }
            }
        }
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn names_are_taken_as_spelled() {
    for name in ["007", "null", "1e3", "true", "0x1f", "2026-01-15"] {
        let manifest = parse(&format!("name: {name} #note\ndescription: x"), Policy::Strict);
        assert_eq!(manifest.unwrap().name(), name);
    }
}

#[test]
fn keys_may_be_written_in_any_yaml_way() {
    for yaml in [
        "\"name\": demo\n'description' : a #b",
        "\"name\": demo\n'description' : a #b\nbroken: a: b",
        "  name: demo\n  description: a #b\n  #comment",
        "  name: demo\n  broken: a: b\n  description: a #b",
        "\tname: demo\n\tdescription: a #b",
        "name:demo\ndescription:a #b",
        "{name: demo, description: 'a #b'}",
        "text: &text 'a #b'\nname: demo\ndescription: *text",
        "text: &text 'a #b'\nbroken: a: b\nname: demo\ndescription: *text",
        "name: demo\nname: 'demo'\ndescription: a #b\n...",
    ] {
        let manifest =
            parse(yaml, Policy::Strict).unwrap_or_else(|error| panic!("{yaml}: {error}"));
        assert_eq!((manifest.name(), manifest.description()), ("demo", "a #b"), "{yaml}");
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    for (yaml, code, line) in [
        ("name: demo\ndescription: 'a'\n  b", Code::AmbiguousText, 4),
        ("name: demo\ndescription: \"a\n  b\" # c\n\n  d \"e\"", Code::AmbiguousText, 6),
        ("name: demo\ndescription: \"a\"\n  Use when: b", Code::AmbiguousText, 4),
        ("name: demo\ndescription: \"a\"\nb", Code::AmbiguousText, 4),
        ("name: demo\ndescription: a\n\n# Title\n\nA fence was lost.", Code::AmbiguousText, 7),
        ("name: demo\ndescription: a\n\n# Title\n\n- A fence was lost.", Code::AmbiguousText, 7),
        ("Just prose", Code::AmbiguousText, 2),
        ("name: demo\nname: other\ndescription: a", Code::KeyConflict, 3),
        ("name: demo\ndescription: a: b\n\"description\": c", Code::KeyConflict, 4),
        ("name: [demo]\ndescription: a", Code::NotText, 2),
        ("name: demo\ndescription: {a: b}\nbroken: a: b", Code::NotText, 3),
        ("name: demo\ndescription:\n\t- a\n\t- b: c: d", Code::NotText, 3),
        ("name: demo\ndescription: ' '", Code::DescriptionMissing, 3),
        ("name: demo\ndescription: # later", Code::DescriptionMissing, 3),
        ("name: demo\nmetadata:\n  description: a", Code::DescriptionMissing, 1),
    ] {
        let text = format!("---\n{yaml}\n---\n");
        let error =
            Manifest::parse(text.as_bytes(), Some("demo"), Policy::Lenient).expect_err(yaml);
        let fault = &error.diagnostics()[0];
        assert_eq!((fault.code, fault.line), (code, Some(line)), "{yaml}");
    }
}

#[test]
fn a_policy_only_decides_what_refuses() {
    let yaml = "name: Claude's Tips\ndescription: Use: <b> \0";
    let lenient = parse(yaml, Policy::Lenient).unwrap();
    let strict = parse(yaml, Policy::Strict).unwrap_err();
    let refused =
        [Code::NameCharacters, Code::NameReserved, Code::DescriptionTag, Code::NulCharacter];
    assert_eq!(codes(strict.diagnostics()), refused);
    assert_eq!(codes(strict.warnings()), [Code::YamlRepaired]);
    assert_eq!(lenient.warnings().len(), 5);
    assert_eq!(refusal(parse("description: a", Policy::Lenient)), Code::NameMissing);
}

#[test]
fn a_refusal_names_the_file_the_line_and_the_remedy() {
    let text = "\n---\ndescription: é\nname: My Skill\n---";
    let error = Manifest::parse(text.as_bytes(), None, Policy::Strict).unwrap_err();
    let message = "the name `My Skill` may hold only lowercase letters (a-z), digits and hyphens";
    assert_eq!(
        error.to_string(),
        format!("SKILL.md, line 4: {message}. Use a name such as `my-skill`.")
    );
    let fault = &error.diagnostics()[0];
    assert_eq!(fault.to_string(), format!("SKILL.md:4: {message}"));
    assert_eq!(&text[fault.span.clone().unwrap()], "name: My Skill");
    assert_eq!(serde_json::to_value(fault).unwrap()["code"], "name-characters");
}

#[test]
fn other_encodings_are_refused() {
    let without_mark = utf16(MANIFEST, u16::to_le_bytes)[2..].to_vec();
    let utf32 =
        format!("\u{feff}{MANIFEST}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for bytes in [without_mark, utf32, [MANIFEST.as_bytes(), b"caf\xe9"].concat()] {
        assert_eq!(refusal(split_frontmatter(&bytes)), Code::Encoding);
    }
}

#[test]
fn a_disguised_key_is_pointed_out() {
    for line in ["Description: a", "description：a", "\u{1b}[1mdescription\u{1b}[0m: a"] {
        let error = parse(&format!("name: demo\n{line}"), Policy::Lenient).unwrap_err();
        assert!(error.to_string().contains("If line 3"), "{error}");
    }
}

#[test]
fn a_link_saved_as_text_is_explained() {
    let error = split_frontmatter(b"../docs/main.md").unwrap_err();
    assert!(error.to_string().contains("symbolic link"), "{error}");
}

#[test]
fn frontmatter_can_be_split_alone() {
    let split = split_frontmatter(b"<!-- x -->\r\n--- \r\na: 1\r\n---\r\n\r\nText\r\n").unwrap();
    assert_eq!((split.yaml(), split.first_line(), split.body()), ("a: 1\n", 3, "Text"));
}

#[test]
fn other_scalar_keys_can_be_read() {
    let yaml = "name: a\ndescription: b\nversion: 1.10\nhint: [a] [b]\ntags: [c]\nmap:\n  inner: d";
    let manifest = parse(yaml, Policy::Strict).unwrap();
    let fields = ["version", "hint", "tags", "inner"].map(|key| manifest.field(key));
    assert_eq!(fields, [Some("1.10"), Some("[a] [b]"), None, None]);
}

#[test]
fn mount_names_are_safe_and_distinct() {
    let mount = |name: &str| {
        parse(&format!("name: '{name}'\ndescription: a"), Policy::Lenient).unwrap().mount_name()
    };
    assert_eq!(mount("meeting-notes"), "meeting-notes");
    assert!(mount("../Meeting Notes").starts_with("meeting-notes-"));
    assert!(mount("..").starts_with("skill-"));
    assert_ne!(mount("献立"), mount("色見本"));
}

#[test]
fn every_code_is_documented() {
    let manual = include_str!("../../../../docs/skill-format.md");
    for code in Code::ALL {
        assert!(manual.contains(&format!("`{code}`")), "{code}");
    }
}
