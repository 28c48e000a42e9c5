//! The styles of tables. Excel's own are not in the file, so their main traits are rebuilt here.

use bottega_docs_core::{Color, Result};
use bottega_docs_formula::{Area, Position, Range, Table};
use bottega_docs_office::xml::Element;
use bottega_docs_render::Stroke;

use crate::styles::{Look, Looks};
use crate::workbook::Workbook;

pub(super) struct TableStyle {
    table: Table,
    has_filter: bool,
    whole: Look,
    header: Look,
    band: Look,
    totals: Look,
}

pub(super) fn read(workbook: &Workbook, looks: &Looks, sheet: usize) -> Result<Vec<TableStyle>> {
    let mut styles = Vec::new();
    for (index, table) in workbook.tables_in(Range { sheet, area: Area::ALL }) {
        let root = workbook.package.read_xml(&workbook.table_parts[index])?;
        let Some((info, name)) =
            root.child("tableStyleInfo").and_then(|info| Some((info, info.get("name")?)))
        else {
            continue;
        };
        let own =
            workbook.styles.entries("tableStyles").find(|style| style.get("name") == Some(name));
        let style = own.map(|own| custom(workbook, looks, own)).or_else(|| built_in(name, looks));
        let Some([whole, header, band, totals]) = style else { continue };
        let band = if info.flag("showRowStripes") == Some(true) { band } else { Look::default() };
        styles.push(TableStyle {
            table: table.clone(),
            has_filter: root.child("autoFilter").is_some(),
            whole,
            header,
            band,
            totals,
        });
    }
    Ok(styles)
}

fn custom(workbook: &Workbook, looks: &Looks, style: &Element) -> [Look; 4] {
    ["wholeTable", "headerRow", "firstRowStripe", "totalRow"].map(|kind| {
        let entry = style.elements().find(|entry| entry.get("type") == Some(kind));
        let format =
            entry.and_then(|entry| workbook.styles.entries("dxfs").nth(entry.parsed("dxfId")?));
        let mut look = Look::default();
        format
            .into_iter()
            .flat_map(Element::elements)
            .filter(|part| kind != "wholeTable" || part.name != "border")
            .for_each(|part| look.apply(part, &looks.colors));
        look
    })
}

/// Each family comes in rows of seven: the text colour, and then the six accents.
fn built_in(name: &str, looks: &Looks) -> Option<[Look; 4]> {
    let name = name.strip_prefix("TableStyle")?;
    let family = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
    let number = name[family.len()..].parse::<usize>().ok()?.checked_sub(1)?;
    let accent =
        (number % 7).checked_sub(1).map_or(Color::BLACK, |index| looks.colors.theme.accents[index]);
    let filled =
        |share: f32| Look { fill: Some(accent.mix(Color::WHITE, share)), ..Look::default() };
    let mut ruled = Look { bold: true, ..Look::default() };
    ruled.borders.top = Some(Stroke::new(accent, 0.75));
    let mut underlined = ruled.clone();
    underlined.borders.bottom = ruled.borders.top;
    let solid = Look { bold: true, color: Some(Color::WHITE), ..filled(0.0) };
    Some(match (family, number / 7) {
        ("Light", 1) => [Look::default(), solid, Look::default(), ruled],
        ("Light", _) => {
            [Look::default(), underlined, filled(if number % 7 == 0 { 0.9 } else { 0.8 }), ruled]
        }
        ("Medium", 1) => [filled(0.8), solid.clone(), filled(0.6), solid],
        ("Medium", 3) => [filled(0.8), underlined, filled(0.6), ruled],
        _ => [Look::default(), solid, filled(0.8), ruled],
    })
}

impl TableStyle {
    /// The cells that have a filter's button on a screen.
    pub(super) fn buttons(&self) -> impl Iterator<Item = Position> {
        let area = self.table.range.area;
        area.positions().take(if self.has_filter { area.size().1 } else { 0 })
    }

    /// Fills in what a cell's own look leaves open.
    pub(super) fn apply(&self, position: Position, look: &mut Look) {
        let (table, area) = (&self.table, self.table.range.area);
        if !area.contains(position) {
            return;
        }
        let own = match position.row {
            row if table.has_header && row == area.first.row => Some(&self.header),
            row if table.has_totals && row == area.last.row => Some(&self.totals),
            row => {
                ((row - area.first.row) % 2 == u32::from(table.has_header)).then_some(&self.band)
            }
        };
        for layer in own.into_iter().chain([&self.whole]) {
            (look.fill, look.color, look.bold) =
                (look.fill.or(layer.fill), look.color.or(layer.color), look.bold || layer.bold);
            look.borders.top = look.borders.top.or(layer.borders.top);
            look.borders.bottom = look.borders.bottom.or(layer.borders.bottom);
        }
    }
}
