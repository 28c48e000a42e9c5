//! Conditional formats and validation.

use bottega_docs_core::{Error, Result};
use bottega_docs_formula::{Range, Value, date, rewrite};
use bottega_docs_office::xml::Element;

use super::Editor;
use super::content::Content;
use super::language::{Allowed, Bounds, Rule};
use super::shift_markup::change_areas;
use crate::styles::{Preset, Style, color_element};
use crate::workbook::{SHEET_ORDER, escape_text, recount};

/// Excel's limit for a list of choices and for each message.
const MAX_LENGTH: usize = 255;

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn threshold(kind: &str) -> Element {
    let threshold = Element::new("cfvo").with("type", kind);
    if kind == "percentile" { threshold.with("val", 50) } else { threshold }
}

impl Editor<'_> {
    /// A value or a formula, as the text of a formula.
    fn operand(&mut self, content: &Content, range: Range) -> Result<String> {
        Ok(match content {
            Content::Formula(typed) => {
                let stored = rewrite::to_stored(typed, None);
                if rewrite::has_table_reference(&stored) {
                    return Err(Error::input("Excel refuses a table's columns in a rule")
                        .hint("refer to the first row's cells, as in $D2>$C2"));
                }
                self.validate(&stored, range.sheet);
                stored
            }
            Content::String(text) => date::from_iso(text, self.workbook.book.epoch)
                .map_or_else(|| quoted(text), |serial| serial.to_string()),
            Content::Value(Value::Text(text)) => quoted(text),
            Content::Value(value) => value.to_text().into(),
            Content::Empty | Content::Link { .. } => {
                return Err(Error::input("expected a number, a date, text or a formula"));
            }
        })
    }

    pub(super) fn add_rule(&mut self, at: &str, rule: Rule, style: Option<Style>) -> Result<()> {
        let range = self.locate(at)?;
        let is_graded = matches!(rule, Rule::ColorScale(_) | Rule::DataBar(_));
        let mut rule = self.rule_element(rule, range)?;
        if !is_graded {
            let style = style.unwrap_or(Style::of_preset(Preset::Warning)).themed(&self.theme);
            rule.set("dxfId", self.workbook.styles.differential(&style)?);
        } else if style.is_some() {
            return Err(Error::input("a colour scale or a data bar takes no `style`"));
        }
        let root = &mut self.workbook.sheets[range.sheet].root;
        let last = root
            .descendants()
            .filter_map(|other| other.parsed::<u64>("priority"))
            .max()
            .unwrap_or(0);
        let rules = Element::new("conditionalFormatting")
            .with("sqref", range.area)
            .with_child(rule.with("priority", last + 1));
        root.insert_ordered(rules, SHEET_ORDER);
        Ok(())
    }

    fn rule_element(&mut self, rule: Rule, range: Range) -> Result<Element> {
        let of_type = |kind: &str| Element::new("cfRule").with("type", kind);
        let comparison = |operator: &str| of_type("cellIs").with("operator", operator);
        let ranked = |count: u16| of_type("top10").with("rank", count.clamp(1, 1000));
        let (element, operands) = match rule {
            Rule::Above(bound) => (comparison("greaterThan"), vec![bound]),
            Rule::Below(bound) => (comparison("lessThan"), vec![bound]),
            Rule::Equals(value) => (comparison("equal"), vec![value]),
            Rule::Between(bounds) => (comparison("between"), bounds.into()),
            Rule::Formula(formula) => (of_type("expression"), vec![Content::Formula(formula)]),
            Rule::Contains(text) => {
                let search =
                    format!("NOT(ISERROR(SEARCH({},{})))", quoted(&text), range.area.first);
                (
                    of_type("containsText").with("operator", "containsText").with("text", text),
                    vec![Content::Formula(search)],
                )
            }
            Rule::Top(count) => (ranked(count), Vec::new()),
            Rule::Bottom(count) => (ranked(count).with("bottom", 1), Vec::new()),
            Rule::Duplicates => (of_type("duplicateValues"), Vec::new()),
            Rule::ColorScale(colors) => {
                let thresholds = match colors.len() {
                    2 => &["min", "max"][..],
                    3 => &["min", "percentile", "max"],
                    _ => return Err(Error::input("a colour scale has two or three colours")),
                };
                let scale = Element::new("colorScale")
                    .with_children(thresholds.iter().map(|kind| threshold(kind)));
                (
                    of_type("colorScale").with_child(scale.with_children(
                        colors.into_iter().map(|color| color_element("color", color)),
                    )),
                    Vec::new(),
                )
            }
            Rule::DataBar(color) => {
                let bar = Element::new("dataBar").with_children([
                    threshold("num").with("val", 0),
                    threshold("max"),
                    color_element("color", color),
                ]);
                (of_type("dataBar").with_child(bar), Vec::new())
            }
        };
        let formulas = operands
            .iter()
            .map(|operand| Ok(Element::new("formula").with_text(self.operand(operand, range)?)));
        Ok(element.with_children(formulas.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn add_validation(
        &mut self,
        at: &str,
        allowed: Allowed,
        messages: [Option<String>; 2],
    ) -> Result<()> {
        let range = self.locate(at)?;
        let mut validation = self.validation_element(allowed, range)?;
        for (name, message) in ["prompt", "error"].into_iter().zip(messages) {
            match message {
                Some(text) if text.chars().count() > MAX_LENGTH => {
                    return Err(Error::input(format!("`{name}` has over {MAX_LENGTH} characters")));
                }
                Some(text) => validation.set(name, escape_text(&text)),
                None => {}
            }
        }
        // A cell has one validation, so the new one takes the place of those that it covers.
        let worksheet = &mut self.workbook.sheets[range.sheet];
        change_areas(&mut worksheet.root, &|name, area| {
            (name != "dataValidation" || range.area.hull(area) != range.area).then_some(area)
        });
        let others = worksheet
            .root
            .descendants()
            .filter(|other| other.name == "dataValidation")
            .filter_map(|other| other.get("sqref"));
        if let Some(other) = others
            .flat_map(crate::workbook::areas)
            .find(|other| other.intersection(range.area).is_some())
        {
            return Err(Error::input(format!(
                "{other} has a validation that overlaps {}",
                range.area
            ))
            .hint("cover all of it to replace it"));
        }
        let list = worksheet.ensure("dataValidations");
        list.push(
            validation
                .with("allowBlank", 1)
                .with("showInputMessage", 1)
                .with("showErrorMessage", 1)
                .with("sqref", range.area),
        );
        recount(list);
        Ok(())
    }

    fn validation_element(&mut self, allowed: Allowed, range: Range) -> Result<Element> {
        let of_type = |kind: &str| Element::new("dataValidation").with("type", kind);
        let with_formula = |kind, text: String| {
            Ok(of_type(kind).with_child(Element::new("formula1").with_text(text)))
        };
        let (kind, Bounds { min, max }) = match allowed {
            Allowed::List(choices) => {
                let list = choices.iter().map(|choice| &*choice.0).collect::<Vec<_>>().join(",");
                if list.split(',').count() != choices.len() || list.chars().count() > MAX_LENGTH {
                    return Err(Error::input(format!(
                        "a `list` has no commas in its choices, and at most {MAX_LENGTH} characters"
                    ))
                    .hint("write the choices into cells, and use `list_from`"));
                }
                return with_formula("list", quoted(&list));
            }
            Allowed::ListFrom(address) => {
                let choices = self.locate(&address)?;
                return with_formula(
                    "list",
                    self.workbook.book.address(choices.sheet, choices.area.absolute()),
                );
            }
            Allowed::Formula(formula) => {
                return with_formula("custom", self.operand(&Content::Formula(formula), range)?);
            }
            Allowed::Whole(bounds) => ("whole", bounds),
            Allowed::Number(bounds) => ("decimal", bounds),
            Allowed::Date(bounds) => ("date", bounds),
            Allowed::Length(bounds) => ("textLength", bounds),
        };
        let operator = match (&min, &max) {
            (Some(_), Some(_)) => "between",
            (Some(_), None) => "greaterThanOrEqual",
            (None, Some(_)) => "lessThanOrEqual",
            (None, None) => return Err(Error::input("give a `min`, a `max` or both")),
        };
        let bounds = ["formula1", "formula2"].into_iter().zip(min.into_iter().chain(max));
        let bounds = bounds
            .map(|(name, bound)| Ok(Element::new(name).with_text(self.operand(&bound, range)?)));
        Ok(of_type(kind)
            .with("operator", operator)
            .with_children(bounds.collect::<Result<Vec<_>>>()?))
    }
}
