//! The statistics of a plan's columns, as far as they are those of a table's.

use skep_plan::{
    ColumnId, ColumnStatistics, CommonValues, Operator, PhysicalNode, PhysicalPlan, Statistics, TableInstance,
};

/// A stored column whose values a plan's column has.
pub(super) struct Origin<'a> {
    pub source: &'a TableInstance,
    pub name: &'a str,
    /// The rows of the table.
    pub rows: f64,
    pub figures: &'a ColumnStatistics,
    /// Whether each value is still as frequent: the rows were neither grouped nor filtered on this column.
    pub keeps_frequencies: bool,
}

impl<'a> Origin<'a> {
    pub fn of(node: &'a PhysicalNode, mut column: ColumnId, statistics: &'a Statistics) -> Option<Origin<'a>> {
        let (mut node, mut keeps_frequencies) = (node, true);
        loop {
            match &node.operator {
                Operator::Scan(scan) => {
                    let (position, _) = scan.positions().find(|(_, id)| *id == column)?;
                    let (source, table) = (&*scan.source, statistics.table(&scan.source.table)?);
                    let name = &*source.table.columns[position].name;
                    let (rows, figures) = (table.rows.filter(|rows| *rows > 0.0)?, &**table.column(name)?);
                    return Some(Origin { source, name, rows, figures, keeps_frequencies });
                }
                Operator::Project(project) => {
                    column = project.definition(column).map_or(Some(column), |expr| expr.as_widened_column())?;
                }
                Operator::Aggregate(aggregate) => {
                    let key = aggregate.key(column)?.as_column();
                    column = key.filter(|key| node.inputs[0].columns.contains(*key)).unwrap_or(column);
                    keeps_frequencies = false;
                }
                Operator::Filter(filter) => keeps_frequencies &= !filter.predicate.columns().contains(column),
                _ => {}
            }
            node = node.inputs.iter().rfind(|input| input.columns.contains(column))?;
        }
    }

    /// The figures for so many rows.
    fn scaled(&self, rows: f64) -> ColumnStatistics {
        let (mut figures, scale) = (ColumnStatistics::default(), rows / self.rows);
        (figures.min, figures.max, figures.width) = (self.figures.min, self.figures.max, self.figures.width);
        figures.distinct = self.figures.distinct.map(|distinct| distinct.min(rows));
        if self.keeps_frequencies {
            let counts = self.figures.common.counts().iter().map(|(value, count)| (value.clone(), count * scale));
            figures.common = CommonValues::new(counts);
            figures.nulls = self.figures.nulls.map(|nulls| nulls * scale);
            figures.histogram = self.figures.histogram.clone();
        }
        figures
    }
}

/// The figures of each column of a plan's result.
pub(super) fn produced(plan: &PhysicalPlan, statistics: &Statistics) -> Vec<ColumnStatistics> {
    let origins = plan.header.output.iter().map(|output| Origin::of(&plan.root, output.column, statistics));
    origins.map(|origin| origin.map(|origin| origin.scaled(plan.root.rows.get())).unwrap_or_default()).collect()
}
