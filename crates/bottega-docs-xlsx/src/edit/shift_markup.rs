//! Moving the areas that XML names: merges, rules, links, filters, notes, drawings and so on.

use bottega_docs_core::Result;
use bottega_docs_formula::{Area, Axis, Position, Shift, rewrite};
use bottega_docs_office::xml::Element;

use super::shift::band;
use crate::workbook::{Workbook, areas, recount};

/// The elements that apply to the areas in their `ref` or `sqref`, and go when those do.
const PLACED: [&str; 13] = [
    "mergeCell",
    "conditionalFormatting",
    "dataValidation",
    "hyperlink",
    "autoFilter",
    "sortState",
    "sortCondition",
    "protectedRange",
    "ignoredError",
    "sparkline",
    "comment",
    "threadedComment",
    "location",
];
/// The lists that must not be empty.
const LISTS: [&str; 14] = [
    "mergeCells",
    "dataValidations",
    "hyperlinks",
    "protectedRanges",
    "ignoredErrors",
    "conditionalFormattings",
    "sparklines",
    "sparklineGroups",
    "ext",
    "extLst",
    "cols",
    "rowBreaks",
    "colBreaks",
    "sortState",
];

fn own_areas(element: &Element) -> Option<Vec<Area>> {
    if !PLACED.contains(&element.local_name()) {
        return None;
    }
    let attribute = element.get("sqref").or(element.get("ref")).map(String::from);
    Some(areas(&attribute.or_else(|| Some(element.child("xm:sqref")?.text()))?).collect())
}

/// Gives each placed element below `parent` the areas that `change` makes of its own.
pub(super) fn change_areas(parent: &mut Element, change: &impl Fn(&str, Area) -> Option<Area>) {
    let before = parent.elements().count();
    parent.retain(|child| {
        if let Some(old) = own_areas(child) {
            let mut new: Vec<Area> =
                old.iter().filter_map(|&area| change(child.local_name(), area)).collect();
            new.retain(|area| child.name != "mergeCell" || !area.is_cell());
            if new.is_empty() && !old.is_empty() {
                return false;
            }
            let list = new.iter().map(Area::to_string).collect::<Vec<_>>().join(" ");
            match ["sqref", "ref"].into_iter().find(|name| child.get(name).is_some()) {
                _ if new == old => {}
                Some(attribute) => child.set(attribute, list),
                None => child.ensure("xm:sqref", &[]).set_text(list),
            }
        }
        let count = child.elements().count();
        change_areas(child, change);
        let left = child.elements().count();
        left == count
            || !(child.local_name() == "sparklineGroup"
                || (left == 0 && LISTS.contains(&child.local_name())))
    });
    if parent.get("count").is_some() && parent.elements().count() != before {
        recount(parent);
    }
}

/// Removes the rules, the validation and the links that lie wholly inside an area.
pub(super) fn remove_within(sheet: &mut Element, cleared: Area) {
    change_areas(sheet, &|name, area| {
        let is_cleared = matches!(name, "conditionalFormatting" | "dataValidation" | "hyperlink");
        (!is_cleared || cleared.hull(area) != cleared).then_some(area)
    });
}

/// A rule's formulas are written for its first cell. If that goes, they must be written for the
/// next.
pub(super) fn rebase_rules(root: &mut Element, shift: Shift) {
    let deleted = band(shift).span(shift.axis);
    root.visit_mut(&mut |rule| {
        let Some(own) = own_areas(rule).filter(|_| !shift.is_insertion) else { return };
        let survivor = |area: &Area| match area.first.along(shift.axis) {
            index if deleted.contains(&index) => area.first.with(shift.axis, deleted.end() + 1),
            _ => area.first,
        };
        let corner = |areas: &mut dyn Iterator<Item = Position>| {
            areas.map(Area::from).reduce(Area::hull).map(|hull| hull.first)
        };
        let old = corner(&mut own.iter().map(|area| area.first));
        let new = corner(&mut own.iter().filter(|area| shift.area(**area).is_some()).map(survivor));
        let Some((old, new)) =
            old.zip(new).filter(|(old, new)| old != new && rule.local_name() != "sparkline")
        else {
            return;
        };
        rule.visit_mut(&mut |formula| {
            if matches!(formula.local_name(), "f" | "formula" | "formula1" | "formula2")
                && formula.elements().next().is_none()
            {
                formula.set_text(rewrite::copy(&formula.text(), new.offset_from(old)));
            }
        });
    });
}

/// Moves a sheet's or a table's filter, whose conditions count columns from its own first.
pub(super) fn shift_placed(root: &mut Element, shift: Shift) {
    if let Some(filter) = root.child_mut("autoFilter").filter(|_| shift.axis == Axis::Columns)
        && let Some(old) = filter.get("ref").and_then(Area::parse)
    {
        filter.retain(|condition| {
            let Some(offset) = condition.parsed::<u16>("colId") else { return true };
            let moved = shift.index(old.first.column + u32::from(offset)).zip(shift.area(old));
            moved.map(|(column, area)| condition.set("colId", column - area.first.column)).is_some()
        });
    }
    change_areas(root, &|_, area| shift.area(area));
}

/// Where an edge between rows or columns ends up. One that is deleted closes up with the next.
fn edge(shift: Shift, index: u32) -> u32 {
    shift.index(index).unwrap_or(if shift.is_insertion { index } else { shift.start })
}

fn shift_lists(root: &mut Element, shift: Shift) {
    let breaks = if shift.axis == Axis::Rows { "rowBreaks" } else { "colBreaks" };
    if let Some(list) = root.child_mut(breaks) {
        list.retain(|entry| {
            entry
                .parsed("id")
                .and_then(|old| shift.index(old))
                .map(|new| entry.set("id", new))
                .is_some()
        });
        recount(list);
        list.set(
            "manualBreakCount",
            list.elements().filter(|entry| entry.flag("man") == Some(true)).count(),
        );
    }
    if let Some(list) = root.child_mut("cols").filter(|_| shift.axis == Axis::Columns) {
        list.retain(|run| {
            let [first, last] = ["min", "max"].map(|name| {
                run.parsed::<u32>(name).unwrap_or(1).clamp(1, Axis::Columns.limit()) - 1
            });
            let Some((new_first, mut new_last)) = shift.span(first, last) else { return false };
            if shift.is_insertion && last + 1 == shift.start {
                new_last += shift.count;
            }
            run.set("min", new_first + 1);
            run.set("max", new_last + 1);
            true
        });
    }
    root.retain(|list| {
        !["cols", breaks].contains(&&*list.name) || list.elements().next().is_some()
    });
}

fn shift_anchors(root: &mut Element, shift: Shift) {
    let (index_name, offset_name) = if shift.axis == Axis::Rows {
        ("xdr:row", "xdr:rowOff")
    } else {
        ("xdr:col", "xdr:colOff")
    };
    root.visit_mut(&mut |anchor| {
        let mode = anchor.get("editAs").unwrap_or_default().to_owned();
        let mut distance = 0;
        for corner in anchor
            .elements_mut()
            .filter(|corner| matches!(corner.local_name(), "from" | "to") && mode != "absolute")
        {
            let Some(old) =
                corner.child(index_name).and_then(|index| index.text().trim().parse::<u32>().ok())
            else {
                continue;
            };
            let keeps_size = mode == "oneCell" && corner.local_name() == "to";
            let new =
                if keeps_size { old.saturating_add_signed(distance) } else { edge(shift, old) };
            distance = new.wrapping_sub(old).cast_signed();
            corner.ensure(index_name, &[]).set_text(new.to_string());
            if !keeps_size && shift.index(old).is_none() {
                corner.ensure(offset_name, &[]).set_text("0");
            }
        }
    });
}

/// A note's shape names its cell, and has the cells of its corners among eight numbers.
fn shift_legacy_shapes(root: &mut Element, shift: Shift) {
    let (own_name, corners) =
        if shift.axis == Axis::Rows { ("Row", [2, 6]) } else { ("Column", [0, 4]) };
    root.retain(|shape| {
        let Some(data) = shape.find_mut(&|data| data.local_name() == "ClientData") else {
            return true;
        };
        for field in data.elements_mut() {
            let mut numbers: Vec<u32> =
                field.text().split(',').filter_map(|number| number.trim().parse().ok()).collect();
            match (field.local_name(), numbers.len()) {
                ("Anchor", 8) => corners
                    .into_iter()
                    .for_each(|corner| numbers[corner] = edge(shift, numbers[corner])),
                (name, 1) if name == own_name => match shift.index(numbers[0]) {
                    Some(index) => numbers[0] = index,
                    None => return false,
                },
                _ => continue,
            }
            field.set_text(numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", "));
        }
        true
    });
}

impl Workbook {
    pub(super) fn shift_surroundings(&mut self, sheet: usize, shift: Shift) -> Result<()> {
        let worksheet = &mut self.sheets[sheet];
        shift_placed(&mut worksheet.root, shift);
        shift_lists(&mut worksheet.root, shift);
        shift_anchors(&mut worksheet.root, shift);
        if let Some(corner) =
            worksheet.frozen_corner().filter(|corner| shift.start < corner.along(shift.axis))
        {
            worksheet.freeze(corner.with(shift.axis, edge(shift, corner.along(shift.axis))));
        }
        for kind in ["comments", "threadedComment", "pivotTable", "drawing"] {
            for part in self.parts_of(sheet, kind)? {
                self.package.edit_xml(&part, |root| {
                    if kind == "drawing" {
                        shift_anchors(root, shift);
                    } else {
                        shift_placed(root, shift);
                    }
                })?;
            }
        }
        let name = self.name(sheet).to_owned();
        self.edit_pivot_sources(|source| {
            let area = source
                .get("ref")
                .and_then(Area::parse)
                .filter(|_| source.get("sheet") == Some(&name));
            area.and_then(|area| shift.area(area))
                .into_iter()
                .for_each(|area| source.set("ref", area));
        })?;
        self.edit_legacy_drawings(sheet, |root| shift_legacy_shapes(root, shift))
    }
}
