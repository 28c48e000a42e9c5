//! The results of formulas, and the properties of their rewriting.
#![cfg(test)]

use bottega_docs_formula::{
    Area, Axis, Book, Evaluator, Formula, FormulaKind, Position, Sheet, Shift, Value, calculate,
    function_names, needs_array, rewrite,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

fn fruit() -> Book {
    let mut sheet = Sheet { name: "Data".into(), ..Sheet::default() };
    let fields = "Item Units Price pear 3 1.5 Apple 10 0.5 fig _ 4 apple 7 0.25".split(' ');
    for (position, field) in
        Area::parse("A1:C5").unwrap().positions().zip(fields).filter(|(_, field)| *field != "_")
    {
        sheet.grid.entry(position).value = field.parse::<f64>().map_or(field.into(), Value::from);
    }
    Book { sheets: vec![sheet], ..Book::default() }
}

#[test]
fn formulas_have_the_results_that_excel_gives() {
    let (book, mut wrong) = (fruit(), Vec::new());
    for (formula, expected) in
        include_str!("cases.tsv").lines().filter_map(|line| line.split_once('\t'))
    {
        let rows = Evaluator::new(&book).rows(&rewrite::to_stored(formula, None), 0).unwrap();
        let row =
            |values: &Vec<Value>| values.iter().map(Value::to_text).collect::<Vec<_>>().join(",");
        let found = rows.iter().map(row).collect::<Vec<_>>().join(";");
        wrong.extend(
            (found != expected).then(|| format!("{formula} gives {found}, not {expected}")),
        );
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn typed_formulas_are_stored_as_excel_spells_them() {
    let cases = [
        ("=xlookup(a1,B:B,C:C)", "_xlfn.XLOOKUP(A1,B:B,C:C)"),
        ("SORT(FILTER(A:A,B:B))", "_xlfn._xlws.SORT(_xlfn._xlws.FILTER(A:A,B:B))"),
        ("LET(x, 1, x + y)", "_xlfn.LET(_xlpm.x, 1, _xlpm.x + y)"),
        ("SUM('My sheet'!A1#)", "SUM(_xlfn.ANCHORARRAY('My sheet'!A1))"),
        ("[@Price]*[@[No. '#]]", "Sales[[#This Row],[Price]]*Sales[[#This Row],[No. '#]]"),
        ("\"ifs(a1)\"&@B:B", "\"ifs(a1)\"&_xlfn.SINGLE(B:B)"),
    ];
    for (typed, stored) in cases {
        assert_eq!(rewrite::to_stored(typed, Some("Sales")), stored);
    }
}

#[test]
fn only_formulas_that_need_it_become_array_formulas() {
    let book = fruit();
    for plain in [
        "SUM(A1:A9)*2",
        "VLOOKUP(A1,B:C,2,0)",
        "INDEX(A:A,MATCH(1,B:B,0))",
        "SUMPRODUCT((A1:A9>1)*B1:B9)",
    ] {
        assert!(!needs_array(plain, &book, 0), "{plain}");
    }
    for array in [
        "A1:A3",
        "SUM(A1:A9*B1:B9)",
        "MAX(IF(A1:A9>1,B1:B9))",
        "SUM(LEN(A1:A9))",
        "COUNTA(UNIQUE(A:A))",
    ] {
        assert!(needs_array(array, &book, 0), "{array}");
    }
}

#[test]
fn references_follow_their_cells() {
    let formula = "SUM($A$2:A9,Other!A5,'Data'!5:5,B:B)&\"A5\"";
    let rows = |start, count, is_insertion| Shift { axis: Axis::Rows, start, count, is_insertion };
    assert_eq!(
        rewrite::shift(formula, "data", true, rows(2, 2, true)),
        "SUM($A$2:A11,Other!A5,'Data'!7:7,B:B)&\"A5\""
    );
    assert_eq!(
        rewrite::shift(formula, "data", true, rows(0, 5, false)),
        "SUM($A$1:A4,Other!A5,'Data'!#REF!,B:B)&\"A5\""
    );
    assert_eq!(
        rewrite::rename_sheet("Data!A1+SUM(Data:End!B2)", "data", "Q1's"),
        "'Q1''s'!A1+SUM('Q1''s:End'!B2)"
    );
    assert_eq!(
        rewrite::shift_name("Data!$A9+Data!A$9", "Data", rows(2, 2, true)),
        "Data!$A9+Data!A$11"
    );
    assert_eq!(rewrite::copy("A1+$B1+LOG10(C$1)", [1, 1]), "B2+$B2+LOG10(D$1)");
}

fn config() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_arguments_make_a_function_panic(
        name in select(function_names()),
        arguments in prop::collection::vec(select(&[
            "", "0", "1", "-1", "2.5", "40", "1E+300", "-1E+300", "\"\"", "\"é*\"", "TRUE", "#N/A", "B4", "A1:C5",
            "B2:B5", "XFD1048576", "{1,2;3,4}", "{1,\"a\"}", "(B2,C3)", "LAMBDA(x,x)",
        ][..]), 0..6),
    ) {
        let (mut book, origin) = (fruit(), Position::new(0, 5));
        let text = rewrite::to_stored(&format!("{name}({})", arguments.join(",")), None).into();
        book.sheets[0].grid.entry(origin).formula = Some(Box::new(Formula { text, origin, kind: FormulaKind::Spill(origin.into()) }));
        let (uncalculated, _) = calculate(&mut book);
        prop_assert_eq!(book.sheets[0].grid.value(origin).is_empty(), !uncalculated.is_empty());
    }

    #[test]
    fn rewriting_keeps_any_text_that_it_has_no_reason_to_change(text in r#"[A-C1-3é$:!'"\[\]#@(), .]{0,24}"#) {
        let shift = Shift { axis: Axis::Rows, start: 1_040_000, count: 1, is_insertion: true };
        prop_assert_eq!(rewrite::shift(&text, "Data", true, shift), &*text);
        prop_assert_eq!(rewrite::rename_sheet(&text, "Data", "Other"), &*text);
    }

    #[test]
    fn deleting_what_was_inserted_restores_a_formula(
        formula in r"\$?[A-F]\$?[1-9](:\$?[A-F]\$?[1-9])?\+SUM\([A-F]:[A-F],[1-9]:[1-9]\)",
        (axis, start, count) in (select(&[Axis::Rows, Axis::Columns][..]), 0..10_u32, 1..4_u32),
    ) {
        let shift = Shift { axis, start, count, is_insertion: true };
        let inserted = rewrite::shift(&formula, "Data", true, shift);
        prop_assert_eq!(rewrite::shift(&inserted, "Data", true, Shift { is_insertion: false, ..shift }), &*formula);
    }
}
