//! The results of formulas, and the properties of their rewriting.
#![cfg(test)]

use bottega_docs_formula::{
    Area, Axis, Book, Evaluator, Formula, FormulaKind, Position, Sheet, Shift, Value, calculate,
    function_names, needs_array, rewrite, validate,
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
fn a_criterion_counts_the_same_once_its_range_has_an_index() {
    let mut book = fruit();
    for position in Area::parse("E1:E20").unwrap().positions() {
        book.sheets[0].grid.entry(position).value = (0.1 * 3.0 * 10.0).into();
    }
    let evaluator = Evaluator::new(&book);
    for _ in 0..20 {
        assert_eq!(evaluator.rows("COUNTIF(E1:E20,3)", 0).unwrap(), [[Value::Number(20.0)]]);
    }
}

/// Calculates a formula below the data, and returns the values that it fills.
fn spilled(mut book: Book, typed: &str) -> Vec<Value> {
    let text = rewrite::to_stored(typed, None).into();
    let origin = Position::new(20, 0);
    let formula = Formula { text, origin, kind: FormulaKind::Spill(origin.into()) };
    book.sheets[0].grid.entry(origin).formula = Some(Box::new(formula));
    calculate(&mut book);
    let cells = book.sheets[0].grid.cells(Area::ALL).filter(|(position, _)| *position >= origin);
    cells.map(|(_, cell)| cell.value.clone()).collect()
}

/// The blank rows at the end of a range are not stored, and each function must allow for that.
#[test]
fn a_cell_beside_a_range_changes_no_result() {
    const ARGUMENTS: [&str; 4] = ["1", "B2:B9", "B2:B9+1", "B2:C9=0"];
    let mut sorted = fruit();
    sorted.sheets[0].grid.entry(Position::new(4, 1)).value = 12.0.into();
    let mut longer = sorted.clone();
    longer.sheets[0].grid.entry(Position::new(8, 25)).value = true.into();
    let mut lists = ARGUMENTS.map(String::from).to_vec();
    for index in 0..ARGUMENTS.len() * (ARGUMENTS.len() + 1) {
        lists.extend(ARGUMENTS.map(|last| format!("{},{last}", lists[index])));
    }
    let mut formulas: Vec<String> = function_names()
        .into_iter()
        .filter(|name| !name.starts_with("RAND"))
        .flat_map(|name| lists.iter().map(move |list| format!("{name}({list})")))
        .collect();
    formulas.retain(|formula| {
        validate(formula, &longer, 0).is_ok()
            && spilled(sorted.clone(), formula) != spilled(longer.clone(), formula)
    });
    assert_eq!(formulas, [""; 0]);
}

#[test]
fn typed_formulas_are_stored_as_excel_spells_them() {
    let cases = [
        ("=xlookup(a1,B:B,C:C)", "_xlfn.XLOOKUP(A1,B:B,C:C)"),
        ("SORT(FILTER(A:A,B:B))", "_xlfn._xlws.SORT(_xlfn._xlws.FILTER(A:A,B:B))"),
        ("LET(x, 1, x + y)", "_xlfn.LET(_xlpm.x, 1, _xlpm.x + y)"),
        ("LET(year,YEAR(A1),year)", "_xlfn.LET(_xlpm.year,YEAR(A1),_xlpm.year)"),
        ("LET(n,N*2,n+S!n)+n+1", "_xlfn.LET(_xlpm.n,N*2,_xlpm.n+S!n)+n+1"),
        ("LET(f,LAMBDA(x,x),f(x))", "_xlfn.LET(_xlpm.f,_xlfn.LAMBDA(_xlpm.x,_xlpm.x),_xlpm.f(x))"),
        ("SUM('My sheet'!A1#)", "SUM(_xlfn.ANCHORARRAY('My sheet'!A1))"),
        ("[@Price]*[@[No. '#]]", "Sales[[#This Row],[Price]]*Sales[[#This Row],[No. '#]]"),
        ("\"ifs(a1)\"&@B:B", "\"ifs(a1)\"&_xlfn.SINGLE(B:B)"),
    ];
    for (typed, stored) in cases {
        assert_eq!(rewrite::to_stored(typed, Some("Sales")), stored);
    }
}

#[test]
fn an_optional_parameter_reads_as_it_was_typed() {
    let typed = "=LAMBDA(x,[y],x+y)(1)";
    let stored = rewrite::to_stored(typed, None);
    assert_eq!(stored, "_xlfn.LAMBDA(_xlpm.x,_xlop.y,_xlpm.x+_xlpm.y)(1)");
    assert_eq!(validate(&stored, &fruit(), 0).map_err(|error| error.message), Ok(()));
    assert_eq!(rewrite::to_typed(&stored), typed);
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
