//! The numerals and bullets of lists.

use bottega_docs_core::a1::column_name;

/// Roman numerals in lower case. What they cannot express stays in digits.
pub fn roman(mut number: u32) -> String {
    const VALUES: [u32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    if !(1..4000).contains(&number) {
        return number.to_string();
    }
    let mut text = String::new();
    for (value, letters) in VALUES.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text.push_str(&letters.repeat((number / value) as usize));
        number %= value;
    }
    text
}

/// From `a` to `z`, and then `aa` to `zz`, as Office counts.
pub fn letters(number: u32) -> String {
    match number.checked_sub(1).filter(|&index| index < 780) {
        Some(index) => column_name(index % 26).to_lowercase().repeat(index as usize / 26 + 1),
        None => number.to_string(),
    }
}

/// The Unicode character for one of the Symbol or Wingdings font, which have codes of their own.
pub fn symbol(character: char, font: &str) -> char {
    const GREEK: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ";
    let is_private = ('\u{F000}'..='\u{F0FF}').contains(&character);
    let code = u32::from(character) - if is_private { 0xF000 } else { 0 };
    let is_dingbat = font.contains("dings");
    match (u8::try_from(code), font) {
        (Ok(code @ b' '..=b'@'), "Symbol") => code.into(),
        (Ok(code @ b'A'..=b'z'), "Symbol") => {
            GREEK.chars().nth((code - b'A').into()).unwrap_or('•')
        }
        (Ok(code), "Symbol") => match code {
            0xA3 => '≤',
            0xAE => '→',
            0xB0 => '°',
            0xB1 => '±',
            0xB3 => '≥',
            0xB4 => '×',
            0xD2 | 0xE2 => '®',
            0xD3 | 0xE3 => '©',
            0xD4 | 0xE4 => '™',
            _ => '•',
        },
        (Ok(code), _) if is_dingbat || is_private => match code {
            0x4A => '☺',
            0x6E => '■',
            0x6F..=0x72 | 0xA8 => '☐',
            0x75..=0x77 => '◆',
            0xA7 => '▪',
            0xD8 => '►',
            0xE0 | 0xE8 => '→',
            0xFC => '✓',
            0xFD => '☒',
            0xFE => '☑',
            _ => '•',
        },
        _ => character,
    }
}
