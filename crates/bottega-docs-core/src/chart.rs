//! Charts, described in the same way for workbooks, reports, documents and decks.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::Text;
use crate::{Color, Error, Result};

/// Excel's limit.
const MAX_SERIES: usize = 255;
/// Beyond this many points, markers on a line run together.
pub const MAX_MARKED_POINTS: usize = 24;

/// Declares a struct with the options that every chart has, wherever its data comes from.
///
/// Serde's `flatten` would do that too, but its errors name neither the wrong key's place nor the
/// keys that are allowed.
#[macro_export]
macro_rules! with_chart_options {
    ($(#[$attribute:meta])* pub struct $name:ident { $($own_fields:tt)* }) => {
        $(#[$attribute])*
        pub struct $name {
            #[serde(default, rename = "type")]
            pub kind: $crate::chart::ChartKind,
            pub title: Option<String>,
            $($own_fields)*
            #[serde(default)]
            pub stack: $crate::chart::Stack,
            pub category_title: Option<String>,
            pub value_title: Option<String>,
            /// An Excel number format for the value axis and the labels, such as `#,##0` or `0%`.
            /// In a workbook, the default is that of the cells.
            pub format: Option<String>,
            /// Whether each value is printed. Pies and doughnuts show their shares unless this is
            /// false.
            pub labels: Option<bool>,
            /// By default, a legend appears where there is more than one colour to explain.
            pub legend: Option<$crate::chart::Legend>,
            /// The least value on the value axis.
            pub min: Option<f64>,
            /// The greatest value on the value axis.
            pub max: Option<f64>,
        }

        impl $name {
            /// A chart with these options, and no data.
            pub fn without_data(&self) -> $crate::chart::Chart {
                $crate::chart::Chart {
                    kind: self.kind,
                    title: self.title.clone(),
                    stack: self.stack,
                    category_title: self.category_title.clone(),
                    value_title: self.value_title.clone(),
                    format: self.format.clone(),
                    labels: self.labels,
                    legend: self.legend,
                    min: self.min,
                    max: self.max,
                    ..Default::default()
                }
            }
        }
    };
}

with_chart_options! {
    #[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct Chart {
        /// The labels along the category axis; for a scatter chart, the x values.
        pub categories: Vec<Text>,
        pub series: Vec<Series>,
        /// The number format of categories that an existing chart holds as numbers, such as dates.
        #[serde(skip)]
        pub category_format: Option<String>,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Series {
    pub name: Text,
    /// One for each category; `null` leaves a gap.
    pub values: Vec<Option<f64>>,
    pub color: Option<Color>,
    /// Draws this series as `column`, `line` or `area` in a chart of another of those types.
    #[serde(rename = "type")]
    pub kind: Option<ChartKind>,
    /// Puts this series on an axis of its own, on the right.
    pub secondary: bool,
    /// The number format of this series' labels and of a secondary axis.
    pub format: Option<String>,
    /// In a scatter chart, x values that differ from the categories.
    #[serde(skip)]
    pub x_values: Vec<Option<f64>>,
    /// In an existing scatter chart, whether a line joins the points.
    #[serde(skip)]
    pub is_joined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChartKind {
    // In the order in which a mixed chart paints them.
    Area,
    #[default]
    Column,
    Bar,
    Line,
    Scatter,
    Pie,
    Doughnut,
}

impl ChartKind {
    pub fn is_round(self) -> bool {
        matches!(self, Self::Pie | Self::Doughnut)
    }

    fn mixes(self) -> bool {
        matches!(self, Self::Area | Self::Column | Self::Line)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stack {
    #[default]
    None,
    Stacked,
    Percent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Legend {
    None,
    Top,
    Bottom,
    Right,
}

impl Chart {
    pub fn kind_of(&self, series: &Series) -> ChartKind {
        series.kind.unwrap_or(self.kind)
    }

    pub fn shows_labels(&self) -> bool {
        self.labels.unwrap_or(self.kind.is_round())
    }

    pub fn legend_position(&self) -> Legend {
        self.legend.unwrap_or(match self.series.len() {
            _ if self.kind.is_round() => Legend::Right,
            0 | 1 => Legend::None,
            _ => Legend::Bottom,
        })
    }

    /// The series that share a type and an axis, by index, in the order of painting.
    pub fn groups(&self) -> Vec<SeriesGroup> {
        let mut groups = std::collections::BTreeMap::<_, Vec<usize>>::new();
        for (index, series) in self.series.iter().enumerate() {
            groups.entry((series.secondary, self.kind_of(series))).or_default().push(index);
        }
        let group = |((secondary, kind), members): ((bool, ChartKind), _)| {
            let stack = if kind == self.kind && !secondary { self.stack } else { Stack::None };
            SeriesGroup { kind, secondary, stack, members }
        };
        groups.into_iter().map(group).collect()
    }

    /// Refuses a chart that would be drawn otherwise than it is written.
    pub fn validate(&self) -> Result<()> {
        if self.series.is_empty() || self.categories.is_empty() {
            return Err(Error::input("the chart has no data").hint(r#"give "categories": ["Q1", "Q2"] and "series": [{"name": "Sales", "values": [10, 12]}]"#));
        }
        if self.series.len() > MAX_SERIES {
            return Err(Error::input(format!("the chart has more than {MAX_SERIES} series")));
        }
        if self.kind == ChartKind::Pie && self.series.len() > 1 {
            return Err(Error::input("a pie chart shows one series")
                .hint("use a stacked column chart for several"));
        }
        if self.min.zip(self.max).is_some_and(|(min, max)| min >= max) {
            return Err(Error::input("the chart's `min` must be less than its `max`"));
        }
        if self.series.iter().all(|series| series.secondary) {
            return Err(Error::input("at least one series must be on the primary axis"));
        }
        if self.kind == ChartKind::Scatter
            && let Some(Text(label)) =
                self.categories.iter().find(|Text(label)| label.parse::<f64>().is_err())
        {
            return Err(Error::input(format!(
                "a scatter chart's categories are its x values, and `{label}` is not a number"
            )));
        }
        self.series.iter().try_for_each(|series| {
            self.validate_series(series)
                .map_err(|error| error.at(format!("series `{}`", series.name.0)))
        })
    }

    fn validate_series(&self, series: &Series) -> Result<()> {
        let (values, categories) = (series.values.len(), self.categories.len());
        if values != categories {
            return Err(Error::input(format!("{values} values for {categories} categories"))
                .hint("write `null` for a missing value"));
        }
        let kind = self.kind_of(series);
        if (kind != self.kind || series.secondary) && !(kind.mixes() && self.kind.mixes()) {
            return Err(Error::input(
                "only column, line and area charts mix types or have a secondary axis",
            ));
        }
        Ok(())
    }
}

/// Series that are drawn together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeriesGroup {
    pub kind: ChartKind,
    pub secondary: bool,
    pub stack: Stack,
    /// Indices into [`Chart::series`].
    pub members: Vec<usize>,
}
