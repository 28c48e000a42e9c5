//! What conditional formats do to the look of cells.

use std::cell::OnceCell;

use bottega_docs_core::Color;
use bottega_docs_formula::{Area, Evaluator, Formula, FormulaKind, Position, Value};
use bottega_docs_office::xml::Element;
use bottega_docs_render::{Frame, Paint, Path, Rect, Sides};

use crate::styles::{Look, Looks};
use crate::workbook::{Workbook, areas};

/// Every set of icons is drawn as dots, from the worst to the best.
const ICON_COLORS: [Color; 3] = [Color(0x00D6_5532), Color(0x00EA_C282), Color(0x0068_A490)];

pub(super) struct Rules<'a> {
    workbook: &'a Workbook,
    looks: &'a Looks,
    evaluator: &'a Evaluator<'a>,
    sheet: usize,
    /// The one that takes precedence comes first.
    all: Vec<Rule<'a>>,
}

struct Rule<'a> {
    element: &'a Element,
    areas: Vec<Area>,
    formulas: Vec<Formula>,
    /// The values of its cells, in order.
    values: OnceCell<Vec<Value>>,
    mean: OnceCell<f64>,
}

fn formula(text: &str, origin: Position) -> Formula {
    Formula { text: text.into(), origin, kind: FormulaKind::Spill(origin.into()) }
}

impl<'a> Rules<'a> {
    pub(super) fn new(
        workbook: &'a Workbook,
        looks: &'a Looks,
        evaluator: &'a Evaluator<'a>,
        sheet: usize,
    ) -> Self {
        let mut all = Vec::new();
        for group in workbook.sheets[sheet].root.all("conditionalFormatting") {
            let areas: Vec<Area> = areas(group.get("sqref").unwrap_or_default()).collect();
            let origin = areas.iter().copied().reduce(Area::hull).unwrap_or_default().first;
            all.extend(group.all("cfRule").map(|element| Rule {
                element,
                areas: areas.clone(),
                formulas:
                    element.all("formula").map(|text| formula(&text.text(), origin)).collect(),
                values: OnceCell::new(),
                mean: OnceCell::new(),
            }));
        }
        all.sort_by_key(|rule| rule.element.parsed::<i64>("priority"));
        Self { workbook, looks, evaluator, sheet, all }
    }

    fn covering(&self, position: Position) -> impl Iterator<Item = &Rule<'a>> {
        self.all.iter().filter(move |rule| rule.areas.iter().any(|area| area.contains(position)))
    }

    fn values<'b>(&self, rule: &'b Rule) -> &'b [Value] {
        rule.values.get_or_init(|| {
            let cells =
                rule.areas.iter().flat_map(|&area| self.workbook.grid(self.sheet).cells(area));
            let mut values: Vec<Value> = cells
                .map(|(_, cell)| cell.value.clone())
                .filter(|value| !value.is_empty())
                .collect();
            values.sort_by(Value::order);
            values
        })
    }

    fn numbers<'b>(&self, rule: &'b Rule) -> &'b [Value] {
        let values = self.values(rule);
        &values[..values.partition_point(|value| value.as_number().is_some())]
    }

    pub(super) fn apply(&self, position: Position, look: &mut Look) {
        let value = self.workbook.grid(self.sheet).value(position);
        let mut holding = Vec::new();
        for rule in
            self.covering(position).filter(|rule| self.holds(rule, position, value) == Some(true))
        {
            holding.push(rule);
            if rule.element.flag("stopIfTrue") == Some(true) {
                break;
            }
        }
        for rule in holding.into_iter().rev() {
            let format = rule
                .element
                .parsed("dxfId")
                .and_then(|index| self.workbook.styles.entries("dxfs").nth(index));
            format
                .into_iter()
                .flat_map(Element::elements)
                .for_each(|part| look.apply(part, &self.looks.colors));
            look.fill = value.as_number().and_then(|amount| self.shade(rule, amount)).or(look.fill);
        }
    }

    fn holds(&self, rule: &Rule, position: Position, value: &Value) -> Option<bool> {
        let operand =
            |index: usize| self.evaluator.value(rule.formulas.get(index)?, self.sheet, position);
        let order = |index| Some(value.compare(&operand(index)?));
        let is_set = |name| rule.element.flag(name) == Some(true);
        Some(match (rule.element.get("type")?, rule.element.get("operator").unwrap_or_default()) {
            ("cellIs", "greaterThan") => order(0)?.is_gt(),
            ("cellIs", "greaterThanOrEqual") => order(0)?.is_ge(),
            ("cellIs", "lessThan") => order(0)?.is_lt(),
            ("cellIs", "lessThanOrEqual") => order(0)?.is_le(),
            ("cellIs", "equal") => order(0)?.is_eq(),
            ("cellIs", "notEqual") => order(0)?.is_ne(),
            ("cellIs", operator) => {
                (order(0)? != order(1)? || order(0)?.is_eq()) == (operator == "between")
            }
            ("colorScale", _) => true,
            ("top10", _) => {
                let numbers = self.numbers(rule);
                let rank = rule.element.parsed::<usize>("rank")?;
                let amount = value.as_number()?;
                let count = if is_set("percent") {
                    (numbers.len() * rank.min(100) / 100).max(1)
                } else {
                    rank
                };
                let below = |or_equal: bool| {
                    numbers.partition_point(|other| {
                        other.as_number() < Some(amount) || (or_equal && other == value)
                    })
                };
                (if is_set("bottom") { below(false) } else { numbers.len() - below(true) }) < count
            }
            ("aboveAverage", _) => {
                let numbers = self.numbers(rule);
                let mean = *rule.mean.get_or_init(|| {
                    numbers.iter().filter_map(Value::as_number).sum::<f64>() / numbers.len() as f64
                });
                if rule.element.flag("aboveAverage") == Some(false) {
                    value.as_number()? < mean
                } else {
                    value.as_number()? > mean
                }
            }
            (kind @ ("duplicateValues" | "uniqueValues"), _) if !value.is_empty() => {
                let values = self.values(rule);
                let next =
                    values.get(values.partition_point(|other| other.order(value).is_lt()) + 1);
                next.is_some_and(|next| next.order(value).is_eq()) == (kind == "duplicateValues")
            }
            _ => matches!(operand(0)?, Value::Bool(true)) || operand(0)?.as_number()? != 0.0,
        })
    }

    /// The numbers that a scale's, a bar's or an icon set's `cfvo`s stand for.
    fn thresholds(&self, rule: &Rule, scale: &Element) -> Option<Vec<f64>> {
        let numbers = self.numbers(rule);
        let least = numbers.first()?.as_number()?;
        let most = numbers.last()?.as_number()?;
        let threshold = |entry: &Element| {
            let given = || {
                let origin = rule.areas.first()?.first;
                entry.parsed("val").or_else(|| {
                    self.evaluator
                        .value(&formula(entry.get("val")?, origin), self.sheet, origin)?
                        .as_number()
                })
            };
            Some(match entry.get("type")? {
                "min" => least,
                "max" => most,
                "percent" => least + (most - least) * given()? / 100.0,
                "percentile" => numbers
                    .get(((numbers.len() - 1) as f64 * given()? / 100.0).round() as usize)?
                    .as_number()?,
                _ => given()?,
            })
        };
        scale.all("cfvo").map(threshold).collect()
    }

    fn shade(&self, rule: &Rule, amount: f64) -> Option<Color> {
        let scale = rule.element.child("colorScale")?;
        let colors: Vec<Color> =
            scale.all("color").filter_map(|color| self.looks.colors.resolve(color)).collect();
        let stops = self.thresholds(rule, scale)?;
        let step = usize::from(stops.len() > 2 && amount > stops[1]);
        Some(
            colors.get(step)?.mix(
                *colors.get(step + 1)?,
                share(amount, *stops.get(step)?, *stops.get(step + 1)?),
            ),
        )
    }

    /// Draws a cell's data bar or icon, and says whether its value shows beside it.
    pub(super) fn decorate(&self, position: Position, cell: Rect, frame: &mut Frame) -> bool {
        let Some(amount) = self.workbook.grid(self.sheet).value(position).as_number() else {
            return true;
        };
        let mut shows_value = true;
        for rule in self.covering(position) {
            let Some(kind) = rule.element.child("dataBar").or(rule.element.child("iconSet")) else {
                continue;
            };
            let Some(stops) = self.thresholds(rule, kind).filter(|stops| stops.len() > 1) else {
                continue;
            };
            let room = cell.inset(Sides::all(1.5));
            if let Some(color) =
                kind.child("color").and_then(|color| self.looks.colors.resolve(color))
            {
                frame.fill_rect(
                    Rect {
                        width: room.width * (0.1 + 0.8 * share(amount, stops[0], stops[1])),
                        ..room
                    },
                    Paint { color, opacity: 0.5 },
                );
            } else {
                let rank = stops[1..].iter().filter(|&&stop| amount >= stop).count();
                let rank =
                    if kind.flag("reverse") == Some(true) { stops.len() - 1 - rank } else { rank };
                let color =
                    ICON_COLORS[usize::from(rank > 0) + usize::from(rank == stops.len() - 1)];
                frame.fill(
                    Path::ellipse(Rect::new(room.x + 1.0, room.bottom() - 10.0, 9.0, 9.0)),
                    color,
                );
            }
            shows_value &= kind.flag("showValue") != Some(false);
        }
        shows_value
    }
}

fn share(amount: f64, from: f64, to: f64) -> f32 {
    if to > from { ((amount - from) / (to - from)).clamp(0.0, 1.0) as f32 } else { 1.0 }
}
