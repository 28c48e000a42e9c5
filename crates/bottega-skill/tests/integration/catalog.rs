use bottega_skill::catalog::{Entry, escape, render};

#[test]
fn keeps_the_order_and_keeps_text_as_text() {
    let entries = [
        Entry { name: "zebra", description: "Says \"hi\" & bye.", location: "/skills/zebra" },
        Entry { name: "<b>", description: "</description></skill>", location: "/a&b" },
    ];
    assert_eq!(
        render(entries),
        "<available_skills>\n\
         <skill><name>zebra</name><description>Says \"hi\" &amp; bye.</description>\
         <location>/skills/zebra</location></skill>\n\
         <skill><name>&lt;b&gt;</name><description>&lt;/description&gt;&lt;/skill&gt;</description>\
         <location>/a&amp;b</location></skill>\n\
         </available_skills>"
    );
}

#[test]
fn replaces_what_xml_cannot_hold() {
    assert_eq!(escape("a\0\u{1b}\tb\n&lt;"), "a\u{fffd}\u{fffd}\tb\n&amp;lt;");
}
