//! Writing a sheet's `sheetData`.

use std::fmt::Write;

use bottega_docs_core::a1::push_column;
use bottega_docs_formula::{
    Cell, ErrorCode, Formula, FormulaKind, Grid, Position, Value, Visibility,
};
use bottega_docs_office::xml::{Element, push_escaped};

use super::markup::Markups;
use super::strings::{StringWriter, escape_text, text_element};

pub(super) fn write<'a>(
    grid: &'a Grid,
    markups: &Markups,
    strings: &mut StringWriter<'a>,
) -> String {
    let mut writer = CellWriter { output: String::new(), markups, strings };
    for row in grid.rows() {
        let number = (row.index + 1).to_string();
        writer.output.extend(["<row r=\"", &number, "\""]);
        writer.attributes(markups.get(row.markup), |_| true);
        writer.output.push_str(if row.visibility == Visibility::Shown {
            ">"
        } else {
            " hidden=\"1\">"
        });
        for cell in &row.cells {
            writer.cell(cell, Position::new(row.index, cell.column), &number);
        }
        writer.output.push_str("</row>");
    }
    writer.output
}

struct CellWriter<'a, 'b> {
    output: String,
    markups: &'b Markups,
    strings: &'b mut StringWriter<'a>,
}

impl<'a> CellWriter<'a, '_> {
    fn attributes(&mut self, element: Option<&Element>, keeps: impl Fn(&str) -> bool) {
        for (name, value) in
            element.iter().flat_map(|element| &element.attributes).filter(|(name, _)| keeps(name))
        {
            self.output.extend([" ", name, "=\""]);
            push_escaped(&mut self.output, value, true);
            self.output.push('"');
        }
    }

    fn cell(&mut self, cell: &'a Cell, position: Position, row_number: &str) {
        let markup = self.markups.get(cell.markup);
        let child = |name| markup?.elements().find(|child| child.local_name() == name);
        let inline = child("is").filter(|_| cell.formula.is_none());
        self.output.push_str("<c r=\"");
        push_column(&mut self.output, cell.column);
        self.output.extend([row_number, "\""]);
        if cell.style != 0 {
            let _ = write!(self.output, " s=\"{}\"", cell.style);
        }
        self.output.push_str(match cell.value {
            Value::Empty | Value::Number(_) => "",
            Value::Text(_) if cell.formula.is_some() => " t=\"str\"",
            Value::Text(_) if inline.is_some() => " t=\"inlineStr\"",
            Value::Text(_) => " t=\"s\"",
            Value::Bool(_) => " t=\"b\"",
            Value::Error(_) => " t=\"e\"",
        });
        // Value metadata, such as a picture in the cell, goes with an error as its stand-in.
        self.attributes(markup, |name| name != "vm" || cell.value.as_error().is_some());
        let spills = cell
            .formula
            .as_ref()
            .is_some_and(|formula| matches!(formula.kind, FormulaKind::Spill(_)));
        if spills && markup.is_none_or(|markup| markup.get("cm").is_none()) {
            self.output.push_str(" cm=\"1\"");
        }
        self.output.push('>');
        if let Some(formula) = &cell.formula {
            self.formula(formula, position, child("f"));
        }
        match (&cell.value, inline) {
            (Value::Empty, _) => {}
            (Value::Text(_), Some(rich)) if !rich.children.is_empty() => {
                rich.write(&mut self.output);
            }
            (Value::Text(text), Some(_)) => {
                Element::new("is").with_child(text_element(text)).write(&mut self.output);
            }
            _ => self.value(cell),
        }
        for other in markup.iter().flat_map(|markup| markup.elements()) {
            if !matches!(other.local_name(), "f" | "is") {
                other.write(&mut self.output);
            }
        }
        self.output.push_str("</c>");
    }

    fn value(&mut self, cell: &'a Cell) {
        let output = &mut self.output;
        output.push_str("<v>");
        let _ = match &cell.value {
            Value::Empty => Ok(()),
            Value::Number(number) if *number == 0.0 || (1e-5..1e16).contains(&number.abs()) => {
                write!(output, "{number}")
            }
            Value::Number(number) => write!(output, "{number:E}"),
            Value::Text(text) if cell.formula.is_some() => {
                push_escaped(output, &escape_text(text), false);
                Ok(())
            }
            Value::Text(text) => write!(output, "{}", self.strings.index(text)),
            Value::Bool(flag) => write!(output, "{}", u8::from(*flag)),
            // Files know only the errors of Excel 2007.
            Value::Error(ErrorCode::Spill | ErrorCode::Calculation) => {
                write!(output, "{}", ErrorCode::Value)
            }
            Value::Error(code) => write!(output, "{code}"),
        };
        output.push_str("</v>");
    }

    /// A formula that cells shared is written out in each, which is always right after they move.
    fn formula(&mut self, formula: &Formula, position: Position, markup: Option<&Element>) {
        let text = formula.text_at(position);
        self.output.push_str("<f");
        self.attributes(markup, |_| true);
        match formula.kind {
            FormulaKind::Plain => {}
            FormulaKind::Array(area) | FormulaKind::Spill(area) => {
                let _ = write!(self.output, " t=\"array\" ref=\"{area}\"");
            }
            FormulaKind::DataTable(area) => {
                let _ = write!(self.output, " t=\"dataTable\" ref=\"{area}\"");
                let inputs = text.trim_start_matches("TABLE(").trim_end_matches(')').split(',');
                for (number, input) in (1..).zip(inputs).filter(|(_, input)| !input.is_empty()) {
                    let _ = match Position::parse(input) {
                        Some(input) => write!(self.output, " r{number}=\"{input}\""),
                        None => write!(self.output, " r{number}=\"A1\" del{number}=\"1\""),
                    };
                }
                return self.output.push_str("/>");
            }
        }
        self.output.push('>');
        push_escaped(&mut self.output, &escape_text(&text), false);
        self.output.push_str("</f>");
    }
}
