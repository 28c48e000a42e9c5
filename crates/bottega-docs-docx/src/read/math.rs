//! Equations as LaTeX (ECMA-376 part 1, 22.1).

use bottega_docs_office::xml::Element;

pub(super) fn latex(element: &Element) -> String {
    let part = |name| element.child(name).map(latex).unwrap_or_default();
    let joined = |name, separator| element.all(name).map(latex).collect::<Vec<_>>().join(separator);
    let setting = |name| element.elements().next()?.child(name)?.get("m:val");
    let script = |mark: &str, name| {
        let text = part(name);
        if text.is_empty() { text } else { format!("{mark}{{{text}}}") }
    };
    let scripts = || script("_", "m:sub") + &script("^", "m:sup");
    match element.name.as_str() {
        "m:t" | "w:t" => element.text().replace('{', r"\{").replace('}', r"\}").replace('$', r"\$"),
        "m:f" => format!(r"\frac{{{}}}{{{}}}", part("m:num"), part("m:den")),
        "m:sSup" | "m:sSub" | "m:sSubSup" => format!("{{{}}}{}", part("m:e"), scripts()),
        "m:sPre" => format!("{{}}{}{}", scripts(), part("m:e")),
        "m:rad" => format!(r"\sqrt[{}]{{{}}}", part("m:deg"), part("m:e"))
            .replacen(r"\sqrt[]", r"\sqrt", 1),
        "m:nary" => format!("{}{} {}", setting("m:chr").unwrap_or("∫"), scripts(), part("m:e")),
        "m:d" => {
            let [opening, closing] =
                [setting("m:begChr").unwrap_or("("), setting("m:endChr").unwrap_or(")")].map(
                    |mark| {
                        if matches!(mark, "{" | "}") { format!(r"\{mark}") } else { mark.into() }
                    },
                );
            format!("{opening}{}{closing}", joined("m:e", setting("m:sepChr").unwrap_or("|")))
        }
        "m:func" => format!("{} {}", part("m:fName"), part("m:e")),
        "m:limLow" => part("m:e") + &script("_", "m:lim"),
        "m:limUpp" => part("m:e") + &script("^", "m:lim"),
        "m:acc" => format!("{{{}{}}}", part("m:e"), setting("m:chr").unwrap_or("\u{302}")),
        "m:bar" => format!(r"\overline{{{}}}", part("m:e")),
        "m:m" => format!(r"\begin{{matrix}}{}\end{{matrix}}", joined("m:mr", r" \\ ")),
        "m:mr" => joined("m:e", " & "),
        "m:eqArr" => joined("m:e", r" \\ "),
        "m:oMathPara" => joined("m:oMath", r" \\ "),
        _ => element.elements().map(latex).collect(),
    }
}
